//! Dispatchers, through which a call reaches the hidden twin of a trait's function that takes no receiver or `&mut
//! self`.
//!
//! A view needs a `&self`, so it cannot serve these. The trait gets a method `__sj_way_<name>(&self)` instead, which is
//! never called. Its result type is the dispatcher, whose `to_function` or `to_method` leads to the twin. The runtime
//! calls it a `way`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Signature, Visibility};

use super::hidden_methods::{refusal, typed_signature};
use super::interface::TraitInterface;
use super::views::{TraitViews, rename_self};
use crate::emit::common::scope::with_runtime_path;
use crate::emit::common::signature::{
    argument_types, generic_names, rename_parameters, unsafe_if_needed, with_mode,
};
use crate::emit::common::views::{needs_dispatcher, take_view_as_receiver};
use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, through_bound};
use crate::syntax::{has_word, prefixed, where_predicates};

pub struct Dispatchers<'a> {
    interface: &'a TraitInterface,
    views: &'a TraitViews<'a>,
    context: &'a Context,
    /// The one dispatcher type of the trait. Its parameters include the key of a function's name, and it may hold a
    /// receiver.
    name: Ident,
}

impl<'a> Dispatchers<'a> {
    pub fn new(interface: &'a TraitInterface, views: &'a TraitViews<'a>, context: &'a Context) -> Self {
        Self { interface, views, context, name: interface.member("ways") }
    }

    /// The declaration of the dispatcher type, and its impls.
    pub fn declarations(&self, visibility: &Visibility) -> (TokenStream, TokenStream) {
        let (name, allow) = (&self.name, allow_lints());
        let declaration = quote! {
            #[doc(hidden)] #allow
            #visibility struct #name<const KEY: u64, M, T, P, R = ()>(R, ::core::marker::PhantomData<(M, T, P)>);
        };
        let impls = quote! {
            impl<const KEY: u64, M, T, P> ::core::default::Default for #name<KEY, M, T, P> {
                #[inline(always)]
                fn default() -> Self { Self((), ::core::marker::PhantomData) }
            }
            impl<const KEY: u64, M, T, P> #name<KEY, M, T, P> {
                #[inline(always)]
                pub fn to_method(self, receiver: &mut T) -> #name<KEY, M, T, P, &mut T> {
                    #name(receiver, ::core::marker::PhantomData)
                }
            }
        };
        (declaration, impls)
    }

    /// The trait's method that returns the dispatcher for `plain`, and the impl of that dispatcher.
    pub fn to(&self, plain: &Signature) -> Option<(TokenStream, TokenStream)> {
        // A function with no receiver is returned as a function pointer, so it cannot be generic.
        let is_concrete = plain.generics.params.is_empty()
            && where_predicates(&plain.generics).all(|bound| has_word(bound, "Sized"))
            && !has_word(&plain.inputs, "impl");
        (needs_dispatcher(plain) && (is_concrete || plain.receiver().is_some())).then_some(())?;
        let (Self { name, views, .. }, allow) = (self, allow_lints());
        let (key, find) = (keys::of_name(&plain.ident.to_string()), prefixed("__sj_way_", &plain.ident));
        let (path, parameters, shadow_check) =
            (&views.path, views.parameters(), self.interface.member("hides"));
        let finder = quote! {
            #[doc(hidden)] #allow
            fn #find<__SjM>(&self) -> #name<#key, __SjM, Self, #parameters> where Self: ::core::marker::Sized {
                ::core::default::Default::default()
            }
        };

        let mut signature = typed_signature(plain, self.context);
        let (arguments, twin) = (rename_parameters(&mut signature), prefixed("__sj_twin_", &plain.ident));
        let (receiver, given) =
            (plain.receiver().into_iter().map(|_| quote!(self.0)), generic_names(&plain.generics));
        let call = quote!(<Self as #path>::#twin::<__SjM, #(#given),*>(#(#receiver,)* #(#arguments),*));
        let (call, refusal) = (unsafe_if_needed(plain, call), refusal(plain));
        let body = quote!({ if <Self as #path>::#shadow_check(#key) { #refusal } else { #call } });
        let (generics, held, member) = if plain.receiver().is_some() {
            take_view_as_receiver(&mut signature);
            (views.impl_generics(), quote!(&'__sj_view mut Self), quote!(pub #signature #body))
        } else {
            let (types, output) = (argument_types(&signature), &signature.output);
            let member = quote!(pub fn to_function<__SjF>(self, _: __SjF) -> fn(#(#types),*) #output { |#(#arguments),*| #body });
            (with_mode(&views.generics), quote!(()), member)
        };
        let (generics, _, bounds) = generics.split_for_impl();
        let dispatcher = quote!(impl #generics #name<#key, __SjM, Self, #parameters, #held> #bounds { #[inline(always)] #member });
        Some((with_runtime_path(self.context, finder), rename_self(dispatcher)))
    }

    /// The rules of the trait's lookup macro that wrap a generic receiver in a view or a dispatcher.
    pub fn rules(&self) -> TokenStream {
        let is_copied = ["Copy", "Clone"].iter().any(|word| has_word(&self.interface.item.supertraits, word));
        let rule = |signature: &Signature| {
            self.interface.hidden(&signature.ident)?;
            let is_moved = matches!(signature.receiver()?.kind, syn::ReceiverKind::Value);
            (is_copied || !is_moved).then(|| through_bound(&signature.ident, needs_dispatcher(signature)))
        };
        self.interface.methods().filter_map(|method| rule(&method.sig)).collect()
    }
}
