//! Adds the twins of methods to the twin type, for receivers that are active.
//!
//! ```text
//! impl P { fn norm(&self) -> f64 }   =>   impl<M> __sj_P<M> { fn norm(&self) -> Active<f64, M> }
//! ```
//!
//! The macro cannot see whether `P` has a twin, or whether its name is in scope. It emits each case, and lookup macros
//! choose.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Path, Signature};

use super::ImplBlock;
use crate::emit::common::scope::with_runtime_path;
use crate::emit::common::signature::{inline, rename_parameters, with_mode};
use crate::emit::common::views::{builder_view, by_value_view, no_dispatcher, no_view, receiver_gate};
use crate::emit::macro_rules::member_macro;
use crate::known;
use crate::lints::allow_lints;
use crate::rewrite::{Context, Lookups, TypeMapper};
use crate::syntax::{idents, is_capitalized, last_name};

/// A method's twin for an active receiver.
pub struct TwinMethod {
    pub cfg: TokenStream,
    pub plain: Signature,
    pub signature: Signature,
    pub body: TokenStream,
    /// What goes before the body, where the twin is an inherent method and so can name itself.
    pub outline: Option<TokenStream>,
}

impl ImplBlock<'_> {
    /// Whether the `Self` type names a float or a complex type.
    pub fn names_floats(&self) -> bool {
        idents(&self.item.self_ty).any(|word| known::FLOATS.has(&word) || known::COMPLEX.has(&word))
    }

    /// The type's path, if it may be marked.
    pub fn named_owner(&self) -> Option<&Path> {
        self.context.self_type.as_ref().filter(|owner| may_have_twin(owner, self.context))
    }

    /// An extension trait with `methods`, and its impl. For `impl Trait for f64`, `impl Pair<f64>` and the like, which
    /// have no twin type of their own.
    pub fn extension(&self, methods: &[TwinMethod]) -> Option<(TokenStream, TokenStream)> {
        let (path, owner) = (self.item.trait_.as_ref().map(|(path, _)| path), &self.item.self_ty);
        let methods: Vec<_> = methods.iter().filter(|method| method.signature.receiver().is_some()).collect();
        let first = &methods.first()?.signature.ident;
        if !self.names_floats() {
            return None;
        }
        let words: Vec<String> =
            idents(quote!(#path #owner #first)).map(|word| word.unraw().to_string()).collect();
        let name = format_ident!("__sj_{}_{}", words.join("_"), owner.to_token_stream().to_string().len());
        let twin = TypeMapper::new(self.context, &mut Lookups::standalone()).twin(owner);
        let generics = with_mode(&self.item.generics);
        let ((generics, arguments, bounds), inline, allow) =
            (generics.split_for_impl(), inline(), allow_lints());
        let heads = methods.iter().map(|TwinMethod { cfg, signature, .. }| {
            let mut head = signature.clone();
            rename_parameters(&mut head);
            quote!(#cfg #head;)
        });
        let declaration = quote!(#[doc(hidden)] #allow pub trait #name #generics #bounds { #(#heads)* });
        let methods = methods
            .iter()
            .map(|TwinMethod { cfg, signature, body, .. }| quote!(#cfg #inline #signature #body));
        Some((
            with_runtime_path(self.context, declaration),
            quote!(impl #generics #name #arguments for #twin #bounds { #(#methods)* }),
        ))
    }

    /// Adds `methods` and `more` to the twin type. Expands to `otherwise` if the type has no twin.
    pub fn on_twin_type(
        &self,
        methods: &[TwinMethod],
        more: TokenStream,
        otherwise: TokenStream,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let Some(owner) = self.named_owner() else { return otherwise };
        let (inline, builders) = (inline(), self.builders(methods));
        let members = methods.iter().map(|TwinMethod { cfg, signature, body, outline, .. }| {
            let views = receiver_views(signature);
            let body = outline.as_ref().map_or(body.clone(), |outline| quote!({ #outline #body }));
            quote!(#cfg #inline pub #signature #body #(#cfg #views)*)
        });
        let (twin, generics) = (twin_type(owner, self.context, lookups), with_mode(&self.generics(lookups)));
        let (generics, _, bounds) = generics.split_for_impl();
        let nominal = quote!(impl #generics #twin #bounds { #(#members)* #more } #builders);
        let (own, remote_impls) =
            (self.local_trait(methods, lookups), self.remote_methods(methods, None, lookups));
        let remote = if_twinned(owner, quote!(#own #remote_impls #builders), otherwise, lookups);
        if_defined(owner, nominal, remote, lookups)
    }

    /// The twins of the methods that marked macros write.
    pub fn written_by_macros(&self, lookups: &mut Lookups) -> Vec<TokenStream> {
        let calls = self
            .item
            .items
            .iter()
            .filter_map(|member| if let syn::ImplItem::Macro(call) = member { Some(call) } else { None });
        calls.map(|call| member_macro(call, TokenStream::new(), lookups)).collect()
    }

    /// The views that lift a constant receiver, for the methods that take `mut self`.
    pub fn builders(&self, methods: &[TwinMethod]) -> TokenStream {
        let ((generics, _, bounds), owner) = (self.item.generics.split_for_impl(), &self.item.self_ty);
        let views: Vec<_> = methods
            .iter()
            .filter_map(|TwinMethod { cfg, signature, .. }| {
                builder_view(signature).map(|view| quote!(#cfg #view))
            })
            .collect();
        if views.is_empty() {
            TokenStream::new()
        } else {
            quote!(impl #generics #owner #bounds { #(#views)* })
        }
    }
}

/// The view, the move gate and the dispatcher that go beside a method of a twin type.
pub fn receiver_views(signature: &Signature) -> Vec<TokenStream> {
    by_value_view(signature)
        .or_else(|| no_view(signature))
        .into_iter()
        .chain(receiver_gate(signature))
        .chain(no_dispatcher(signature))
        .collect()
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

/// The twin type under its real name, as an inherent impl cannot go through an alias.
pub fn twin_type(path: &Path, context: &Context, lookups: &mut Lookups) -> TokenStream {
    let twin = TypeMapper::new(context, lookups).by_name(path);
    if twin.segments.last().is_some_and(|last| last.arguments.is_none()) {
        quote!(#twin<__SjM>)
    } else {
        twin.to_token_stream()
    }
}

/// Items that expand to `then` if the type `path` has a twin, and else to `otherwise`.
pub fn if_twinned(
    path: &Path,
    then: TokenStream,
    otherwise: TokenStream,
    lookups: &mut Lookups,
) -> TokenStream {
    let lookup = lookups.of(path);
    quote!(const _: () = { #lookup! { [] [] [#then] [#then] [#otherwise] } };)
}

/// Items that expand to `then` if the twin of the type `path` can be named here, and else to `otherwise`.
pub fn if_defined(
    path: &Path,
    then: TokenStream,
    otherwise: TokenStream,
    lookups: &mut Lookups,
) -> TokenStream {
    let (lookup, defined) = (lookups.of(path), lookups.of_definition(path));
    // Both lookups are needed, as a glob import may bring in the twin of another type of this name.
    quote!(const _: () = { #lookup! { [] [__sj::no_twin!] [#defined!] [#defined!] [__sj::no_twin!] { [] [] [#then] [] [#otherwise] } } };)
}
