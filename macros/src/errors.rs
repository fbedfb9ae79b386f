//! Collects compile errors, so that all of an item's errors are reported together.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};

use crate::syntax::CORE;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value of `result`. An error is recorded and gives `None`.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// Removes the latest error, and returns it as a `compile_error!` for the caller to place.
    pub fn take_last(&mut self) -> Option<TokenStream> {
        self.0.pop().map(syn::Error::into_compile_error)
    }

    /// A body for a generic function that raises the first error only if the function is instantiated.
    pub fn into_failing_body(self) -> Option<TokenStream> {
        let error = self.0.first()?;
        let message = error.to_string();
        // The inner function is built once for all modes, so the error comes once.
        Some(quote_spanned!(error.span()=> {
            fn no_twin<T>() -> ! { const { #CORE::panic!("{}", #message) } }
            no_twin::<()>()
        }))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}
