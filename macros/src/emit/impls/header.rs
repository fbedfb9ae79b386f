//! Maps the types in the header of an impl to their twins.
//!
//! The ordinary mapping in `rewrite/types.rs` gives projections, which rustc's coherence check may not tell apart. So a
//! twin type gets its real name here where that is in scope, and otherwise a projection that mentions a local type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Path, Type};

use super::twin_type::{may_have_twin, twin_type};
use crate::known;
use crate::rewrite::{Context, Lookups, TypeMapper};
use crate::syntax::{has_arguments, has_word, last_name};

pub struct HeaderMapper<'a> {
    context: &'a Context,
    lookups: &'a mut Lookups,
    /// The types so far that may have a twin.
    pub named: Vec<Path>,
}

impl<'a> HeaderMapper<'a> {
    pub fn new(context: &'a Context, lookups: &'a mut Lookups) -> Self {
        Self { context, lookups, named: Vec::new() }
    }

    pub fn twin(&mut self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.visit_type_mut(&mut ty);
        ty
    }

    fn named(&mut self, path: &Path) -> TokenStream {
        let (nominal, mut mapped) = (twin_type(path, self.context, self.lookups), path.clone());
        let (marked, plain) = if !has_arguments(path) {
            let has = |what| quote!({ use __sj::fallbacks::HasNoTwin as _; <__sj::Has<#path>>::#what });
            let (twin, marked) = (has(quote!(TWIN)), has(quote!(MARKED)));
            (
                quote!(__sj::HeadOf<#path, true, true, __SjLocal, __SjM>),
                quote!(__sj::HeadOf<#path, #twin, #marked, __SjLocal, __SjM>),
            )
        } else {
            TypeMapper::new(self.context, self.lookups).visit_path_mut(&mut mapped);
            (quote!(__sj::HeadOf<#mapped, true, true, __SjLocal, __SjM>), quote!(#mapped))
        };
        let (defined, lookup) = (self.lookups.of_definition(path), self.lookups.of(path));
        let marked = quote!(#defined!([] [] [#nominal] [] [#marked]));
        quote!(#lookup!([] [#plain] [#marked] [#marked] [#plain]))
    }
}

impl VisitMut for HeaderMapper<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(syn::TypePath { qself: None, path, .. }) if may_have_twin(path, self.context) => {
                if !self.named.iter().any(|named| last_name(named) == last_name(path))
                    && !has_word(&path, "Self")
                {
                    self.named.push(path.clone());
                }
                *ty = Type::Verbatim(self.named(path));
            }
            Type::Path(path) if !known::CONTAINERS.has(last_name(&path.path)) => {
                *ty = TypeMapper::new(self.context, self.lookups).twin(ty)
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}
}
