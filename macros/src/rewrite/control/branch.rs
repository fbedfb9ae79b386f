//! Rewrites `if` and `match`. A branch on active values becomes a fork: a loop that can run each arm in turn.
//!
//! ```text
//! if a < b { p } else { q }   =>   let c = /* a < b as a Condition */;
//!                                  let mut fork = Fork::new(..);
//!                                  loop {
//!                                      let mut r = if fork.decide(c) { p } else { q };
//!                                      if fork.settle(/* the numbers in r */) { break r; }
//!                                      fork.advance();
//!                                  }
//! ```
//!
//! The arm that the values take runs last. With dual numbers it is the only round, and the loop compiles away.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprIf, ExprMatch, Ident, Pat};

use super::effects::declare_scope;
use super::purity::is_speculatable;
use crate::rewrite::{Frame, Rewriter, prepend, replace};
use crate::syntax::{as_block, diverges, has_let, is_inferred, outcomes, tail_expr};

impl Rewriter<'_> {
    /// Rewrites an `if` or a `match`. `lift` tells whether the arms' values are lifted.
    pub fn branch(&mut self, expr: &mut Expr, lift: bool) {
        if !self.is_fork(expr) {
            return match expr {
                Expr::If(branch) => self.if_arms(branch, lift, None),
                Expr::Match(branch) => self.match_arms(branch, lift, None),
                _ => {}
            };
        }
        let (span, speculatable) = (expr.span(), is_speculatable(expr));
        let (fork, result) = (self.fresh("fork"), self.fresh("result"));
        let (rounds, next) = (self.fresh_label("rounds"), self.fresh_label("next"));
        let (gates, probes) = self.gates(expr);
        // Method lookup on the result needs its type. An unreachable `return` supplies that from the signature.
        let is_open = self.tail_branches.contains(&std::ptr::from_ref(expr))
            && outcomes(expr).into_iter().any(is_inferred);
        let settle_type = is_open.then(|| quote!(if false { return #result; }));
        let hoisted = match expr {
            Expr::If(branch) if !has_let(&branch.cond) => Some(self.hoist(&mut branch.cond, &fork)),
            _ => None,
        };
        self.within(Frame::Fork { fork: fork.clone(), next: next.clone() }, |this| match expr {
            Expr::If(branch) => this.if_arms(branch, lift, Some(&fork)),
            Expr::Match(branch) => this.match_arms(branch, lift, Some(&fork)),
            _ => {}
        });
        let rewritten = quote_spanned! {span=> {
            #hoisted
            #(let #gates = #probes;)*
            let mut #fork = __sj::Fork::<__SjM>::new(true #(&& #gates.is_open())*, #speculatable);
            #rounds: loop {
                #next: {
                    let mut #result = #expr;
                    #settle_type
                    if #fork.settle(__sj::Yield(&mut #result).leaves()) { break #rounds #result; }
                }
                #(#gates.pass();)*
                #fork.advance();
            }
        }};
        replace(expr, rewritten);
    }

    /// Whether the branch depends on active values, and its arms and conditions can run more than once.
    fn is_fork(&self, expr: &Expr) -> bool {
        let has_effect = |test: &Expr| self.has_effect(test) || self.may_be_unsafe(test);
        let is_borrowed = |block: &Block| matches!(tail_expr(block), Some(Expr::Reference(_)));
        !diverges(expr)
            && !self.ends_a_loan(expr)
            && match expr {
                Expr::If(branch) => {
                    self.is_active_test(&branch.cond)
                        && !(has_let(&branch.cond) && has_effect(&branch.cond))
                        && !is_borrowed(&branch.then_branch)
                }
                Expr::Match(branch) => {
                    let guards = || branch.arms.iter().filter_map(|arm| guard(&arm.pat));
                    let active_parts =
                        self.active_parts(&branch.expr, branch.arms.iter().map(|arm| &arm.pat));
                    (active_parts.is_any() || guards().any(|guard| self.is_active_test(guard)))
                        && !has_effect(&branch.expr)
                        && !guards().any(has_effect)
                }
                _ => false,
            }
    }

    /// Moves the condition `test` out of the fork's loop, and returns the `let` that computes it.
    fn hoist(&mut self, test: &mut Expr, fork: &Ident) -> TokenStream {
        let (span, condition, name) = (test.span(), self.condition(test), self.fresh("condition"));
        replace(test, quote_spanned!(span=> #fork.decide(#name)));
        quote!(let #name = #condition;)
    }

    fn if_arms(&mut self, branch: &mut ExprIf, lift: bool, fork: Option<&Ident>) {
        let mut initialized = HashSet::new();
        let entry = self.unsafe_entry(&branch.then_branch);
        self.arm(fork, entry, &mut initialized, |this| {
            match fork {
                Some(fork) => this.fork_test(&mut branch.cond, fork),
                None => this.expr(&mut branch.cond),
            }
            this.block(&mut branch.then_branch, lift);
            &mut branch.then_branch
        });
        if let Some((_, other)) = &mut branch.else_branch {
            let entry = self.unsafe_entry(as_block(other));
            self.arm(fork, entry, &mut initialized, |this| {
                this.block(as_block(other), lift);
                as_block(other)
            });
        }
        self.initialized.extend(initialized);
    }

    fn match_arms(&mut self, branch: &mut ExprMatch, lift: bool, fork: Option<&Ident>) {
        let active = self.analysis.is_active(&branch.expr);
        match fork {
            Some(fork) => {
                let active_parts = self.active_parts(&branch.expr, branch.arms.iter().map(|arm| &arm.pat));
                self.fork_scrutinee(&mut branch.expr, &active_parts, fork);
            }
            None => self.expr(&mut branch.expr),
        }
        let mut initialized = HashSet::new();
        for arm in &mut branch.arms {
            let entry = self.unsafe_entry(as_block(&mut arm.body));
            self.arm(fork, entry, &mut initialized, |this| {
                let lifts = this.declare(&arm.pat);
                match (&mut arm.pat, fork) {
                    (Pat::Guard(guarded), Some(fork)) => this.fork_test(&mut guarded.guard, fork),
                    (Pat::Guard(guarded), None) => this.expr(&mut guarded.guard),
                    _ => {}
                }
                this.pattern(&mut arm.pat, active);
                let block = as_block(&mut arm.body);
                this.block(block, lift);
                prepend(block, lifts);
                block
            });
        }
        self.initialized.extend(initialized);
    }

    /// Rewrites one arm. In a fork, the arm starts with the statements `entry`. The variables that it initializes go to
    /// `initialized`, as they are still uninitialized in the other arms.
    fn arm<'b>(
        &mut self,
        fork: Option<&Ident>,
        entry: TokenStream,
        initialized: &mut HashSet<usize>,
        rewrite: impl FnOnce(&mut Self) -> &'b mut Block,
    ) {
        let before = self.initialized.clone();
        if fork.is_some() {
            let mut block = None;
            let frame = self.within(Frame::Arm { scope: None }, |this| block = Some(rewrite(this)));
            if let (Frame::Arm { scope }, Some(block)) = (frame, block) {
                prepend(block, declare_scope(scope));
                prepend(block, entry);
            }
        } else {
            rewrite(self);
        }
        initialized.extend(std::mem::replace(&mut self.initialized, before));
    }
}

fn guard(pattern: &Pat) -> Option<&Expr> {
    match pattern {
        Pat::Guard(guarded) => Some(&guarded.guard),
        _ => None,
    }
}
