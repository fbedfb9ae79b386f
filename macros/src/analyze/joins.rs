//! Finds the constants that may be references and must have the same type as an active value.
//!
//! In `if c { &x[..] } else { table }`, `table` must become a slice of active numbers. That takes a lifted copy of what
//! it points to, which is too costly to make for every constant reference.

use std::collections::HashSet;

use syn::Expr;
use syn::visit::{self, Visit};

use super::Analysis;
use crate::syntax::{is_inferred, outcomes};

pub fn joined(body: &Expr, analysis: &Analysis) -> HashSet<*const Expr> {
    let mut joins = Joins { analysis, found: HashSet::new() };
    joins.visit_expr(body);
    joins.found
}

struct Joins<'a> {
    analysis: &'a Analysis,
    found: HashSet<*const Expr>,
}

impl Joins<'_> {
    /// Records the constants among `sides`, which must all have one type, if any side is active.
    fn meet<'e>(&mut self, sides: impl IntoIterator<Item = &'e Expr>) {
        let sides: Vec<&Expr> = sides.into_iter().flat_map(outcomes).collect();
        if !sides.iter().any(|side| self.analysis.is_active(side)) {
            return;
        }
        let items = |side: &&'e Expr| if let Expr::Tuple(tuple) = side { Some(&tuple.elems) } else { None };
        let tuples: Vec<_> = sides.iter().filter_map(items).collect();
        for index in 0..tuples.first().map_or(0, |first| first.len()) {
            self.meet(tuples.iter().filter_map(|tuple| tuple.get(index)).collect::<Vec<_>>());
        }
        for side in sides {
            let may_refer =
                matches!(side, Expr::Path(_) | Expr::Reference(_) | Expr::Field(_) | Expr::MethodCall(_));
            let is_settled = self.analysis.is_active(side) || self.analysis.variables.is_discrete(side);
            if may_refer && !is_settled && !is_inferred(side) {
                self.found.insert(side);
            }
        }
    }
}

/// `v` for `v.iter()`, and otherwise `items` itself.
fn source(items: &Expr) -> &Expr {
    match items {
        Expr::MethodCall(call) if call.method == "iter" => &call.receiver,
        _ => items,
    }
}

impl Visit<'_> for Joins<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::If(_) | Expr::Match(_) => self.meet([expr]),
            Expr::Array(array) => self.meet(&array.elems),
            Expr::Assign(assign)
                if self.analysis.is_active(&assign.left) && matches!(*assign.left, Expr::Path(_)) =>
            {
                self.meet([&*assign.left, &*assign.right]);
            }
            Expr::MethodCall(call) if call.method == "unwrap_or" || call.method == "chain" => {
                self.meet(std::iter::once(&*call.receiver).chain(&call.args).map(source));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
