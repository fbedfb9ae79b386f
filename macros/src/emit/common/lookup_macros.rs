//! X.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::lints::allow_lints;
use crate::rewrite::Context;

/// Exports a macro with these `rules` under each of `names`. `key` is the item's.
pub fn own_carrier<'a>(
    visibility: &syn::Visibility,
    names: impl IntoIterator<Item = &'a syn::Ident>,
    key: u64,
    rules: TokenStream,
) -> TokenStream {
    let (allow, unique, names) = (allow_lints(), format_ident!("__sj_carrier_{key:x}"), names.into_iter());
    let export = matches!(visibility, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)] #allow #export
        macro_rules! #unique { #rules }
        #(#[doc(hidden)] #allow #visibility use #unique as #names;)*
    }
}

/// Exports the macro that tells callers of `name` what kind of twin it has.
pub fn carrier(
    visibility: &syn::Visibility,
    name: &syn::Ident,
    kind: &str,
    context: &Context,
) -> TokenStream {
    let (allow, runtime, kind) = (allow_lints(), &context.runtime, format_ident!("{kind}"));
    quote!(#[doc(hidden)] #allow #visibility use #runtime::__twin::#kind as #name;)
}
