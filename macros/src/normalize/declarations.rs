//! Initializes a mutable variable that is declared without a value and assigned in several places.
//!
//! ```text
//! let mut s: f64;   =>   let mut s: f64 = Default::default();
//! ```
//!
//! An assignment in a fork's arm merges the new value with the old one, so there must be an old one. The user's code
//! cannot read it, as rustc has checked that the plain function assigns first.

use syn::{Block, Expr, Ident, Local, Pat, Stmt, parse_quote};

use crate::known;
use crate::syntax::{as_ident, block_diverges, block_expr, contains, diverges, for_each_expr, idents};

pub fn initialize(block: &mut Block) {
    for index in 0..block.stmts.len() {
        let Stmt::Local(Local { pat, init: None, .. }) = &block.stmts[index] else { continue };
        let (pattern, is_number) = match pat {
            Pat::Type(typed) => (
                &*typed.pat,
                idents(&typed.ty).all(|word| known::FLOATS.has(word))
                    && matches!(*typed.ty, syn::Type::Path(_)),
            ),
            pattern => (pattern, false),
        };
        let Pat::Ident(syn::PatIdent { ident: name, mutability: Some(_), .. }) = pattern else { continue };
        if (is_number || is_assigned_anew(name, &block_expr(block.stmts[index + 1..].to_vec())))
            && let Stmt::Local(local) = &mut block.stmts[index]
            && let Stmt::Local(Local { init, .. }) =
                parse_quote!(let _ = ::core::default::Default::default();)
        {
            local.init = init;
        }
    }
}

fn assignments(name: &Ident, code: &Expr) -> Vec<*const Expr> {
    let mut found = Vec::new();
    for_each_expr(code, |part| {
        found.extend(
            matches!(part, Expr::Assign(assign) if as_ident(&assign.left) == Some(name))
                .then_some(std::ptr::from_ref(part)),
        );
    });
    found
}

/// Whether `code` assigns to the variable again after a first assignment that may not have run.
fn is_assigned_anew(name: &Ident, code: &Expr) -> bool {
    let all = assignments(name, code);
    let lacks = |arm: &Expr| !diverges(arm) && assignments(name, arm).is_empty();
    all.len() > 1
        && contains(code, |part| {
            let may_skip = match part {
                Expr::ForLoop(_) | Expr::While(_) => true,
                Expr::If(branch) => {
                    branch.else_branch.as_ref().is_none_or(|(_, other)| lacks(other))
                        || !block_diverges(&branch.then_branch)
                            && lacks(&block_expr(branch.then_branch.stmts.clone()))
                }
                Expr::Match(branch) => branch.arms.iter().any(|arm| lacks(&arm.body)),
                _ => false,
            };
            let own = if may_skip { assignments(name, part) } else { Vec::new() };
            own.first() == all.first() && own.len() < all.len()
        })
}
