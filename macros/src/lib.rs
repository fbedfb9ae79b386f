//! The attributes of `sparse-jacobian`.
use proc_macro::TokenStream;
#[proc_macro_attribute] pub fn sparse_jacobian(_: TokenStream, i: TokenStream) -> TokenStream { i }
#[proc_macro_attribute] pub fn differentiable(_: TokenStream, i: TokenStream) -> TokenStream { i }
