//! Pass 4: reports operations that cannot be differentiated, where the syntax alone shows it.
//!
//! Examples are `to_bits`, `as_ptr` and `transmute` on an active value. Everything else is left to rustc's type
//! checker.

mod holomorphic;
mod text;

use syn::visit::{self, Visit};
use syn::{Expr, Type};

use crate::analyze::Analysis;
use crate::errors::Errors;
use crate::known;
use crate::syntax::{Function, last_name};

pub fn check(function: &Function, analysis: &Analysis, holomorphic: bool, errors: &mut Errors) {
    Checker { analysis, errors }.visit_expr(&function.body);
    text::check(function, analysis, errors);
    if holomorphic {
        holomorphic::check(&function.body, analysis, errors);
    }
}

struct Checker<'a> {
    analysis: &'a Analysis,
    errors: &'a mut Errors,
}

const STATE_THE_SLOPES: &str =
    "move this into a function of its own and state its derivative with `#[differentiable(slope(x) = ..)]`";

impl Checker<'_> {
    fn raw_memory(&mut self, tokens: impl quote::ToTokens) {
        self.errors
            .at(tokens, format!("differentiated values cannot be read as raw memory; {STATE_THE_SLOPES}"));
    }
}

impl Visit<'_> for Checker<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        let analysis = self.analysis;
        match expr {
            Expr::MethodCall(call) if analysis.is_active(&call.receiver) => {
                let name = &call.method;
                if known::BITS.has(name) && analysis.is_surely_active(&call.receiver) {
                    let remedy = "call it on `sparse_jacobian::freeze(..)` to drop the derivative on purpose";
                    self.errors
                        .at(name, format!("`{name}` has no derivative; {remedy}, or {STATE_THE_SLOPES}"));
                } else if name == "as_ptr" || name == "as_mut_ptr" {
                    self.raw_memory(name);
                } else if name.to_string().starts_with("par_") || name == "into_par_iter" {
                    self.errors.at(
                        name,
                        "this parallel method has no serial form that a twin could use; use a serial iterator here",
                    );
                }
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
        visit::visit_expr(self, expr);
    }
}
