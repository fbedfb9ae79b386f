//! X.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Visibility};

use crate::errors::Errors;
use crate::lints::allow_lints;
use crate::rewrite::Context;
use crate::syntax::quiet;

/// The type that stands for a function. It is documented if it can be bound.
pub fn declare_marker(visibility: &Visibility, marker: &Ident, bindable: Option<&Ident>) -> TokenStream {
    let (allow, marker) = (allow_lints(), quiet(marker));
    let doc = match bindable {
        Some(name) => {
            let text = format!("Stands for the function `{name}` in a `Plan`, and binds its constants.");
            quote!(#[doc = #text])
        }
        None => quote!(#[doc(hidden)]),
    };
    quote!(#doc #allow #visibility struct #marker<Mode = ()> { mode: ::core::marker::PhantomData<Mode> })
}

/// Stands in after a mistake. Its type is an error that has been reported, so its uses raise no more.
pub fn stub(visibility: &Visibility, marker: &Ident, context: &Context, errors: &mut Errors) -> TokenStream {
    let (allow, error, runtime) = (allow_lints(), errors.take_last(), &context.runtime);
    quote!(#allow #visibility type #marker = <() as #runtime::__twin::Checked<{ #error }>>::Same;)
}
