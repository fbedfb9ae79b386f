//! The scope of generated items: the anonymous `const` that hides them, and the imports and types that they rely on.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, Lookups};
use crate::syntax::replace_word;

/// The `#[cfg]`s among `attrs`, to repeat on everything that is generated from their item.
pub fn cfg_attributes(attrs: &[syn::Attribute]) -> TokenStream {
    attrs.iter().filter(|attr| attr.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

/// The imports that generated code relies on.
pub fn imports(context: &Context) -> TokenStream {
    let runtime = &context.runtime;
    quote!(use #runtime::__twin as __sj; use #runtime::__twin::fallbacks::*;)
}

/// Wraps `items` in `const _: () = { .. }`, with their imports and lookups.
pub fn in_anonymous_const(items: TokenStream, mut lookups: Lookups, context: &Context) -> TokenStream {
    let (allow, imports, defaults, found) =
        (allow_lints(), imports(context), lookups.defaults(), lookups.take_imports());
    let allowed = &context.allowed;
    quote! {
        #allow #allowed
        const _: () = {
            #imports
            #defaults
            const _: () = { #found #items };
        };
    }
}

/// Replaces `__sj` by the runtime's full path, for code that goes outside the generated scope.
pub fn with_runtime_path(context: &Context, tokens: impl ToTokens) -> TokenStream {
    let runtime = &context.runtime;
    replace_word(tokens, "__sj", &quote!(#runtime::__twin))
}

/// Declares `__SjLocal`. As a local type in an impl's header, it satisfies the orphan rule and keeps impls from
/// overlapping.
pub fn local_type() -> TokenStream {
    quote! {
        pub struct __SjLocal<T = ()>(::core::marker::PhantomData<T>);
        impl<T> __sj::Present for __SjLocal<T> {}
        #[diagnostic::do_not_recommend]
        impl<T> __sj::Found<'_, ()> for __SjLocal<T> {
            type Out<U> = U;
            #[inline(always)]
            fn found<U>(__sj_out: U) -> U { __sj_out }
        }
        impl<T> __sj::Owned for __SjLocal<T> { type Owner = (); }
    }
}

/// A const expression that tells whether a marked `impl` of `plain` has declared a method of this name.
pub fn is_declared(plain: &impl ToTokens, name: &str) -> TokenStream {
    let key = keys::of_name(name);
    quote!({ use __sj::fallbacks::NotDeclared as _; <__sj::Declared<#plain, #key>>::YES })
}
