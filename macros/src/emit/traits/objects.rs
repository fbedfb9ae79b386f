//! Lets a twin call a trait's methods on a `dyn` object, which is always constant.
//!
//! Hidden methods are generic over the mode, so they are not in the vtable. The trait gets one more method that is not
//! generic. It takes the runtime's `Call`, which holds the method's index, the mode and the arguments, and calls the
//! hidden method.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse_quote;

use super::hidden_methods::typed_signature;
use super::interface::TraitInterface;
use super::views::{TraitViews, rename_self};
use crate::emit::common::scope::{imports, with_runtime_path};
use crate::emit::common::signature::{rename_parameters, unsafe_if_needed};
use crate::emit::common::views::take_view_as_receiver;
use crate::lints::allow_lints;
use crate::rewrite::Context;
use crate::syntax::prefixed;

/// The methods to add to the trait for calls on objects, and the items that go beside it.
pub fn in_trait(
    interface: &TraitInterface,
    views: &TraitViews<'_>,
    context: &Context,
) -> (TokenStream, TokenStream) {
    let [object, call, answer] = ["object", "call", "answer"].map(|what| interface.member(what));
    let (allow, path, parameters) = (allow_lints(), &views.path, views.parameters());
    let (mut members, mut arms, mut finders, mut forwarders) =
        (TokenStream::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, method) in
        interface.methods().enumerate().filter(|(_, method)| interface.is_for_objects(method))
    {
        let (name, mut signature) = (&method.sig.ident, typed_signature(&method.sig, context));
        let [find, view, twin] =
            ["__sj_object_", "__sj_view_", "__sj_twin_"].map(|prefix| prefixed(prefix, name));
        members.extend(quote! {
            #[doc(hidden)] #allow
            fn #find(&self) -> #object<#parameters> { #object(::core::marker::PhantomData) }
        });
        let (arguments, text) = (rename_parameters(&mut signature), name.to_string());
        let run =
            unsafe_if_needed(&signature, quote!(<Self as #path>::#twin::<__SjM>(self.0, #(#arguments),*)));
        arms.push(quote!(#index => {
            let method = |(#(#arguments,)*)| #run;
            unsafe { call.answer(method) }
        }));
        take_view_as_receiver(&mut signature);
        finders.push(view);
        forwarders.push(quote! {
            #[inline(always)] #[track_caller]
            pub #signature {
                let object = |call: __sj::Call<'_>| <Self as #path>::#call(self.0, call);
                __sj::call_object::<__SjM, _, _>(#index, __sj::Callee::named(#text), (#(#arguments,)*), object)
            }
        });
    }
    if arms.is_empty() {
        return Default::default();
    }
    let (mut generics, imports) = (views.impl_generics(), imports(context));
    let mut sized = views.generics.clone();
    sized.params.insert(0, parse_quote!('__sj_view));
    generics
        .type_params_mut()
        .filter(|parameter| parameter.ident == "__SjSelf")
        .for_each(|own| own.bounds.push(parse_quote!(?::core::marker::Sized)));
    let ((generics, _, bounds), (sized, _, sized_bounds)) =
        (generics.split_for_impl(), sized.split_for_impl());
    let answers = rename_self(quote! {
        struct __SjAnswers<'a, T, P>(&'a T, ::core::marker::PhantomData<P>);
        impl #sized __sj::Dispatch for __SjAnswers<'__sj_view, Self, #parameters> #sized_bounds {
            fn dispatch<__SjM: __sj::Mode>(self, call: __sj::Call<'_>) { match call.method { #(#arms)* _ => {} } }
        }
    });
    let head = with_runtime_path(context, quote!((&self, call: __sj::Call<'_>)));
    members.extend(quote! {
        #[doc(hidden)] #allow fn #call #head {}
        #[doc(hidden)] #allow
        fn #answer #head where Self: ::core::marker::Sized {
            #imports
            #answers
            call.dispatch(__SjAnswers(self, ::core::marker::PhantomData::<#parameters>));
        }
    });
    let items = rename_self(quote! {
        pub struct __SjObject<'a, M, T: ?::core::marker::Sized, P>(&'a T, ::core::marker::PhantomData<(M, P)>);
        impl<M, T: ?::core::marker::Sized, P> __sj::Guarded for __SjObject<'_, M, T, P> {}
        impl<P> #object<P> {
            #[inline(always)]
            pub fn of<T: ?::core::marker::Sized>(self, object: &T) -> __SjObject<'_, (), T, P> { __SjObject(object, ::core::marker::PhantomData) }
        }
        impl<'a, T: ?::core::marker::Sized, P> __SjObject<'a, (), T, P> {
            #(#[inline(always)] pub fn #finders<M>(self) -> __SjObject<'a, M, T, P> { __SjObject(self.0, ::core::marker::PhantomData) })*
        }
        impl #generics __SjObject<'__sj_view, __SjM, Self, #parameters> #bounds { #(#forwarders)* }
    });
    (members, items)
}

/// The method of a marked `impl` that dispatches a `Call`.
pub fn in_impl(interface: &TraitInterface, path: &TokenStream, context: &Context) -> Option<TokenStream> {
    let ([call, answer], allow) = (["call", "answer"].map(|what| interface.member(what)), allow_lints());
    let member = quote!(#[doc(hidden)] #allow #[inline] fn #call(&self, call: __sj::Call<'_>) { <Self as #path>::#answer(self, call) });
    interface
        .methods()
        .any(|method| interface.is_for_objects(method))
        .then(|| with_runtime_path(context, member))
}
