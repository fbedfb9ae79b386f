//! Moves a statement's `#[cfg]` onto a block around it, the one place where later passes look for it.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Stmt};

use crate::syntax::{block_expr, take};

/// The statement's other attributes are dropped. They are for lints, which the plain function answers for.
pub fn isolate(stmt: &mut Stmt) {
    if let Stmt::Expr(expr, semicolon) = stmt {
        isolate_in(expr, *semicolon);
    }
}

/// The same for an item of an array, which has no `semicolon`.
pub fn isolate_in(expr: &mut Expr, semicolon: Option<syn::Token![;]>) {
    let mut first = First(Vec::new(), false);
    first.visit_expr_mut(expr);
    first.0.retain(|attribute| attribute.path().is_ident("cfg"));
    if !first.0.is_empty() {
        *expr = block_expr(vec![Stmt::Expr(take(expr), semicolon)]);
        if let Expr::Block(block) = expr {
            block.attrs = first.0;
        }
    }
}

/// Takes the attributes that an expression starts with, and tells whether it has.
struct First(Vec<Attribute>, bool);

impl VisitMut for First {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            _ if self.1 => {}
            Expr::Assign(syn::ExprAssign { left, .. })
            | Expr::Binary(syn::ExprBinary { left, .. })
            | Expr::Cast(syn::ExprCast { expr: left, .. }) => self.visit_expr_mut(left),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        if !std::mem::replace(&mut self.1, true) {
            self.0 = std::mem::take(attributes);
        }
    }
}
