//! Moves the `#[cfg]` of an expression statement onto a block, the only place where later passes look for it.
//!
//! ```text
//! #[cfg(a)] y[0] += x;   =>   #[cfg(a)] { y[0] += x; };
//! ```

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Stmt};

use crate::syntax::{block_expr, take};

/// Drops the statement's other attributes. They control lints, which matter only for the plain function.
pub fn isolate(stmt: &mut Stmt) {
    if let Stmt::Expr(expr, semicolon) = stmt {
        isolate_in(expr, *semicolon);
    }
}

/// Like [`isolate`], for an expression. An element of an array has no `semicolon`.
pub fn isolate_in(expr: &mut Expr, semicolon: Option<syn::Token![;]>) {
    let mut first = LeadingAttributes(Vec::new(), false);
    first.visit_expr_mut(expr);
    first.0.retain(|attribute| attribute.path().is_ident("cfg"));
    if !first.0.is_empty() {
        *expr = block_expr(vec![Stmt::Expr(take(expr), semicolon)]);
        if let Expr::Block(block) = expr {
            block.attrs = first.0;
        }
    }
}

/// Takes the attributes at the start of an expression. The flag is set once they are taken.
struct LeadingAttributes(Vec<Attribute>, bool);

impl VisitMut for LeadingAttributes {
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
