//! Hands the tests and the scrutinee of a branch to its fork, which then picks the arm.

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat};

use crate::rewrite::{Rewriter, replace};
use crate::syntax::has_let;

/// Whether some arm tells `true` from `false` at this position of the scrutinee.
fn tests_boolean(patterns: &[&Pat]) -> bool {
    patterns
        .iter()
        .any(|pattern| matches!(pattern, Pat::Lit(literal) if matches!(literal.lit, syn::Lit::Bool(_))))
}

/// The patterns that `patterns` offer as alternatives.
fn cases<'a>(patterns: impl IntoIterator<Item = &'a Pat>) -> Vec<&'a Pat> {
    let open = |pattern: &'a Pat| match pattern {
        Pat::Guard(guarded) => cases([&*guarded.pat]),
        Pat::Or(or) => cases(&or.cases),
        _ => vec![pattern],
    };
    patterns.into_iter().flat_map(open).collect()
}

/// The part of a scrutinee that values decide, and a fork can.
pub enum Steerable {
    Nothing,
    Boolean,
    /// `partial_cmp` or `total_cmp`, perhaps unwrapped.
    Ordering,
    Tuple(Vec<Steerable>),
}

impl Steerable {
    pub fn is_something(&self) -> bool {
        match self {
            Self::Tuple(items) => items.iter().any(Self::is_something),
            other => !matches!(other, Self::Nothing),
        }
    }
}

impl Rewriter<'_> {
    /// Lets `fork` decide each boolean of a test, which may be a chain with `let`s.
    pub fn steer_test(&mut self, test: &mut Expr, fork: &Ident) {
        let has_let = has_let(test);
        match test {
            Expr::Binary(both) if has_let => {
                [&mut both.left, &mut both.right].into_iter().for_each(|part| self.steer_test(part, fork))
            }
            _ if self.is_decided(test) => {
                let (span, condition, name) = (test.span(), self.condition(test), self.fresh("condition"));
                replace(test, quote_spanned!(span=> match #condition { #name => #fork.decide(#name) }));
            }
            _ => self.expr(test),
        }
    }

    pub fn steerable<'p>(&self, scrutinee: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) -> Steerable {
        let patterns = cases(patterns);
        match scrutinee {
            _ if !self.analysis.is_active(scrutinee) => Steerable::Nothing,
            _ if tests_boolean(&patterns) => Steerable::Boolean,
            Expr::Tuple(tuple) => {
                let at = |k| {
                    patterns.iter().filter_map(move |pattern| match pattern {
                        Pat::Tuple(items) if items.elems.len() == tuple.elems.len() => items.elems.get(k),
                        _ => None,
                    })
                };
                Steerable::Tuple(
                    tuple
                        .elems
                        .iter()
                        .enumerate()
                        .map(|(k, item)| self.steerable(item, at(k).collect::<Vec<_>>()))
                        .collect(),
                )
            }
            Expr::MethodCall(call) if call.method == "partial_cmp" || call.method == "total_cmp" => {
                Steerable::Ordering
            }
            Expr::MethodCall(call)
                if call.method == "unwrap" || call.method == "expect" || call.method == "unwrap_or" =>
            {
                self.steerable(&call.receiver, [])
            }
            _ => Steerable::Nothing,
        }
    }

    pub fn steer_scrutinee(&mut self, scrutinee: &mut Expr, steerable: &Steerable, fork: &Ident) {
        match (steerable, &mut *scrutinee) {
            (Steerable::Boolean, _) => self.steer_test(scrutinee, fork),
            (Steerable::Tuple(parts), Expr::Tuple(tuple)) => {
                tuple
                    .elems
                    .iter_mut()
                    .zip(parts)
                    .for_each(|(item, part)| self.steer_scrutinee(item, part, fork));
            }
            (Steerable::Ordering, Expr::MethodCall(call)) if !call.method.to_string().ends_with("_cmp") => {
                self.steer_scrutinee(&mut call.receiver, steerable, fork);
            }
            (Steerable::Ordering, Expr::MethodCall(call)) => {
                let (is_total, span) = (call.method == "total_cmp", call.method.span());
                let (watch, order) = (self.fresh("watch"), self.fresh("order"));
                self.expr(scrutinee);
                let steered = quote_spanned!(span=> #fork.order(#watch, #order));
                let steered = if is_total { steered } else { quote!(#order.map(|#order| #steered)) };
                replace(
                    scrutinee,
                    quote!(match (__sj::Watch::<__SjM>::start(), #scrutinee) { (#watch, #order) => #steered }),
                );
            }
            _ => self.expr(scrutinee),
        }
    }
}
