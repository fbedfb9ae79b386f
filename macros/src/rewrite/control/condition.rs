//! Rewrites active booleans into the runtime's `Condition`, which records the comparison that a `bool` came from.
//!
//! ```text
//! a < b   =>   __sj::Watch::<__SjM>::start().claim(/* the rewritten a < b */)
//! ```
//!
//! `claim` asserts that the `bool` is exactly the latest comparison, so that a tape can turn the branch into a select.
//! `finish` is for any other `bool`. `!`, `&&`, `||` and the bitwise operators combine conditions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, ExprBinary, Ident, ReturnType, Stmt, UnOp};

use super::effects::declare_scope;
use super::purity::is_speculatable;
use crate::known;
use crate::rewrite::{Frame, Rewriter, replace};
use crate::syntax::{
    CORE, Function, as_block, as_ident, block_diverges, contains, diverges, first_tail_index, is_bitwise,
    is_boolean_expr, is_comparison, is_logical, is_place, macro_name, outcomes,
};

/// Whether `expr` may jump. An `unsafe` block counts, as it exits a speculative arm.
fn jumps(expr: &Expr) -> bool {
    contains(expr, |part| {
        matches!(part, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Try(_) | Expr::Unsafe(_))
    })
}

/// Whether this is a `return`, or a macro that may hide one.
fn may_return(expr: &Expr) -> bool {
    matches!(expr, Expr::Return(_)) || macro_name(expr).is_some_and(|name| !known::STANDARD_MACROS.has(name))
}

