//! Exports the lookup macro of a marked item. `rewrite/lookups.rs` explains how callers use it.
//!
//! Macros have a namespace of their own, so the macro can have the item's name, and every `use` of the item imports it
//! too.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::lints::allow_lints;
use crate::rewrite::Context;

/// Defines a macro with these `rules`, and exports it under each of `names`. `key` makes its own name unique.
pub fn define_lookup_macro<'a>(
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

/// Exports the runtime's macro `kind` under `name`, for an item that needs no rules of its own.
pub fn alias_lookup_macro(
    visibility: &syn::Visibility,
    name: &syn::Ident,
    kind: &str,
    context: &Context,
) -> TokenStream {
    let (allow, runtime, kind) = (allow_lints(), &context.runtime, format_ident!("{kind}"));
    quote!(#[doc(hidden)] #allow #visibility use #runtime::__twin::#kind as #name;)
}
