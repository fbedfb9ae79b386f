//! Views, through which a call with active arguments reaches the twin of a method whose receiver is constant.
//!
//! The plain type already has a method `rate`, so its twin is named `__sj_twin_rate`. A call site cannot know whether
//! that exists. It calls `receiver.__sj_view_rate().rate(x)`, where the first method returns one of:
//!
//! - a view: a wrapper around `&receiver`, whose `rate` calls the twin;
//! - the receiver itself, by a blanket fallback, if there is no twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Ident, Signature, Type, parse_quote};

use super::signature::{
    can_take_active, clone_bound, generic_names, rename_parameters, unsafe_if_needed, with_mode,
};
use crate::syntax::{has_word, idents, lint_exempt, prefixed, receiver_type};

/// Whether a method can be handed active values while its receiver stays constant.
///
/// Constructors and methods that change `self` need a twin type to put such values in.
pub fn has_constant_twin(signature: &Signature) -> bool {
    let without_receiver = Signature {
        inputs: signature.inputs.iter().filter(|input| matches!(input, FnArg::Typed(_))).cloned().collect(),
        ..signature.clone()
    };
    let keeps_them = match signature.receiver() {
        Some(receiver) => {
            idents(receiver_type(receiver)).any(|word| word == "mut") || receiver.mutability.is_some()
        }
        None => has_word(&signature.output, "Self") || signature.ident == "new",
    };
    can_take_active(&without_receiver) && !keeps_them
}

/// The twin for a constant receiver, generic over the mode.
pub fn constant_twin(signature: &Signature, name: &Ident, body: &TokenStream) -> TokenStream {
    let signature =
        Signature { ident: name.clone(), generics: with_mode(&signature.generics), ..signature.clone() };
    quote!(#signature #body)
}

/// The view's method, which forwards to the twin at `path`. `lent` is the borrowed receiver, and `owner` its type.
pub fn view_method(
    mut signature: Signature,
    lent: &TokenStream,
    owner: &TokenStream,
    path: &TokenStream,
) -> TokenStream {
    let is_by_value = signature
        .receiver()
        .is_some_and(|receiver| !matches!(receiver.kind, syn::ReceiverKind::Reference(..)));
    let arguments = rename_parameters(&mut signature);
    let given: Vec<_> = generic_names(&signature.generics).into_iter().cloned().collect();
    let receiver = if is_by_value { quote!(::core::clone::Clone::clone(#lent)) } else { lent.clone() };
    take_view_as_receiver(&mut signature);
    if is_by_value {
        signature.generics.make_where_clause().predicates.push(clone_bound(Type::Verbatim(owner.clone())));
    }
    let call = unsafe_if_needed(&signature, quote!(#path::<__SjM, #(#given),*>(#receiver, #(#arguments),*)));
    quote!(#[inline(always)] pub #signature { #call })
}

/// Makes `signature` that of a view's method: it takes the view by value, and its result borrows what the view does.
pub fn take_view_as_receiver(signature: &mut Signature) {
    signature.inputs[0] = parse_quote!(self);
    BorrowFromView.visit_return_type_mut(&mut signature.output);
}

/// Gives the view's lifetime to each elided one.
struct BorrowFromView;

impl VisitMut for BorrowFromView {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = parse_quote!('__sj_view);
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('__sj_view));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}

/// For a twin type's method that takes `self` by value: a view that is a copy, as the call site has only a borrow.
pub fn by_value_view(signature: &Signature) -> Option<TokenStream> {
    let view = prefixed("__sj_view_", &signature.ident);
    match signature.receiver().map(|receiver| &receiver.kind) {
        Some(syn::ReceiverKind::Value) => Some(quote! {
            #[inline(always)]
            pub fn #view<M>(&self) -> Self where Self: __sj::Lift<__SjM, Lifted = Self> { <Self as __sj::Lift<__SjM>>::lift(self) }
        }),
        _ => None,
    }
}

/// For a method that takes `mut self`: a view that is the lifted receiver, as the method may store active values in it.
pub fn builder_view(signature: &Signature) -> Option<TokenStream> {
    let view = prefixed("__sj_view_", &signature.ident);
    signature.receiver().filter(|receiver| receiver.mutability.is_some())?;
    Some(quote! {
        #[doc(hidden)]
        #[inline(always)]
        pub fn #view<M: __sj::Mode>(&self) -> <Self as __sj::Lift<M>>::Lifted where Self: __sj::Lift<M> { <Self as __sj::Lift<M>>::lift(self) }
    })
}

/// The method that tells a fork whether a call moves the receiver. See `rewrite/control/moves.rs`.
pub fn receiver_gate(signature: &Signature) -> Option<TokenStream> {
    let moved = match signature.receiver()?.kind {
        syn::ReceiverKind::Value => quote!(Self),
        syn::ReceiverKind::Reference(..) => quote!(()),
        _ => return None,
    };
    let name = prefixed("__sj_gate_", &signature.ident);
    Some(
        quote!(#[doc(hidden)] #[inline(always)] pub fn #name(&self) -> __sj::Gate<#moved> { __sj::Gate::NEW }),
    )
}

/// An inherent view that is the receiver itself. It keeps a call of an inherent method from reaching a trait's twin of
/// that name.
pub fn no_view(signature: &Signature) -> Option<TokenStream> {
    let view = prefixed("__sj_view_", &signature.ident);
    signature
        .receiver()
        .map(|_| quote!(#[doc(hidden)] #[inline(always)] pub fn #view<M>(&self) -> &Self { self }))
}

/// Whether a trait's function needs a dispatcher instead of a view, as it takes no receiver or `&mut self`.
pub fn needs_dispatcher(signature: &Signature) -> bool {
    signature
        .receiver()
        .is_none_or(|receiver| matches!(receiver.kind, syn::ReceiverKind::Reference(_, _, Some(_))))
}

/// Like [`no_view`], for a function that needs a dispatcher.
pub fn no_dispatcher(signature: &Signature) -> Option<TokenStream> {
    let way = prefixed("__sj_way_", &signature.ident);
    needs_dispatcher(signature)
        .then(|| quote!(#[doc(hidden)] pub fn #way<M>(&self) -> __sj::NoWay { __sj::NoWay }))
}

/// A placeholder on the twin type for an associated function with no twin. Calling it is a compile error that names the
/// cause.
pub fn no_function(signature: &Signature, owner: &Type) -> Option<TokenStream> {
    (signature.receiver().is_none() && can_take_active(signature)).then_some(())?;
    let (name, missing) = (lint_exempt(&signature.ident), quote!(__sj::Missing<#owner>));
    let types: Vec<_> =
        (0..signature.inputs.len()).map(|index| quote::format_ident!("__SjA{index}")).collect();
    Some(quote! {
        pub fn #name<#(#types),*>(#(_: #types),*) -> <#missing as __sj::Found<'static, #owner>>::Out<()>
        where
            for<'__sj_any> #missing: __sj::Found<'__sj_any, #owner>,
        {
            ::core::unreachable!("no type meets the bound")
        }
    })
}
