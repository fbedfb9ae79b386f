//! The call sites of views, for a receiver that may be constant or is known only by a trait bound.
//!
//! ```text
//! model.rate(x)   =>   (/* &model, dereferenced */).__sj_view_rate::<__SjM>().rate(x)
//! ```
//!
//! If the type has no such view, a fallback returns the receiver itself. `emit/common/views.rs` generates the views.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall};

use super::bind;
use crate::known;
use crate::rewrite::control::purity::is_standard;
use crate::rewrite::{Lookups, Rewriter};
use crate::syntax::{as_ident, prefixed};

impl Rewriter<'_> {
    /// Whether the call goes through a view, which only borrows the receiver.
    pub fn needs_view(&self, call: &ExprMethodCall, unused: bool) -> bool {
        let name = &call.method;
        let may_bind = self.analysis.is_active(&call.receiver) && bind::may_bind(name);
        // A method of a trait bound needs its twin for an active receiver, even if no argument is active.
        let may_be_bound = !self.context.bounds.is_empty()
            && self.analysis.is_active(&call.receiver)
            && !known::STANDARD.has(name)
            && !known::MATRIX_READERS.has(name)
            && !name.to_string().starts_with("into_");
        // One operator `impl` often calls another. A view borrows the receiver, and so would select the `impl` for a
        // reference.
        let is_delegated =
            self.is_operator && known::OPERATORS.has(name) && self.analysis.is_active(&call.receiver);
        !is_delegated
            && (may_bind
                || may_be_bound
                || call.args.iter().any(|argument| self.analysis.is_active(argument)))
            && (!is_standard(call, unused) || name == "scale" || name == "get")
            && self.may_be_constant_model(&call.receiver)
    }

    /// In a trait, the number of generic parameters of the method that `call` calls on `self`, if it has a hidden twin.
    pub fn trait_method(&self, call: &ExprMethodCall) -> Option<usize> {
        as_ident(&call.receiver).filter(|receiver| *receiver == "self")?;
        self.context.trait_methods.iter().find(|(name, _)| *name == call.method).map(|&(_, count)| count)
    }

    /// Whether `receiver` may be a plain value whose methods have twins. A view only borrows it, so a receiver that may
    /// be changed or consumed does not count.
    fn may_be_constant_model(&self, receiver: &Expr) -> bool {
        let variables = &self.analysis.variables;
        match receiver {
            Expr::MethodCall(call) if !known::STANDARD.has(&call.method) => {
                self.may_be_constant_model(&call.receiver)
            }
            Expr::MethodCall(call) => {
                known::NUMERIC.has(&call.method)
                    || known::UNWRAPS.has(&call.method) && variables.borrowed_by(receiver).is_empty()
            }
            _ => !self.is_lifted_place(receiver),
        }
    }

    /// An expression whose method `name` is the twin of the receiver's method if there is one, and else that method
    /// itself.
    pub fn view(
        &mut self,
        receiver: &Expr,
        name: &syn::Ident,
        custom_rule: Option<TokenStream>,
    ) -> TokenStream {
        declare_views(&mut self.lookups, name);
        view_of(receiver, name, custom_rule)
    }
}

/// Declares the fallbacks for a view of the method `name`.
pub fn declare_views(lookups: &mut Lookups, name: &syn::Ident) {
    let view = prefixed("__sj_view_", name);
    lookups.fallback(&view, |fallback| {
        quote! {
            trait #fallback: ::core::marker::Copy {
                #[inline(always)]
                fn #view<M>(&self) -> Self { *self }
            }
            impl<T: ?::core::marker::Sized> #fallback for &T {}
        }
    });
    let object = prefixed("__sj_object_", name);
    lookups.fallback(&object, |fallback| {
        quote! {
            trait #fallback {
                #[inline(always)]
                fn #object(&self) -> __sj::NoObject { __sj::NoObject }
            }
            impl<'a, T: __sj::Lent<'a>> #fallback for T {}
        }
    });
}

/// Like [`Rewriter::view`], where the fallbacks are already declared.
pub fn view_of(
    receiver: &impl quote::ToTokens,
    name: &syn::Ident,
    custom_rule: Option<TokenStream>,
) -> TokenStream {
    let [view, object] = ["__sj_view_", "__sj_object_"].map(|prefix| prefixed(prefix, name));
    let lent = quote::format_ident!("__sj_lent", span = proc_macro2::Span::mixed_site());
    let mut peeled = quote_spanned! {name.span()=>
        __sj::Peel(&(#receiver)).referent().referent().pointer(|#lent| #lent.#view::<__SjM>()).pointee().once()
    };
    if !known::MATRIX_PARTS.has(name) {
        peeled = quote_spanned!(name.span()=> __sj::holder::<__SjM, _>(#peeled).keep().raise().once());
    }
    quote_spanned!(name.span()=> (match #peeled #custom_rule.object() { #lent => #lent.#object().of(#lent) }).#view::<__SjM>())
}
