//! Sends a call to the twin in a trait, where it has no receiver or one that can change. See the runtime's `way`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident};

use super::Rewriter;
use crate::known;
use crate::syntax::{as_ident, idents, prefixed, root};

impl Rewriter<'_> {
    /// The closure that asks a type for the way to its function `name`.
    fn find_way(&mut self, name: &Ident) -> TokenStream {
        let (way, owner) = (prefixed("__sj_way_", name), self.fresh("owner"));
        self.lookups.fallback(&way, |fallback| {
            quote! {
                trait #fallback { fn #way<M>(&self) -> __sj::NoWay { __sj::NoWay } }
                impl<T: ?::core::marker::Sized> #fallback for &T {}
            }
        });
        quote!(|#owner| #owner.#way::<__SjM>())
    }

    /// The function that the runtime's `Associated` holds, or its twin if it turns out to be a marked trait's.
    pub(super) fn function_in_trait(&mut self, associated: TokenStream, name: &Ident) -> TokenStream {
        let (find, found) = (self.find_way(name), self.fresh("found"));
        quote_spanned!(name.span()=> (match #associated { #found => #found.way(#find).to_function(#found.0) }))
    }

    /// Whether `call` may be of a bound's method, on a receiver that gets no view as it can change.
    pub(super) fn may_change_through_bound(&self, call: &ExprMethodCall) -> bool {
        !self.context.bounds.is_empty()
            && !known::BORROWING.has(&call.method)
            && !known::MATRIX_READERS.has(&call.method)
            && !known::MATRIX_WRITERS.has(&call.method)
            && self.is_changeable_twin(&call.receiver)
            && self.is_repeatable_place(&call.receiver)
    }

    /// What such a call is made on. Only a trait that has the method can tell how that takes its receiver.
    pub(super) fn receiver_through_bound(
        &mut self,
        place: &Expr,
        name: &Ident,
        is_in_arguments: bool,
    ) -> TokenStream {
        let (view, find, lent) = (self.view(place, name, None), self.find_way(name), self.fresh("lent"));
        // Only a call on the place itself lets its arguments read it.
        let way = match is_in_arguments {
            true => place.to_token_stream(),
            false => {
                quote!(match (#place).__sj_receiver() { #lent => __sj::way(&*#lent, #find).to_method(#lent) })
            }
        };
        self.context.bounds.iter().fold(place.to_token_stream(), |otherwise, bound| {
            let lookup = self.lookups.of(bound);
            quote!(#lookup!([receiver #name [#view] [#way]] [] [] [] [] #otherwise))
        })
    }
}

/// Whether the arguments of `call` name the variable that its receiver is part of.
pub fn is_in_arguments(call: &ExprMethodCall) -> bool {
    as_ident(root(&call.receiver)).is_some_and(|variable| idents(&call.args).any(|word| word == *variable))
}
