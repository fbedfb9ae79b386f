//! Finds what no twin can do, where the syntax alone shows it.

mod text;

use syn::visit::{self, Visit};
use syn::{Expr, Member, Type};

use crate::analyze::{Analysis, is_discrete_type};
use crate::errors::Errors;
use crate::known;
use crate::normalize::Function;
use crate::syntax::{is_comparison, last_name};

pub fn check(function: &Function, analysis: &Analysis, holomorphic: bool, errors: &mut Errors) {
    Checker { analysis, holomorphic, errors }.visit_expr(&function.body);
    text::check(function, analysis, errors);
}

struct Checker<'a> {
    analysis: &'a Analysis,
    /// Whether the expression at hand must be holomorphic. What is only compared need not be.
    holomorphic: bool,
    errors: &'a mut Errors,
}

const STATE_THE_SLOPES: &str =
    "move this into a function of its own and state its derivative with `#[differentiable(slope(x) = ..)]`";

impl Checker<'_> {
    fn not_holomorphic(&mut self, name: &syn::Ident) {
        let remedy = "remove `holomorphic` to get the real Jacobian over real and imaginary parts";
        self.errors.at(name, format!("`{name}` of a differentiated value is not holomorphic; {remedy}"));
    }

    fn raw_memory(&mut self, tokens: impl quote::ToTokens) {
        self.errors
            .at(tokens, format!("differentiated values cannot be read as raw memory; {STATE_THE_SLOPES}"));
    }
}

/// Whether the numbers in `expr` are read for a decision, and reach no result.
fn only_decides(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(binary) => is_comparison(&binary.op),
        Expr::MethodCall(call) => known::FLAT.has(&call.method) || call.method == "contains",
        Expr::Cast(cast) => is_discrete_type(&cast.ty),
        _ => false,
    }
}

impl Visit<'_> for Checker<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        let (analysis, holomorphic) = (self.analysis, self.holomorphic);
        match expr {
            // What the arms do with their bindings is left to the check in each evaluation.
            Expr::Match(branch) if holomorphic => {
                self.holomorphic = false;
                self.visit_expr(&branch.expr);
                self.holomorphic = true;
                return branch.arms.iter().for_each(|arm| self.visit_arm(arm));
            }
            Expr::MethodCall(call) if analysis.is_active(&call.receiver) => {
                let name = &call.method;
                if known::BITS.has(name) && analysis.is_sure(&call.receiver) {
                    let remedy = "call it on `sparse_jacobian::freeze(..)` to drop the derivative on purpose";
                    self.errors
                        .at(name, format!("`{name}` has no derivative; {remedy}, or {STATE_THE_SLOPES}"));
                } else if name == "as_ptr" || name == "as_mut_ptr" {
                    self.raw_memory(name);
                } else if name.to_string().starts_with("par_") || name == "into_par_iter" {
                    self.errors.at(
                        name,
                        "differentiated values cannot move to other threads; use a serial iterator here",
                    );
                } else if holomorphic && known::NOT_HOLOMORPHIC.has(name) && analysis.is_sure(&call.receiver)
                {
                    self.not_holomorphic(name);
                }
            }
            Expr::Field(syn::ExprField { base, member: Member::Named(name), .. })
                if holomorphic && known::NOT_HOLOMORPHIC.has(name) && analysis.is_sure(base) =>
            {
                self.not_holomorphic(name);
            }
            Expr::Cast(cast) if matches!(*cast.ty, Type::Ptr(_)) && analysis.is_active(&cast.expr) => {
                self.raw_memory(cast.as_token)
            }
            Expr::Call(call) if analysis.is_active(expr) => {
                if matches!(&*call.func, Expr::Path(callee) if last_name(&callee.path).starts_with("transmute"))
                {
                    self.raw_memory(&call.func);
                }
            }
            Expr::Async(block) if analysis.is_active(expr) => {
                self.errors.at(
                    block.async_token,
                    "differentiated values cannot enter an `async` block; compute them outside it",
                );
            }
            _ => {}
        }
        self.holomorphic &= !only_decides(expr);
        visit::visit_expr(self, expr);
        self.holomorphic = holomorphic;
    }
}
