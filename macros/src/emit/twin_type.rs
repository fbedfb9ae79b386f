//! Puts methods on the twin of a type, for receivers that are differentiated.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Path, Signature};

use super::impls::Block;
use super::signature::{forwarded, inline, with_mode};
use super::views::{builder_view, by_value_view, receiver_gate};
use crate::known;
use crate::rewrite::{Context, Lookups, Types};
use crate::syntax::{idents, is_capitalized, last_name};

/// A method's twin for a differentiated receiver.
pub struct TwinMethod {
    pub cfg: TokenStream,
    pub signature: Signature,
    pub body: TokenStream,
}

impl Block<'_> {
    /// For `impl Trait for f64`, `impl Pair<f64>` and the like, which have no twin type of their own: a trait of our own, and its impl.
    pub fn extension(&self, methods: &[TwinMethod]) -> Option<(TokenStream, TokenStream)> {
        let (path, owner) = (self.item.trait_.as_ref().map(|(path, _)| path), &self.item.self_ty);
        let methods: Vec<_> = methods.iter().filter(|method| method.signature.receiver().is_some()).collect();
        let first = &methods.first()?.signature.ident;
        if !idents(owner).any(|word| known::FLOATS.has(&word) || known::COMPLEX.has(&word)) {
            return None;
        }
        let words: Vec<String> =
            idents(quote!(#path #owner #first)).map(|word| word.unraw().to_string()).collect();
        let name = format_ident!("__sj_{}_{}", words.join("_"), owner.to_token_stream().to_string().len());
        let twin = Types::new(self.context, &mut Lookups::standalone()).twin(owner);
        let generics = with_mode(&self.item.generics);
        let ((generics, arguments, bounds), inline, allow) =
            (generics.split_for_impl(), inline(), super::allow_lints());
        let heads = methods.iter().map(|TwinMethod { cfg, signature, .. }| {
            let mut head = signature.clone();
            forwarded(&mut head);
            quote!(#cfg #head;)
        });
        let declaration = quote!(#[doc(hidden)] #allow pub trait #name #generics #bounds { #(#heads)* });
        let methods =
            methods.iter().map(|TwinMethod { cfg, signature, body }| quote!(#cfg #inline #signature #body));
        Some((
            super::traits::spelled_out(self.context, declaration),
            quote!(impl #generics #name #arguments for #twin #bounds { #(#methods)* }),
        ))
    }

    /// Puts `methods` and `more` on the twin type if there is one, and else leaves `otherwise`.
    pub fn on_twin_type(
        &self,
        methods: &[TwinMethod],
        more: TokenStream,
        otherwise: TokenStream,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let method = |TwinMethod { cfg, signature, body }: &TwinMethod| {
            let (inline, view) =
                (inline(), by_value_view(signature).into_iter().chain(receiver_gate(signature)));
            quote!(#cfg #inline pub #signature #body #(#cfg #view)*)
        };
        let builders = methods.iter().filter_map(|TwinMethod { cfg, signature, .. }| {
            builder_view(signature).map(|view| quote!(#cfg #view))
        });
        let methods: TokenStream = methods.iter().map(method).collect();
        let Some(owner) = self.context.self_type.as_ref().filter(|owner| may_have_twin(owner, self.context))
        else {
            return otherwise;
        };
        let twin = twin_type(owner, self.context, lookups);
        let generics = with_mode(&self.item.generics);
        let (generics, _, bounds) = generics.split_for_impl();
        let (own, _, own_bounds) = self.item.generics.split_for_impl();
        let twinned = quote!(impl #generics #twin #bounds { #methods #more } impl #own #owner #own_bounds { #(#builders)* });
        if_twinned(owner, twinned, otherwise, lookups)
    }
}

pub fn may_have_twin(path: &Path, context: &Context) -> bool {
    let name = last_name(path);
    let is_container = |last: &syn::PathSegment| known::CONTAINERS.has(&name) && !last.arguments.is_none();
    path.segments.last().is_some_and(|last| is_capitalized(&last.ident) && !is_container(last))
        && !context.generics.iter().any(|generic| path.segments[0].ident == *generic)
        && ![known::FOREIGN_OWNERS, known::COMPLEX, known::DISCRETE_TYPES]
            .iter()
            .any(|names| names.has(&name))
        && path.segments[0].ident != "Self"
}

/// An impl must name its type, and cannot go through an alias.
pub fn twin_type(path: &Path, context: &Context, lookups: &mut Lookups) -> TokenStream {
    let twin = Types::new(context, lookups).by_name(path);
    if twin.segments.last().is_some_and(|last| last.arguments.is_none()) {
        quote!(#twin<__SjM>)
    } else {
        twin.to_token_stream()
    }
}

pub fn if_twinned(
    path: &Path,
    then: TokenStream,
    otherwise: TokenStream,
    lookups: &mut Lookups,
) -> TokenStream {
    let lookup = lookups.of(path);
    quote!(const _: () = { #lookup! { [] [] [#then] [#then] [#otherwise] } };)
}
