//! Parses the options in an attribute's parentheses, such as `wrt = u` and `slope(x) = 2.0 * x`.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Meta, Token, parenthesized};

use crate::depth;
use crate::errors::Errors;
use crate::syntax::{Parenthesize, ParenthesizeInMacros, idents, importable, last_name};

#[derive(Clone, Copy, PartialEq)]
pub enum Attribute {
    SparseJacobian,
    Differentiable,
}

impl Attribute {
    pub fn name(self) -> &'static str {
        match self {
            Self::SparseJacobian => "sparse_jacobian",
            Self::Differentiable => "differentiable",
        }
    }

    fn is_named_by(self, path: &syn::Path) -> bool {
        last_name(path) == self.name()
    }

    /// Whether `attrs` has either attribute, directly or in a `cfg_attr`.
    pub fn is_among(attrs: &[syn::Attribute]) -> bool {
        let names = |attr: &syn::Attribute, ours: Self| {
            ours.is_named_by(attr.path())
                || attr.path().is_ident("cfg_attr") && idents(attr).any(|word| word == ours.name())
        };
        attrs.iter().any(|attr| names(attr, Self::SparseJacobian) || names(attr, Self::Differentiable))
    }

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::SparseJacobian => &["wrt", "output", "parameters", "holomorphic", "name"],
            Self::Differentiable => &["slope", "skip", "name", "definition"],
        }
    }
}

#[derive(Clone, Default)]
pub struct Options {
    pub wrt: Vec<Ident>,
    pub output: Option<Ident>,
    pub parameters: Vec<Ident>,
    pub holomorphic: Option<Ident>,
    pub name: Option<Ident>,
    pub skip: bool,
    pub definition: Option<syn::Path>,
    pub slopes: Vec<(Ident, Expr)>,
    /// The attribute's path as written, if [`Options::take`] has removed it from its item.
    taken: Option<syn::Path>,
}

impl Options {
    /// Parses options up to the first error, which goes to `errors`.
    pub fn parse(attribute: Attribute, tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        let mut seen = Vec::new();
        let parser = syn::meta::parser(|meta| {
            let key = meta.path.require_ident()?;
            if !attribute.options().iter().any(|option| key == option) {
                let known = attribute.options().join("`, `");
                return Err(
                    meta.error(format!("`#[{}]` has no option `{key}`; it has `{known}`", attribute.name()))
                );
            }
            if key != "slope" && seen.contains(key) {
                return Err(meta.error(format!("`{key}` is given twice; keep one")));
            }
            seen.push(key.clone());
            options.read(key, meta.input).map_err(|error| {
                syn::Error::new(error.span(), format!("{error}; write it as `{}`", example(key)))
            })
        });
        errors.keep(parser.parse2(tokens));
        options
    }

    fn read(&mut self, key: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
        let equals = || input.parse::<Token![=]>();
        match key.to_string().as_str() {
            "wrt" if input.peek2(syn::token::Paren) => self.wrt = equals().and_then(|_| names(input))?,
            "wrt" => self.wrt = vec![equals().and_then(|_| input.parse())?],
            "output" => self.output = Some(equals().and_then(|_| input.parse())?),
            "name" => self.name = Some(equals().and_then(|_| input.parse())?),
            "parameters" => self.parameters = names(input)?,
            "skip" => self.skip = true,
            "definition" => self.definition = Some(equals().and_then(|_| syn::Path::parse_mod_style(input))?),
            "holomorphic" => self.holomorphic = Some(key.clone()),
            _ => {
                let argument;
                parenthesized!(argument in input);
                let name = argument.parse()?;
                let mut slope = equals().and_then(|_| depth::checked_expr(input.parse()?))?;
                Parenthesize.visit_expr_mut(&mut slope);
                ParenthesizeInMacros.visit_expr_mut(&mut slope);
                self.slopes.push((name, slope));
            }
        }
        Ok(())
    }

    /// Removes `attribute` from an item that another attribute is expanding, and returns its options.
    pub fn take(attribute: Attribute, attrs: &mut Vec<syn::Attribute>, errors: &mut Errors) -> Option<Self> {
        let taken = attrs.remove(attrs.iter().position(|attr| attribute.is_named_by(attr.path()))?);
        let path = taken.path().clone();
        let tokens = match taken.meta {
            Meta::List(list) => list.tokens,
            Meta::Path(_) => TokenStream::new(),
            Meta::NameValue(pair) => {
                errors.at(pair.eq_token, "options go in parentheses after the attribute's name");
                TokenStream::new()
            }
        };
        Some(Self { taken: Some(path), ..Self::parse(attribute, tokens, errors) })
    }

    /// An item that uses the path of a removed attribute, so that the user's import of it is not reported as unused.
    pub fn keep_import_used(&self) -> Option<TokenStream> {
        let path = importable(self.taken.as_ref()?);
        // Inside a marked item the attribute may not be imported at all. A function of its name keeps the `use` valid.
        let placeholder = path.get_ident().into_iter().map(|name| quote::quote!(fn #name() {}));
        Some(quote::quote!(const _: () = { #(#placeholder)* { use #path as _; } };))
    }

    /// Removes a `#[differentiable(skip)]`, and returns it.
    pub fn take_skip(attrs: &mut Vec<syn::Attribute>) -> Option<Self> {
        let is_skip = |attr: &syn::Attribute| {
            Attribute::Differentiable.is_named_by(attr.path())
                && attr.parse_args::<Ident>().is_ok_and(|word| word == "skip")
        };
        let taken = attrs.remove(attrs.iter().position(is_skip)?);
        Some(Self { skip: true, taken: Some(taken.path().clone()), ..Self::default() })
    }
}

fn names(input: ParseStream<'_>) -> syn::Result<Vec<Ident>> {
    let list;
    parenthesized!(list in input);
    Ok(list.parse_terminated(|name| name.parse(), Token![,])?.into_iter().collect())
}

fn example(key: &Ident) -> &'static str {
    match key.to_string().as_str() {
        "wrt" => "wrt = u` or `wrt = (u, v)",
        "output" => "output = y",
        "name" => "name = Other",
        "definition" => "definition = crate::module::Type",
        "parameters" => "parameters(t, p)",
        _ => "slope(x) = 2.0 * x",
    }
}
