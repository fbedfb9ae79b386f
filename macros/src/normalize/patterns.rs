//! Lowers the patterns that cannot match values of twin types, and destructuring assignments.
//!
//! ```text
//! match a { 0.0 => b, .. }   =>   match a { m if m.clone() == 0.0 => b, .. }
//! (a, b) = e                 =>   { let (t, u) = e; a = t; b = u; }
//! ```

use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{
    Arm, BinOp, Expr, ExprAssign, FnArg, Ident, Lit, Local, Pat, RangeLimits, Stmt, Token, parse_quote,
    parse_quote_spanned,
};

use super::Normalizer;
use crate::known;
use crate::syntax::{block_expr, contains, idents, is_boolean_expr, is_capitalized, is_inferred};

impl Normalizer<'_> {
    /// Moves a pattern that names a type from the signature to the body, where its twin can be looked up.
    pub(super) fn unpack(&mut self, input: &mut FnArg) -> Option<Stmt> {
        let FnArg::Typed(typed) = input else { return None };
        if matches!(*typed.pat, Pat::Ident(_)) || !idents(&typed.pat).any(|name| is_capitalized(&name)) {
            return None;
        }
        let name = self.fresh("parameter");
        Some(local(std::mem::replace(&mut *typed.pat, parse_quote!(#name)), parse_quote!(#name)))
    }

    /// `(a, b) = e` becomes `{ let (t, u) = e; a = t; b = u; }`.
    pub(super) fn destructure(&mut self, assign: &ExprAssign) -> Expr {
        let mut stmts = Vec::new();
        let pattern = self.pattern_for(&assign.left, &mut stmts);
        stmts.insert(0, local(pattern, (*assign.right).clone()));
        block_expr(stmts)
    }

    fn pattern_for(&mut self, target: &Expr, assignments: &mut Vec<Stmt>) -> Pat {
        let mut each = |item| self.pattern_for(item, assignments);
        match target {
            Expr::Tuple(tuple) => {
                let items = tuple.elems.iter().map(each);
                parse_quote!((#(#items,)*))
            }
            Expr::Array(array) => {
                let items = array.elems.iter().map(each);
                parse_quote!([#(#items),*])
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => each(expr),
            Expr::Infer(_) => parse_quote!(_),
            Expr::Range(range) if range.start.is_none() && range.end.is_none() => parse_quote!(..),
            place => {
                let part = self.fresh("part");
                let assign = ExprAssign { left: place.clone().into(), ..parse_quote!(_ = #part) };
                assignments.push(Stmt::Expr(Expr::Assign(assign), Some(Default::default())));
                parse_quote!(#part)
            }
        }
    }

    /// Turns the float literals in an arm's pattern into a guard, as an active number can be compared but not matched.
    pub(super) fn guard_float_pattern(&mut self, arm: &mut Arm) {
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some((*guarded.guard).clone())),
            pattern => (pattern, None),
        };
        let mut floats = FloatPatterns { normalizer: self, tests: Vec::new() };
        let mut pattern = pattern.clone();
        floats.visit_pat_mut(&mut pattern);
        if !floats.tests.is_empty()
            && let Some(guard) = floats.tests.into_iter().chain(guard).reduce(both)
        {
            arm.pat = Pat::Guard(syn::PatGuard {
                attrs: Vec::new(),
                pat: pattern.into(),
                if_token: Default::default(),
                guard: guard.into(),
            });
        }
    }
}

/// Replaces each float pattern by a variable, and collects the comparisons that it stood for.
struct FloatPatterns<'a, 'b> {
    normalizer: &'a mut Normalizer<'b>,
    tests: Vec<Expr>,
}

impl VisitMut for FloatPatterns<'_, '_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let (name, tested) = match &*pattern {
            Pat::Ident(syn::PatIdent { ident, subpat: Some((_, inner)), .. }) => (ident.clone(), &**inner),
            whole => (self.normalizer.fresh("matched"), whole),
        };
        if let Some(test) = float_test(tested, &name) {
            self.tests.push(test);
            *pattern = parse_quote!(#name);
        } else if !matches!(pattern, Pat::Or(_)) {
            syn::visit_mut::visit_pat_mut(self, pattern);
        }
    }
}

/// Splits `let (a, b) = (x > 0.0, ..)` into one `let` for each name, as only a whole variable can hold a `Condition`. A
/// tuple with a `None` is split too, as that cannot be lifted before its type is known.
pub(super) fn split_tests(stmt: &Stmt) -> Option<Vec<Stmt>> {
    let Stmt::Local(local @ syn::Local { pat: Pat::Tuple(names), init: Some(init), .. }) = stmt else {
        return None;
    };
    let Expr::Tuple(values) = &*init.expr else { return None };
    let shadows = idents(names).any(|name| idents(values).any(|used| used == name));
    let splits = values.elems.iter().any(|value| is_boolean_expr(value) || is_inferred(value))
        && names.elems.len() == values.elems.len()
        && names.elems.iter().all(|name| matches!(name, Pat::Ident(_)))
        && !shadows;
    let part = |(name, value): (&Pat, &Expr)| {
        let init = syn::LocalInit { expr: value.clone().into(), ..init.clone() };
        Stmt::Local(syn::Local { pat: name.clone(), init: Some(init), ..local.clone() })
    };
    splits.then(|| names.elems.iter().zip(&values.elems).map(part).collect())
}

/// The comparison that tests `name` against `pattern`, if that consists of float literals.
fn float_test(pattern: &Pat, name: &Ident) -> Option<Expr> {
    let is_float =
        |bound: &Expr| contains(bound, |e| matches!(e, Expr::Lit(syn::ExprLit { lit: Lit::Float(_), .. })));
    let span = pattern.span();
    let compare = |op, bound: &Expr| binary(parse_quote_spanned!(span=> #name.clone()), op, bound.clone());
    match pattern {
        Pat::Lit(literal) if matches!(literal.lit, Lit::Float(_)) => {
            Some(compare(BinOp::Eq(Token![==](span)), &Expr::Lit(literal.clone())))
        }
        Pat::Range(range) if range.start.iter().chain(&range.end).any(|bound| is_float(bound)) => {
            let below = match range.limits {
                RangeLimits::Closed(_) => BinOp::Le(Token![<=](span)),
                RangeLimits::HalfOpen(_) => BinOp::Lt(Token![<](span)),
            };
            let low = range.start.iter().map(|start| compare(BinOp::Ge(Token![>=](span)), start));
            low.chain(range.end.iter().map(|end| compare(below, end))).reduce(both)
        }
        Pat::Or(cases) => {
            let tests = cases.cases.iter().map(|case| float_test(case, name)).collect::<Option<Vec<_>>>()?;
            tests.into_iter().reduce(|left, right| binary(left, BinOp::Or(Default::default()), right))
        }
        Pat::Paren(inner) => float_test(&inner.pat, name),
        Pat::Path(constant)
            if constant.path.segments.iter().any(|segment| known::FLOATS.has(&segment.ident)) =>
        {
            Some(compare(BinOp::Eq(Token![==](span)), &Expr::Path(constant.clone())))
        }
        _ => None,
    }
}

fn binary(left: Expr, op: BinOp, right: Expr) -> Expr {
    Expr::Binary(syn::ExprBinary { attrs: Vec::new(), left: left.into(), op, right: right.into() })
}

fn both(left: Expr, right: Expr) -> Expr {
    binary(left, BinOp::And(Default::default()), right)
}

fn local(pat: Pat, value: Expr) -> Stmt {
    let mut stmt = parse_quote!(let _ = (););
    if let Stmt::Local(Local { pat: own, init: Some(init), .. }) = &mut stmt {
        (*own, *init.expr) = (pat, value);
    }
    stmt
}
