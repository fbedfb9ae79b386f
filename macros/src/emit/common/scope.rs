//! X.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, Lookups};
use crate::syntax::replace_word;

/// The `#[cfg]`s among `attrs`, for all that is generated from their owner.
pub fn cfg(attrs: &[syn::Attribute]) -> TokenStream {
    attrs.iter().filter(|attr| attr.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

/// The names that generated code relies on.
pub fn imports(context: &Context) -> TokenStream {
    let runtime = &context.runtime;
    quote!(use #runtime::__twin as __sj; use #runtime::__twin::fallbacks::*;)
}

/// Puts `items` in a scope of their own, with the names that they rely on.
pub fn hidden(items: TokenStream, mut lookups: Lookups, context: &Context) -> TokenStream {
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

/// For code outside any block of ours, where the runtime's short name is not in scope.
pub fn spelled_out(context: &Context, tokens: impl ToTokens) -> TokenStream {
    let runtime = &context.runtime;
    replace_word(tokens, "__sj", &quote!(#runtime::__twin))
}

/// Must be in scope where a head is used.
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

/// A constant that tells whether `plain` has an inherent method of this name.
pub fn is_declared(plain: &impl ToTokens, name: &str) -> TokenStream {
    let key = keys::of_name(name);
    quote!({ use __sj::fallbacks::NotDeclared as _; <__sj::Declared<#plain, #key>>::YES })
}
