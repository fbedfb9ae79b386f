//! Inserts conversions between plain and twin types, wherever a value must have a given type.
//!
//! *Lifting* makes every float in a value active, as for arms and results. *Coercion* converts an argument in either
//! direction, to whatever type rustc infers for the parameter.
//!
//! ```text
//! [x, 1.0]   =>   [__sj::value::<__SjM, _>(x).keep().raise(), __sj::Active::<_, __SjM>::constant(1.0)]
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Lit};

use super::pattern::split_owner;
use super::{Rewriter, replace};
use crate::resolve::{Origin, Variable};
use crate::syntax::{
    called_macro, diverges, has_inferred_result, idents, is_inferred, last_name, macro_name, root,
};

/// `value` with all its floats lifted. Errors point at `source`.
pub fn lift(value: TokenStream, source: &impl Spanned) -> TokenStream {
    quote_spanned!(source.span()=> __sj::value::<__SjM, _>(#value).keep().raise())
}

/// Whether `expr` is a literal, an array or a `vec!`. These are lifted element by element, so their type can still be
/// inferred.
pub fn is_built_in_place(expr: &Expr) -> bool {
    matches!(expr, Expr::Lit(_) | Expr::Array(_) | Expr::Repeat(_))
        || macro_name(expr).is_some_and(|name| name == "vec")
}

/// The value in `&mut [0.0; 2]` or `Some(&mut 0.0)`.
fn lent_temporary(argument: &mut Expr) -> Option<&mut Expr> {
    match argument {
        Expr::Call(some) if idents(&some.func).eq(["Some"]) => lent_temporary(some.args.first_mut()?),
        Expr::Reference(lent)
            if lent.mutability.is_some()
                && is_built_in_place(&lent.expr)
                && macro_name(&lent.expr).is_none() =>
        {
            Some(&mut lent.expr)
        }
        _ => None,
    }
}

/// What the analysis knows about an argument.
#[derive(Clone, Copy, PartialEq)]
pub enum ArgumentActivity {
    /// It may be a reference to constants. Its lifted copy needs a temporary, as the result may borrow it.
    Constant,
    Varying,
    Unknown,
}

/// The function, method or struct that receives an argument.
pub struct Callee {
    pub name: String,
    pub span: proc_macro2::Span,
    /// The callee's lookup macro, if it is a function.
    pub lookup: Option<syn::Ident>,
    /// Whether its result may go on to borrow the lowered copy of an argument.
    pub keeps_references: bool,
    /// Whether an earlier argument is surely active. That one already raises the error for a callee with no twin.
    pub is_checked: std::cell::Cell<bool>,
}

impl Rewriter<'_> {
    pub(super) fn lifted_if(&mut self, lift: bool, expr: &mut Expr) {
        if lift { self.lifted(expr) } else { self.expr(expr) }
    }

    /// Whether converting `expr` would do nothing, or would break type inference.
    fn needs_no_conversion(&self, expr: &Expr) -> bool {
        let variables = &self.analysis.variables;
        let is_settled = |variable: &Variable| {
            matches!(variable.origin, Origin::Closure | Origin::Untyped) || variable.holds_mut_ref
        };
        variables.is_discrete(expr)
            || variables.of(expr).is_some_and(is_settled)
            || diverges(expr)
            || matches!(expr, Expr::Reference(reference) if reference.mutability.is_some() || matches!(*reference.expr, Expr::Closure(_)))
            || matches!(expr, Expr::Call(some) if idents(&some.func).eq(["Some"])
                && matches!(some.args.first(), Some(Expr::Reference(lent)) if lent.mutability.is_some()))
            || matches!(expr, Expr::Closure(_) | Expr::Assign(_) | Expr::ForLoop(_) | Expr::While(_))
    }

    /// Rewrites `expr` so that each float in its value is an active number.
    pub(super) fn lifted(&mut self, expr: &mut Expr) {
        match expr {
            Expr::If(_) | Expr::Match(_) => return self.branch(expr, true),
            Expr::Block(_) => return self.labeled(expr, true),
            Expr::Loop(_) => return self.instrumented_loop(expr, true),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                return elems.iter_mut().for_each(|item| self.lifted(item));
            }
            Expr::Repeat(repeat) => return self.lifted(&mut repeat.expr),
            Expr::Lit(literal) if matches!(literal.lit, Lit::Float(_)) => {
                let constant = quote_spanned!(literal.span()=> __sj::Active::<_, __SjM>::constant(#literal));
                return replace(expr, constant);
            }
            Expr::Call(call) if called_macro(call).is_some_and(|mac| last_name(&mac.path) == "vec") => {
                return self.macro_call(expr, true, false);
            }
            Expr::Call(call) if matches!(&*call.func, Expr::Path(f) if f.path.is_ident("Some") || f.path.is_ident("Ok")) =>
            {
                return call.args.iter_mut().for_each(|item| self.lifted(item));
            }
            // An error type is mapped where a signature names it, but not behind an alias, so the error is coerced.
            Expr::Call(call) if matches!(&*call.func, Expr::Path(f) if f.path.is_ident("Err")) => {
                let callee = self.plain_callee(&call.func);
                return call.args.iter_mut().for_each(|error| self.coerce(error, &callee));
            }
            Expr::MethodCall(call) if has_inferred_result(call) => {
                return self.method_call(expr, true, false);
            }
            _ => {}
        }
        if self.needs_no_conversion(expr) || is_inferred(expr) || matches!(expr, Expr::Reference(_)) {
            return self.expr(expr);
        }
        let span = expr.span();
        self.expr(expr);
        replace(expr, lift(expr.to_token_stream(), &span));
    }

    /// Lifts the initializer of a variable that will hold active values. A generic type with no twin cannot be lifted
    /// as a whole, so it is built from lifted parts.
    pub(super) fn lifted_initializer(&mut self, expr: &mut Expr) {
        let is_number = |argument: &Expr| !matches!(argument, Expr::Closure(_) | Expr::Reference(_));
        let (span, is_constant) = (expr.span(), !self.analysis.is_active(expr));
        match expr {
            Expr::Struct(_) if is_constant => self.struct_literal(expr),
            Expr::Call(call) if is_constant && idents(&call.func).eq(["Box", "new"]) => {
                return call.args.iter_mut().for_each(|content| self.lifted(content));
            }
            Expr::Call(call)
                if is_constant
                    && matches!(&*call.func, Expr::Path(f) if split_owner(&f.path).is_some() && !self.is_foreign(&f.path))
                    && call.args.iter().all(is_number)
                    && !call.args.iter().all(|argument| self.analysis.variables.is_discrete(argument)) =>
            {
                self.call(expr, true, false);
            }
            _ => return self.lifted(expr),
        }
        replace(expr, lift(expr.to_token_stream(), &span));
    }

    /// Rewrites `argument` so that it converts to the expected type, plain or twin.
    pub(super) fn coerce(&mut self, argument: &mut Expr, callee: &Callee) {
        let is_collected = |call: &syn::ExprMethodCall| {
            call.method == "collect" || call.method == "sum" || call.method == "product"
        };
        // The callee may store active values in what it borrows.
        if let Some(lookup) = &callee.lookup
            && let Some(temporary) = lent_temporary(argument)
            && !self.analysis.is_active(temporary)
        {
            let plain = temporary.to_token_stream();
            self.lifted(temporary);
            return replace(temporary, quote!(#lookup!([] [#temporary] [#plain] [#plain] [#plain])));
        }
        if let Expr::MethodCall(lent) = argument
            && lent.method == "as_mut"
            && matches!(*lent.receiver, Expr::Call(_) | Expr::MethodCall(_))
            && self.analysis.variables.borrowed_by(&lent.receiver).is_empty()
        {
            return self.lifted(&mut lent.receiver);
        }
        if self.needs_no_conversion(argument) || is_inferred(argument) {
            let lift = matches!(argument, Expr::MethodCall(call) if is_collected(call) && self.analysis.is_active(argument));
            return self.lifted_if(lift, argument);
        }
        let (sure, span) = (self.analysis.is_surely_active(argument), argument.span());
        let may_reborrow = matches!(argument, Expr::Field(_) | Expr::Path(_))
            && self.is_repeatable_place(argument)
            && self.analysis.is_active(argument);
        // A helper's slice parameter may hold plain floats, and is then copied when it is passed on.
        let lent = match &*argument {
            Expr::Reference(part) if matches!(*part.expr, Expr::Index(_)) => root(&part.expr),
            whole => whole,
        };
        let may_be_copied = self.analysis.variables.of(lent).is_some_and(|variable| variable.is_slice)
            || !self.analysis.is_active(argument)
                && !matches!(argument, Expr::Lit(_) | Expr::Binary(_) | Expr::Index(_));
        // An integer literal in a tuple would have no type yet when the tuple is lifted as a whole.
        let has_integer = matches!(argument, Expr::Tuple(tuple) if tuple.elems.iter().any(|item| self.analysis.variables.is_discrete(item)));
        let place = (may_reborrow && self.moved.contains_key(&std::ptr::from_ref(argument)))
            .then(|| argument.clone());
        self.lifted_if(has_integer, argument);
        let value = if may_reborrow {
            let place = place.as_ref().unwrap_or(argument);
            quote_spanned!(span=> __sj::Slot::of(&#place).take(#argument))
        } else {
            argument.to_token_stream()
        };
        let kind = if sure {
            ArgumentActivity::Varying
        } else if may_be_copied {
            ArgumentActivity::Constant
        } else {
            ArgumentActivity::Unknown
        };
        let coerced = self.coercion(value, kind, span, callee);
        replace(argument, coerced);
    }

    /// The runtime's conversion chain for `value`. A slot, declared before the statement, carries the expected type
    /// back to it.
    pub(super) fn coercion(
        &mut self,
        value: TokenStream,
        kind: ArgumentActivity,
        span: proc_macro2::Span,
        callee: &Callee,
    ) -> TokenStream {
        let mut slot = self.fresh("slot");
        slot.set_span(slot.span().located_at(span));
        self.prelude.extend(quote!(let #slot = __sj::slot();));
        let route = match &callee.lookup {
            Some(lookup) if kind == ArgumentActivity::Varying && callee.is_checked.replace(true) => {
                quote!(#lookup!([] [__sj::Varying] [__sj::ToPlain] [__sj::ToPlain] [__sj::ToPlain]))
            }
            _ if kind == ArgumentActivity::Varying => quote!(__sj::Varying),
            Some(lookup) => {
                quote!(#lookup!([] [__sj::ToTwin] [__sj::ToPlain] [__sj::ToPlain] [__sj::ToPlain]))
            }
            None => quote!(__sj::ToTwin),
        };
        let temporary =
            (kind == ArgumentActivity::Constant || callee.keeps_references).then(|| self.temporary());
        let (name, hold) = (&callee.name, temporary.map(|temporary| quote!(.hold(&mut #temporary))));
        let callee = quote_spanned!(callee.span=> __sj::Callee::named(#name));
        quote_spanned! {span=>
            __sj::fit(#slot, __sj::pass::<__SjM, #route, _, _, _>(#slot, #callee, #value).keep().promoted().lifted().coerced().converted()#hold.lend())
        }
    }
}
