//! Routes the conditions, guards and scrutinee of a branch through its fork, which then chooses the arm for each round.
//!
//! ```text
//! match (a < b, n) { .. }   =>   match (fork.decide(/* a < b */), n) { .. }
//! ```

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat};

use crate::rewrite::{Rewriter, replace};
use crate::syntax::has_let;

/// Whether one of `patterns` is `true` or `false`.
fn tests_boolean(patterns: &[&Pat]) -> bool {
    patterns
        .iter()
        .any(|pattern| matches!(pattern, Pat::Lit(literal) if matches!(literal.lit, syn::Lit::Bool(_))))
}

/// The alternatives of `patterns`, without guards.
fn cases<'a>(patterns: impl IntoIterator<Item = &'a Pat>) -> Vec<&'a Pat> {
    let open = |pattern: &'a Pat| match pattern {
        Pat::Guard(guarded) => cases([&*guarded.pat]),
        Pat::Or(or) => cases(&or.cases),
        _ => vec![pattern],
    };
    patterns.into_iter().flat_map(open).collect()
}

/// The parts of a scrutinee that are active, and that a fork can choose the value of.
pub enum ActiveParts {
    Nothing,
    Boolean,
    /// `partial_cmp` or `total_cmp`, perhaps unwrapped.
    Ordering,
    Tuple(Vec<ActiveParts>),
}

impl ActiveParts {
    pub fn is_any(&self) -> bool {
        match self {
            Self::Tuple(items) => items.iter().any(Self::is_any),
            other => !matches!(other, Self::Nothing),
        }
    }
}

impl Rewriter<'_> {
    /// Wraps each active boolean of `test` in `fork.decide`. The test may be a chain with `let`s.
    pub fn fork_test(&mut self, test: &mut Expr, fork: &Ident) {
        let has_let = has_let(test);
        match test {
            Expr::Binary(both) if has_let => {
                [&mut both.left, &mut both.right].into_iter().for_each(|part| self.fork_test(part, fork))
            }
            _ if self.is_active_test(test) => {
                let (span, condition, name) = (test.span(), self.condition(test), self.fresh("condition"));
                replace(test, quote_spanned!(span=> match #condition { #name => #fork.decide(#name) }));
            }
            _ => self.expr(test),
        }
    }

    pub fn active_parts<'p>(
        &self,
        scrutinee: &Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> ActiveParts {
        let patterns = cases(patterns);
        match scrutinee {
            _ if !self.analysis.is_active(scrutinee) => ActiveParts::Nothing,
            _ if tests_boolean(&patterns) => ActiveParts::Boolean,
            Expr::Tuple(tuple) => {
                let at = |k| {
                    patterns.iter().filter_map(move |pattern| match pattern {
                        Pat::Tuple(items) if items.elems.len() == tuple.elems.len() => items.elems.get(k),
                        _ => None,
                    })
                };
                ActiveParts::Tuple(
                    tuple
                        .elems
                        .iter()
                        .enumerate()
                        .map(|(k, item)| self.active_parts(item, at(k).collect::<Vec<_>>()))
                        .collect(),
                )
            }
            Expr::MethodCall(call) if call.method == "partial_cmp" || call.method == "total_cmp" => {
                ActiveParts::Ordering
            }
            Expr::MethodCall(call)
                if call.method == "unwrap" || call.method == "expect" || call.method == "unwrap_or" =>
            {
                self.active_parts(&call.receiver, [])
            }
            _ => ActiveParts::Nothing,
        }
    }

    pub fn fork_scrutinee(&mut self, scrutinee: &mut Expr, active_parts: &ActiveParts, fork: &Ident) {
        match (active_parts, &mut *scrutinee) {
            (ActiveParts::Boolean, _) => self.fork_test(scrutinee, fork),
            (ActiveParts::Tuple(parts), Expr::Tuple(tuple)) => {
                tuple
                    .elems
                    .iter_mut()
                    .zip(parts)
                    .for_each(|(item, part)| self.fork_scrutinee(item, part, fork));
            }
            (ActiveParts::Ordering, Expr::MethodCall(call)) if !call.method.to_string().ends_with("_cmp") => {
                self.fork_scrutinee(&mut call.receiver, active_parts, fork);
            }
            (ActiveParts::Ordering, Expr::MethodCall(call)) => {
                let (is_total, span) = (call.method == "total_cmp", call.method.span());
                let (watch, order) = (self.fresh("watch"), self.fresh("order"));
                self.expr(scrutinee);
                let chosen = quote_spanned!(span=> #fork.order(#watch, #order));
                let chosen = if is_total { chosen } else { quote!(#order.map(|#order| #chosen)) };
                replace(
                    scrutinee,
                    quote!(match (__sj::Watch::<__SjM>::start(), #scrutinee) { (#watch, #order) => #chosen }),
                );
            }
            _ => self.expr(scrutinee),
        }
    }
}
