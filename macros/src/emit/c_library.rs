//! Twins for the functions of C's math library in an `extern` block.
//!
//! `fn erf(x: f64) -> f64;` gets the twin of a helper that calls `libm::erf(x)`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ForeignItem, ForeignItemFn, ItemFn, ItemForeignMod, parse_quote};

use super::common::signature::{argument_types, rename_parameters, result_type};
use super::functions::helper_function;
use crate::errors::Errors;
use crate::known;
use crate::rewrite::Context;
use crate::syntax::{has_word, is_float_type};

pub fn twins(block: &ItemForeignMod, context: &Context, errors: &mut Errors) -> TokenStream {
    let functions = block
        .items
        .iter()
        .filter_map(|item| if let ForeignItem::Fn(function) = item { as_libm(function) } else { None });
    let twins: TokenStream =
        functions.map(|mut function| helper_function(&mut function, context, errors)).collect();
    if twins.is_empty() {
        let remedy = "call its functions from others with `#[differentiable(slope(x) = ..)]`";
        errors.at(
            &block.abi,
            format!("this block declares no function of C's math library under its own name; {remedy}"),
        );
    }
    twins
}

/// A function with this signature that calls `libm`'s of the same name.
fn as_libm(ForeignItemFn { attrs, vis, sig, .. }: &ForeignItemFn) -> Option<ItemFn> {
    let (name, text) = (&sig.ident, sig.ident.to_string());
    let is_number = |ty: &syn::Type| is_float_type(ty) || has_word(ty, "c_double") || has_word(ty, "c_float");
    let is_known = known::LIBM.has(&text) || text.strip_suffix('f').is_some_and(|stem| known::LIBM.has(stem));
    let is_plain = attrs.iter().all(|attr| !has_word(attr, "link_name") && !attr.path().is_ident("cfg"));
    (is_known && is_plain && argument_types(sig).all(is_number) && is_number(&result_type(sig)))
        .then_some(())?;
    let mut sig = syn::Signature { safety: syn::Safety::Default, ..sig.clone() };
    let arguments = rename_parameters(&mut sig);
    let body = quote!({ __sj::libm::plain::#name(#(#arguments),*) });
    Some(parse_quote!(#vis #sig #body))
}
