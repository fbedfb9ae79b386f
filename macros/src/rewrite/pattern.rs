//! Maps the paths in patterns and struct literals to twin types.
//!
//! ```text
//! let Point { x, y } = p;   =>   let __sj::TwinOf::<Point, true, __SjM> { x, y } = p;   // if `Point` has a twin
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, Path};

use super::Rewriter;
use crate::known;
use crate::syntax::{is_capitalized, last_name};

/// Splits `a::Type::item` into `a::Type` and `::item`. `None` if no type comes before the last name.
pub fn split_owner(path: &Path) -> Option<(Path, TokenStream)> {
    let mut owner = path.clone();
    let item = owner.segments.pop()?;
    owner.segments.pop_punct();
    let name = &owner.segments.last()?.ident;
    // A type may have a lower-case name. `default` and `from` are taken as signs of a type, as modules rarely have
    // them.
    let is_constructor = (item.ident == "default" || item.ident == "from" || name == "c64" || name == "c32")
        && !["self", "super", "crate"].iter().any(|word| name == word);
    (is_capitalized(name) || is_constructor || known::FLOATS.has(name) || known::DISCRETE_TYPES.has(name))
        .then(|| (owner.clone(), quote!(::#item)))
}

impl Rewriter<'_> {
    /// Rewrites a pattern, if what it is matched against is `active`.
    pub(super) fn pattern(&mut self, pattern: &mut Pat, active: bool) {
        if active {
            RewritePatterns(self).visit_pat_mut(pattern);
        }
    }

    /// Whether the type or variant at `path` can have no twin.
    pub(super) fn is_foreign(&self, path: &Path) -> bool {
        let owner = split_owner(path).map_or_else(|| path.clone(), |(owner, _)| owner);
        let name = last_name(&owner);
        // `Error::custom(..)` is likelier a trait's function than one of the user's type.
        let is_trait = name == "Error" && path.segments.last().is_some_and(|last| last.ident == "custom");
        is_trait
            || self.context.is_generic(&owner)
            || known::FOREIGN_OWNERS.has(&name)
            || known::DISCRETE_TYPES.has(&name)
            || known::FLOATS.has(&name)
    }

    /// The twin of the struct or variant `path`, followed by `braces`.
    pub(super) fn constructed(&mut self, path: &Path, braces: TokenStream) -> Option<TokenStream> {
        if let Some(complex) = self.types().complex(path) {
            return Some(quote!(#complex #braces));
        }
        if self.is_foreign(path) {
            return None;
        }
        let (owner, variant) = split_owner(path).unwrap_or_else(|| (path.clone(), TokenStream::new()));
        Some(self.types().owner(&owner, variant, path.to_token_stream(), braces))
    }
}

struct RewritePatterns<'a, 'b>(&'a mut Rewriter<'b>);

impl VisitMut for RewritePatterns<'_, '_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        let twin = match &*pattern {
            Pat::Struct(fields) => {
                let (named, rest) = (&fields.fields, &fields.rest);
                self.0.constructed(&fields.path, quote!({ #named #rest }))
            }
            Pat::Path(variant) if variant.qself.is_none() && split_owner(&variant.path).is_some() => {
                self.0.constructed(&variant.path, TokenStream::new())
            }
            Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) if split_owner(path).is_some() => {
                self.0.constructed(path, quote!((#elems)))
            }
            // A twin type is named through an alias, and an alias allows only the braced form `T { 0: a, .. }`.
            Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
                let known = elems.iter().take_while(|field| !matches!(field, Pat::Rest(_)));
                let (count, index) = (known.clone().count(), (0..).map(syn::Index::from));
                let fields = index.zip(known).map(|(index, field)| quote!(#index: #field));
                (elems.len() <= count + 1)
                    .then(|| self.0.constructed(path, quote!({ #(#fields,)* .. })))
                    .flatten()
            }
            _ => None,
        };
        twin.into_iter().for_each(|twin| *pattern = Pat::Verbatim(twin));
    }

    fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
