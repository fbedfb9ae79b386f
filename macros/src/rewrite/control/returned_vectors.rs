//! Lets several arms at the end of a function return the same vector, as in `if c { y[0] = a; y } else { y }`.
//!
//! A fork cannot run a second round after an arm has moved `y`. So the modes that run every arm take a clone, and the
//! other modes return at once, with no copy.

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
    pub fn find_tail_exprs(&mut self, function: &Function) {
        // The expansion of a marked macro has the result type `_`, and its tail is not the function's result.
        if matches!(&function.output, ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::Infer(_))) {
            self.find_in(&function.body, false);
        }
        if !is_vector_of_numbers(&function.output) {
            self.returned_vectors.clear();
        }
    }

    fn find_in(&mut self, result: &Expr, in_arm: bool) {
        let in_block = |this: &mut Self, block: &syn::Block, in_arm| {
            if let Some(last) = tail_expr(block) {
                this.find_in(last, in_arm);
            }
        };
        self.tail_branches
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
                _ = self.returned_vectors.insert(result)
            }
            _ => {}
        }
    }

    pub fn returned_vector(&mut self, result: &mut Expr) {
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
