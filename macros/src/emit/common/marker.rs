//! The marker type of a function: the struct of the same name, through which users call `f::bind(..)`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Visibility};

use crate::errors::Errors;
use crate::lints::allow_lints;
use crate::rewrite::Context;
use crate::syntax::lint_exempt;

/// Declares the marker type. It is documented only if it has a `bind`, for the function `bindable`.
pub fn declare_marker(visibility: &Visibility, marker: &Ident, bindable: Option<&Ident>) -> TokenStream {
    let (allow, marker) = (allow_lints(), lint_exempt(marker));
    let doc = match bindable {
        Some(name) => {
            let text = format!("Stands for the function `{name}` in a `Plan`, and binds its constants.");
            quote!(#[doc = #text])
        }
        None => quote!(#[doc(hidden)]),
    };
    quote!(#doc #allow #visibility struct #marker<Mode = ()> { mode: ::core::marker::PhantomData<Mode> })
}

/// Replaces the marker after an error. The type itself holds the last error, so rustc reports nothing more about its
/// uses.
pub fn stub(visibility: &Visibility, marker: &Ident, context: &Context, errors: &mut Errors) -> TokenStream {
    let (allow, error, runtime) = (allow_lints(), errors.take_last(), &context.runtime);
    quote!(#allow #visibility type #marker = <() as #runtime::__twin::Checked<{ #error }>>::Same;)
}
