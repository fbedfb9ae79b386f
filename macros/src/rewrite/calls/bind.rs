//! Rewrites calls of `f::bind(..)` and `x.bind_f(..)` in a twin, where one derivative is nested in another.
//!
//! The twin of `bind` accepts active parameters. `emit/entry/bind.rs` generates it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Path};

use crate::rewrite::lift::Callee;
use crate::rewrite::lookups::LookupArms;
use crate::rewrite::{Lookups, Rewriter};
use crate::syntax::{last_name, prefixed};

/// Whether a method of this name may be the `bind` of another.
pub fn may_bind(method: &Ident) -> bool {
    method.to_string().starts_with("bind_")
}

impl Rewriter<'_> {
    /// The twin of `f::bind`, if `path` has that form. If `f` turns out not to be a marked function, it is an ordinary
    /// call.
    pub fn twin_of_bind(&mut self, path: &Path, callee: &mut Callee) -> Option<TokenStream> {
        let mut owner = path.clone();
        let generics = owner.segments.pop().filter(|last| last.ident == "bind")?.arguments;
        owner.segments.pop_punct();
        if owner.segments.is_empty()
            || self.context.is_generic(&owner)
            || ["self", "super", "crate"].contains(&&*last_name(&owner))
        {
            return None;
        }
        callee.keeps_references = true;
        // An ordinary call's imports would fail if `f` is a function, so they go inside the other arms of the lookup.
        let own = Lookups::within(self.lookups.fallbacks.clone());
        let outer = std::mem::replace(&mut self.lookups, own);
        let other = self.twin_of(path, &mut self.plain_callee(path));
        let mut own = std::mem::replace(&mut self.lookups, outer);
        let (defaults, imports) = (own.defaults(), own.take_imports());
        let other = quote!({ #defaults { #imports #other } });
        let function = quote_spanned!(path.span()=> #owner::<__SjM>::__sj_bind #generics);
        let choice = LookupArms { function, twinned: other.clone(), generic: other.clone(), plain: other };
        let chosen = self.lookups.choose(&owner, TokenStream::new(), choice, TokenStream::new());
        Some(quote!((#chosen)))
    }

    /// The receiver lowered to its plain type if `name` is a generated `bind_` method, and otherwise the receiver
    /// itself.
    pub fn plain_receiver(&mut self, receiver: &Expr, name: &Ident) -> TokenStream {
        let lower = prefixed("__sj_plain_", name);
        self.lookups.fallback(&lower, |fallback| {
            quote! {
                trait #fallback: ::core::marker::Copy {
                    #[inline(always)]
                    fn #lower(&self, _: __sj::Callee, _: &mut ::core::option::Option<()>) -> Self { *self }
                }
                impl<T: ?::core::marker::Sized> #fallback for &T {}
            }
        });
        let (temporary, text) = (self.temporary(), name.to_string());
        quote_spanned!(name.span()=> __sj::Peel(&(#receiver)).once().once().0.#lower(__sj::Callee::named(#text), &mut #temporary))
    }
}
