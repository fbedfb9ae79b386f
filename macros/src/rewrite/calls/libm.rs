//! Sends calls of `libm`'s functions, such as `erf(x)`, to their twins in the runtime.
//!
//! The name alone does not show that a function is `libm`'s, so the generated code compares the functions' types.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::known::{LIBM, LIBM_NAMES};
use crate::syntax::last_name;

/// `plain`, the function at `path`, or its twin if it turns out to be one of `libm`'s.
pub fn or_twin(path: &Path, plain: TokenStream) -> TokenStream {
    let name = last_name(path);
    // An import may give a function the name of the float's method.
    let own = LIBM_NAMES.iter().find(|(method, _)| *method == name).map_or(name.as_str(), |&(_, own)| own);
    let stems = [Some(own), own.strip_suffix('f'), (own == "lgammaf_r").then_some("lgamma_r")];
    let Some(stem) = stems.into_iter().flatten().find(|stem| LIBM.has(stem)) else { return plain };
    let single = if stem == "lgamma_r" { "lgammaf_r".into() } else { format!("{stem}f") };
    let [double, single] = [stem, &single].map(|name| format_ident!("{name}"));
    let twin = |float| quote!(__sj::libm::#double::<#float, __SjM>);
    let [for_double, for_single] = [quote!(f64), quote!(f32)].map(twin);
    quote_spanned! {path.span()=>
        __sj::libm::Either(
            __sj::libm::Either(#plain, __sj::libm::plain::#double).or_twin(#for_double),
            __sj::libm::plain::#single,
        ).or_twin(#for_single)
    }
}
