//! The twin of an impl of an operator, or of another trait that is not the user's.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ItemImpl, Path, Type};

use super::hidden;
use super::signature::{helper_roles, inline, twin_function, with_mode};
use super::twin_type::{if_twinned, may_have_twin, twin_type};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::known;
use crate::rewrite::{Context, Lookups, Types};
use crate::syntax::last_name;
use crate::twin::Source;

/// The same trait, implemented again for the twin types.
pub fn twin(item: &ItemImpl, context: &Context, errors: &mut Errors) -> TokenStream {
    let mut lookups = Lookups::default();
    let mut header = Header { context, lookups: &mut lookups, named: Vec::new() };
    let (mut owner, mut trait_path) =
        ((*item.self_ty).clone(), item.trait_.as_ref().map(|(path, _)| path.clone()));
    header.visit_type_mut(&mut owner);
    trait_path.iter_mut().for_each(|path| header.visit_path_mut(path));
    let named = header.named;
    let mut members = TokenStream::new();
    for member in &item.items {
        match member {
            ImplItem::Fn(method) => {
                let roles = helper_roles(&method.sig, Role::Active);
                let source = Source { in_trait: true, ..Source::new(&method.sig, &method.block, &roles) };
                let (signature, body) = twin_function(&source, context, &mut lookups, errors);
                let inline = inline();
                members.extend(quote!(#inline #signature #body));
            }
            ImplItem::Type(syn::ImplItemType { ident, ty, .. }) => {
                let ty = Types::new(context, &mut lookups).twin(ty);
                members.extend(quote!(type #ident = #ty;));
            }
            other => other.to_tokens(&mut members),
        }
    }
    let generics = with_mode(&item.generics);
    let (generics, _, bounds) = generics.split_for_impl();
    let twin = quote!(impl #generics #trait_path for #owner #bounds { #members });
    let twin = named
        .iter()
        .fold(TokenStream::new(), |otherwise, path| if_twinned(path, twin.clone(), otherwise, &mut lookups));
    hidden(twin, lookups, context)
}

/// Maps the types in the head of an impl, and lists those that may have a twin.
struct Header<'a> {
    context: &'a Context,
    lookups: &'a mut Lookups,
    named: Vec<Path>,
}

impl VisitMut for Header<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(syn::TypePath { qself: None, path, .. }) if may_have_twin(path, self.context) => {
                let (twin, lookup) = (twin_type(path, self.context, self.lookups), self.lookups.of(path));
                self.named.push(path.clone());
                let aliased = Types::new(self.context, self.lookups).twin(ty);
                *ty = Type::Verbatim(quote!(#lookup!([] [#aliased] [#twin] [#twin] [#aliased])));
            }
            Type::Path(path) if !known::CONTAINERS.has(last_name(&path.path)) => {
                *ty = Types::new(self.context, self.lookups).twin(ty)
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
