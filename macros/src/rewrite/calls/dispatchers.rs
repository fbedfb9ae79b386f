//! The call sites of dispatchers, for a trait's functions that take no receiver or `&mut self`.
//!
//! `emit/traits/dispatchers.rs` explains and generates them. The runtime calls a dispatcher a `way`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident};

use super::views::{declare_views, view_of};
use crate::rewrite::Rewriter;
use crate::syntax::{as_ident, idents, prefixed, raw, root};

impl Rewriter<'_> {
    /// A closure whose result type is the dispatcher for the function `name`. The fallback for other types is `NoWay`.
    fn find_dispatcher(&mut self, name: &Ident) -> TokenStream {
        let method = prefixed("__sj_way_", name);
        self.lookups.fallback(&method, |fallback| {
            quote! {
                trait #fallback { fn #method<M>(&self) -> __sj::NoWay { __sj::NoWay } }
                impl<T: ?::core::marker::Sized> #fallback for &T {}
            }
        });
        finder(name)
    }

    /// The function that the runtime's `Associated` holds, or its twin if it turns out to be a marked trait's.
    pub fn function_in_trait(&mut self, associated: TokenStream, name: &Ident) -> TokenStream {
        let (find, found) = (self.find_dispatcher(name), self.fresh("found"));
        quote_spanned!(name.span()=> (match #associated { #found => #found.way(#find).to_function(#found.0) }))
    }

    /// Whether the receiver of `call` can be borrowed mutably beforehand. It cannot if the arguments read it, which
    /// needs a two-phase borrow.
    pub fn may_lend_receiver(&self, call: &ExprMethodCall) -> bool {
        let is_in_arguments = |variable: &Ident| idents(&call.args).any(|word| word == *variable);
        self.is_lifted_place(&call.receiver) && !as_ident(root(&call.receiver)).is_some_and(is_in_arguments)
    }

    /// Passes `receiver` through the lookup macro of each trait bound. A trait with the method `name` wraps it as in
    /// [`through_bound`].
    pub fn receiver_through_bounds(&mut self, receiver: &Expr, name: &Ident, may_lend: bool) -> TokenStream {
        declare_views(&mut self.lookups, name);
        self.find_dispatcher(name);
        let (name, lends) = (raw(name), may_lend.then(|| quote!(mut)));
        self.context.bounds.iter().fold(receiver.to_token_stream(), |receiver, bound| {
            let lookup = self.lookups.of(bound);
            quote!(#lookup!([receiver #name #lends] [] [] [] [] #receiver))
        })
    }
}

fn finder(name: &Ident) -> TokenStream {
    let method = prefixed("__sj_way_", name);
    quote!(|__sj_owner| __sj_owner.#method::<__SjM>())
}

/// The rule of a trait's lookup macro that wraps the receiver of its method `name`: in a dispatcher if the method
/// `changes` it, and else in a view.
pub fn through_bound(name: &Ident, changes: bool) -> TokenStream {
    let (raw, receiver, find) = (raw(name), quote!($($receiver)*), finder(name));
    let (lends, reached) = match changes {
        true => (
            quote!(mut),
            quote!(match (#receiver).__sj_receiver() { __sj_lent => __sj::way(&*__sj_lent, #find).to_method(__sj_lent) }),
        ),
        false => (quote!($(mut)?), view_of(&receiver, name, None)),
    };
    quote!(([receiver #raw #lends] [] [] [] [] $($receiver:tt)*) => { #reached };)
}
