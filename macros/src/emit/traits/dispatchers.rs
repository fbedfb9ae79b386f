//! The ways to the hidden twins of a trait's functions that take no `self`, or `&mut self`. See the runtime's `way`.

use proc_macro2::TokenStream;
use quote::quote;

use syn::{Ident, Signature, Visibility};

use super::hidden_methods::{refusal, typed_signature};
use super::interface::Outline;
use super::views::{Views, rename_self};
use crate::emit::common::scope::spelled_out;
use crate::emit::common::signature::{argument_types, as_safe_as, forwarded, generic_names, with_mode};
use crate::emit::common::views::{needs_way, take_view_as_receiver};
use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, through_bound};
use crate::syntax::{has_word, prefixed, where_predicates};

pub struct Ways<'a> {
    outline: &'a Outline,
    views: &'a Views<'a>,
    context: &'a Context,
    /// One type for all, which takes the key of a function's name and perhaps holds a receiver.
    name: Ident,
}

impl<'a> Ways<'a> {
    pub fn new(outline: &'a Outline, views: &'a Views<'a>, context: &'a Context) -> Self {
        Self { outline, views, context, name: outline.member("ways") }
    }

    /// The type, and its impls.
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

    /// The member of the trait that gives the way to `plain`, and the impl of that way.
    pub fn to(&self, plain: &Signature) -> Option<(TokenStream, TokenStream)> {
        // A function is handed out as a pointer.
        let is_concrete = plain.generics.params.is_empty()
            && where_predicates(&plain.generics).all(|bound| has_word(bound, "Sized"))
            && !has_word(&plain.inputs, "impl");
        (needs_way(plain) && (is_concrete || plain.receiver().is_some())).then_some(())?;
        let (Self { name, views, .. }, allow) = (self, allow_lints());
        let (key, find) = (keys::of_name(&plain.ident.to_string()), prefixed("__sj_way_", &plain.ident));
        let (path, parameters, hides) = (&views.path, views.parameters(), self.outline.member("hides"));
        let finder = quote! {
            #[doc(hidden)] #allow
            fn #find<__SjM>(&self) -> #name<#key, __SjM, Self, #parameters> where Self: ::core::marker::Sized {
                ::core::default::Default::default()
            }
        };

        let mut signature = typed_signature(plain, self.context);
        let (arguments, twin) = (forwarded(&mut signature), prefixed("__sj_twin_", &plain.ident));
        let (receiver, given) =
            (plain.receiver().into_iter().map(|_| quote!(self.0)), generic_names(&plain.generics));
        let call = quote!(<Self as #path>::#twin::<__SjM, #(#given),*>(#(#receiver,)* #(#arguments),*));
        let (call, refusal) = (as_safe_as(plain, call), refusal(plain));
        let body = quote!({ if <Self as #path>::#hides(#key) { #refusal } else { #call } });
        let (generics, held, member) = if plain.receiver().is_some() {
            take_view_as_receiver(&mut signature);
            (views.impl_generics(), quote!(&'__sj_view mut Self), quote!(pub #signature #body))
        } else {
            let (types, output) = (argument_types(&signature), &signature.output);
            let member = quote!(pub fn to_function<__SjF>(self, _: __SjF) -> fn(#(#types),*) #output { |#(#arguments),*| #body });
            (with_mode(&views.generics), quote!(()), member)
        };
        let (generics, _, bounds) = generics.split_for_impl();
        let way = quote!(impl #generics #name<#key, __SjM, Self, #parameters, #held> #bounds { #[inline(always)] #member });
        Some((spelled_out(self.context, finder), rename_self(way)))
    }

    /// The rules by which the trait's macro picks a view or a way, where the call's syntax gives it none.
    pub fn rules(&self) -> TokenStream {
        let is_copied = ["Copy", "Clone"].iter().any(|word| has_word(&self.outline.item.supertraits, word));
        let rule = |signature: &Signature| {
            self.outline.hidden(&signature.ident)?;
            let is_moved = matches!(signature.receiver()?.kind, syn::ReceiverKind::Value);
            (is_copied || !is_moved).then(|| through_bound(&signature.ident, needs_way(signature)))
        };
        self.outline.methods().filter_map(|method| rule(&method.sig)).collect()
    }
}
