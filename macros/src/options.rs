//! Parses what stands in an attribute's parentheses.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, Meta, Token, parenthesized};

use crate::errors::Errors;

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

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::SparseJacobian => &["wrt", "output", "parameters", "holomorphic", "name"],
            Self::Differentiable => &["slope", "name"],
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
    pub slopes: Vec<(Ident, Expr)>,
    /// The attribute's path, if another attribute has taken it off its item.
    taken: Option<syn::Path>,
}

impl Options {
    /// The options that can be made out, after reporting the first that cannot.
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
            "holomorphic" => self.holomorphic = Some(key.clone()),
            _ => {
                let argument;
                parenthesized!(argument in input);
                self.slopes.push((argument.parse()?, equals().and_then(|_| input.parse())?));
            }
        }
        Ok(())
    }

    /// Removes `attribute` from an item that another attribute is expanding, and returns its options.
    pub fn take(attribute: Attribute, attrs: &mut Vec<syn::Attribute>, errors: &mut Errors) -> Option<Self> {
        let is_ours = |attr: &syn::Attribute| {
            attr.path().segments.last().is_some_and(|last| last.ident == attribute.name())
        };
        let taken = attrs.remove(attrs.iter().position(is_ours)?);
        let path = taken.path().clone();
        let tokens = match taken.meta {
            Meta::List(list) => list.tokens,
            Meta::Path(_) | Meta::NameValue(_) => TokenStream::new(),
        };
        Some(Self { taken: Some(path), ..Self::parse(attribute, tokens, errors) })
    }

    /// Keeps the user's import of an attribute that was taken from counting as unused.
    pub fn mention(&self) -> Option<TokenStream> {
        self.taken.as_ref().map(|path| quote::quote!(use #path as _;))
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
        "parameters" => "parameters(t, p)",
        _ => "slope(x) = 2.0 * x",
    }
}
