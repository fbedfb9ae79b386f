//! Lets the arms that a function ends in each return the same vector.
//!
//! A fork cannot repeat an arm that moves a variable. So the modes that explore return a copy, and the others
//! leave the function at once.

use quote::{ToTokens, quote};
use syn::{Expr, ReturnType};

use crate::known;
use crate::rewrite::{Rewriter, replace};
use crate::syntax::{Function, as_ident, idents, tail_expr};

/// The variable in `y`, `Ok(y)` or `Some(y)`.
fn variable(result: &Expr) -> Option<&Expr> {
    match result {
        Expr::Call(call) => {
            as_ident(&call.func).filter(|name| *name == "Ok" || *name == "Some")?;
            variable(call.args.first()?)
        }
        _ => as_ident(result).is_some().then_some(result),
    }
}

fn is_vector_of_numbers(output: &ReturnType) -> bool {
    let mut names = idents(output).skip_while(|name| name == "Result" || name == "Option");
    names.next().is_some_and(|name| name == "Vec")
        && names.next().is_some_and(|name| known::FLOATS.has(&name) || known::COMPLEX.has(&name))
}

impl Rewriter<'_> {
    pub fn find_shared_results(&mut self, function: &Function) {
        // The expansion of a macro has no result of its own.
        if matches!(&function.output, ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::Infer(_))) {
            self.find_in(&function.body, false);
        }
        if !is_vector_of_numbers(&function.output) {
            self.shared_results.clear();
        }
    }

    fn find_in(&mut self, result: &Expr, in_arm: bool) {
        let in_block = |this: &mut Self, block: &syn::Block, in_arm| {
            if let Some(last) = tail_expr(block) {
                this.find_in(last, in_arm);
            }
        };
        self.last_branches
            .extend(matches!(result, Expr::If(_) | Expr::Match(_)).then_some(std::ptr::from_ref(result)));
        match result {
            Expr::Block(inner) if inner.label.is_none() => in_block(self, &inner.block, in_arm),
            Expr::If(branch) => {
                in_block(self, &branch.then_branch, true);
                branch.else_branch.iter().for_each(|(_, other)| self.find_in(other, true));
            }
            Expr::Match(branch) => branch.arms.iter().for_each(|arm| self.find_in(&arm.body, true)),
            _ if in_arm
                && variable(result).is_some_and(|name| self.analysis.variables.of(name).is_some()) =>
            {
                _ = self.shared_results.insert(result)
            }
            _ => {}
        }
    }

    pub fn shared_result(&mut self, result: &mut Expr) {
        let name = variable(result).to_token_stream();
        self.lifted(result);
        let copied = quote!({
            if !<__SjM as __sj::Mode>::EXPLORES {
                return #result;
            }
            let #name = ::core::clone::Clone::clone(&#name);
            #result
        });
        replace(result, copied);
    }
}