/// The expressions that a block, or the arms of a branch, end in. `None` if a value may also come by a jump.
fn results(expr: &Expr) -> Option<Vec<*const Expr>> {
    let of_block = |block: &Block| match block.stmts.last()? {
        _ if block_diverges(block) => Some(Vec::new()),
        _ if first_tail_index(block) + 1 < block.stmts.len() => None,
        Stmt::Expr(last, None) if macro_name(last).is_none() => Some(vec![std::ptr::from_ref(last)]),
        _ => None,
    };
    match expr {
        _ if diverges(expr) => matches!(expr, Expr::Block(_)).then(Vec::new),
        Expr::Block(block) if block.label.is_none() => of_block(&block.block),
        Expr::If(branch) => {
            Some([of_block(&branch.then_branch)?, results(&branch.else_branch.as_ref()?.1)?].concat())
        }
        Expr::Match(branch) => {
            Some(branch.arms.iter().map(|arm| results(&arm.body)).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

impl Rewriter<'_> {
    /// Whether the boolean `test` may depend on active values.
    pub fn is_active_test(&self, test: &Expr) -> bool {
        let is_discrete = |operand| self.analysis.variables.is_discrete(operand);
        match test {
            Expr::Let(_) | Expr::Verbatim(_) => false,
            Expr::Binary(both) if is_logical(&both.op) => {
                self.is_active_test(&both.left) || self.is_active_test(&both.right)
            }
            Expr::Binary(pair) if self.combines_booleans(pair) => {
                self.is_active_test(&pair.left) || self.is_active_test(&pair.right)
            }
            Expr::Binary(pair)
                if is_comparison(&pair.op) && (is_discrete(&pair.left) || is_discrete(&pair.right)) =>
            {
                false
            }
            _ => self.analysis.is_active(test),
        }
    }

    /// Whether `pair` combines two booleans without short-circuiting, as `&` and `==` do.
    fn combines_booleans(&self, pair: &ExprBinary) -> bool {
        let is_literal =
            |value: &Expr| matches!(value, Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(_), .. }));
        let is_boolean = |operand: &Expr| match operand {
            Expr::If(_) | Expr::Match(_) => {
                outcomes(operand).into_iter().any(|value| is_literal(value) || is_boolean_expr(value))
            }
            _ => is_boolean_expr(operand) || self.is_condition(operand),
        };
        is_bitwise(&pair.op)
            || matches!(pair.op, BinOp::Eq(_) | BinOp::Ne(_))
                && (is_boolean(&pair.left) || is_boolean(&pair.right))
    }

    fn is_condition(&self, expr: &Expr) -> bool {
        as_ident(expr).is_some_and(|name| self.analysis.is_condition(name))
    }

    /// Whether `test` is one active comparison, or a variable that holds a `Condition`.
    fn is_single_test(&self, test: &Expr) -> bool {
        match test {
            Expr::Binary(pair) => is_comparison(&pair.op) && self.is_active_test(test),
            _ => self.is_condition(test),
        }
    }

    /// The name of the function or method that `test` calls. `None` for a closure, as the runtime matches this name
    /// with the twin's.
    fn callee(&self, test: &Expr) -> Option<Ident> {
        match test {
            Expr::MethodCall(call) => Some(call.method.clone()),
            Expr::Call(syn::ExprCall { func, .. }) if let Expr::Path(path) = &**func => {
                let name = &path.path.segments.last()?.ident;
                self.analysis.variables.of(func).is_none().then(|| name.clone())
            }
            _ => None,
        }
    }

    /// For a function that returns a `bool`: the guard that reports to a tape whether the result is exactly the latest
    /// comparison.
    pub fn predicate_result(&mut self, function: &mut Function) -> Option<TokenStream> {
        matches!(&function.output, ReturnType::Type(_, ty) if ty.to_token_stream().to_string() == "bool")
            .then_some(())?;
        // The standard library calls comparison methods once for each item of a collection, so their result is not the
        // caller's.
        let is_plain = !["eq", "ne", "lt", "le", "gt", "ge"].iter().any(|name| function.name == name)
            && !contains(&function.body, may_return)
            && first_tail_index(as_block(&mut function.body)) + 1 >= as_block(&mut function.body).stmts.len();
        if let Some(Stmt::Expr(last, None)) = as_block(&mut function.body).stmts.last() {
            self.predicate_result = (is_plain && self.is_active_test(last)).then_some(last);
        }
        let name = function.name.to_string();
        let name = if self.predicate_result.is_some() { quote!(Some(#name)) } else { quote!(None) };
        let temporary = self.fresh("answer");
        Some(quote!(let #temporary = __sj::Answer::<__SjM>::of(::core::option::Option::#name);))
    }

    /// The boolean `test` as a `Condition`.
    pub fn condition(&mut self, test: &mut Expr) -> TokenStream {
        let span = test.span();
        match test {
            Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr: inner, .. }) => {
                let inner = self.condition(inner);
                quote!((!#inner))
            }
            // The right operand may run speculatively, so it must neither jump nor be unsafe.
            Expr::Binary(both)
                if is_logical(&both.op) && !jumps(&both.right) && !self.may_be_unsafe(&both.right) =>
            {
                let (goes_on, speculatable) =
                    (matches!(both.op, BinOp::And(_)), is_speculatable(&both.right));
                let has_effect = self.has_effect(&both.right);
                let (first, mut rest, chain) =
                    (self.condition(&mut both.left), TokenStream::new(), self.fresh("chain"));
                let Frame::Arm { scope } =
                    self.within(Frame::Arm { scope: None }, |this| rest = this.condition(&mut both.right))
                else {
                    unreachable!("it was pushed as an arm")
                };
                let scope = declare_scope(scope);
                quote_spanned! {both.op.span()=> (match #first.chain(#goes_on, #speculatable, #has_effect) {
                    #CORE::result::Result::Ok(#chain) => { #scope #chain.finish(#rest) }
                    #CORE::result::Result::Err(#chain) => #chain,
                })}
            }
            Expr::Binary(pair) if self.combines_booleans(pair) => {
                let [left, right] = [&mut pair.left, &mut pair.right].map(|operand| self.operand(operand));
                match pair.op {
                    BinOp::Eq(_) => quote!((!(#left ^ #right))),
                    BinOp::Ne(_) => quote!((#left ^ #right)),
                    op => quote!((#left #op #right)),
                }
            }
            Expr::If(_) | Expr::Match(_) | Expr::Block(_) if let Some(results) = results(test) => {
                self.condition_tails.extend(results);
                match test {
                    Expr::Block(inner) => self.block(&mut inner.block, false),
                    _ => self.branch(test, false),
                }
                quote_spanned!(span=> __sj::Watch::<__SjM>::start().yielded(#test))
            }
            _ => {
                let (is_single_test, callee) = (self.is_single_test(test), self.callee(test));
                self.expr(test);
                match callee {
                    Some(name) => {
                        if let (Expr::MethodCall(call), true) = (&mut *test, name == "contains") {
                            let range = &mut *call.receiver;
                            replace(range, quote!(__sj::Within(&(#range))));
                        }
                        let text = name.to_string();
                        quote_spanned!(name.span()=> __sj::Watch::<__SjM>::start().claim_call(#test, #text))
                    }
                    None if is_single_test => {
                        quote_spanned!(span=> __sj::Watch::<__SjM>::start().claim(#test))
                    }
                    None => quote_spanned!(span=> __sj::Watch::<__SjM>::start().finish(#test)),
                }
            }
        }
    }

    /// Like [`Self::condition`], for an operand of `&`, `==` and the like. A place may hold a `&bool`, which `true &
    /// ..` dereferences.
    fn operand(&mut self, operand: &mut Expr) -> TokenStream {
        if is_place(operand) && !self.is_condition(operand) {
            self.expr(operand);
            return quote_spanned!(operand.span()=> __sj::Watch::<__SjM>::start().finish(true & (#operand)));
        }
        self.condition(operand)
    }
}
