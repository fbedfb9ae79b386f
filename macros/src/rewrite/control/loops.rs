//! Instruments loops and recursion that end on a test of active values, so that a strict plan can check their
//! convergence.
//!
//! ```text
//! while r > tol { .. }
//!     =>   match Mode::enter_loop() { e => { while r > tol { .. }; Mode::leave_loop(Some(e)); } }
//! ```

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Ident, Lifetime};

use crate::rewrite::{Rewriter, replace};
use crate::syntax::{Function, as_ident, children, contains, is_comparison, last_name};

impl Rewriter<'_> {
    /// Rewrites a loop. `lifts_value` tells whether its value is lifted.
    pub fn instrumented_loop(&mut self, expr: &mut Expr, lifts_value: bool) {
        let entry = self.fresh("entry");
        let has_exits = self.find_exits(expr, false, &mut Vec::new(), &entry);
        let is_tested = matches!(expr, Expr::While(repeat) if self.may_test_values(&repeat.cond));
        self.labeled(expr, lifts_value);
        let leave = is_tested.then(|| leave(&entry)).map(|leave| quote!(; #leave));
        if has_exits || is_tested {
            replace(expr, quote!(match <__SjM as __sj::Mode>::enter_loop() { #entry => { #expr #leave } }));
        }
    }

    /// Rewrites a `break`, `continue`, `return` or `?`.
    pub fn instrumented_jump(&mut self, expr: &mut Expr) {
        let entry = self.loop_exits.remove(&std::ptr::from_ref(expr));
        self.jump(expr);
        if let Some(leave) = entry.as_ref().map(leave) {
            *expr = Expr::Verbatim(quote!({ #leave #expr }));
        }
    }

    /// Whether `condition` may depend on active values. A flag or a call may, and only a comparison of constants surely
    /// does not.
    fn may_test_values(&self, condition: &Expr) -> bool {
        self.analysis.is_active(condition)
            || !matches!(condition, Expr::Binary(binary) if is_comparison(&binary.op))
    }

    /// Records the conditional jumps in `expr` that leave the loop, and returns whether there are any. `labels` holds
    /// the loop's label and those inside it. An inner loop later overwrites the entries for its own exits.
    fn find_exits<'e>(
        &mut self,
        expr: &'e Expr,
        is_tested: bool,
        labels: &mut Vec<&'e Lifetime>,
        entry: &Ident,
    ) -> bool {
        let is_among = |label: &Option<Lifetime>, labels: &[&Lifetime]| {
            labels.iter().any(|&own| Some(own) == label.as_ref())
        };
        let (mut is_tested, mut is_exit, outer) = (is_tested, false, labels.len());
        match expr {
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => return false,
            Expr::Loop(syn::ExprLoop { label, .. })
            | Expr::While(syn::ExprWhile { label, .. })
            | Expr::ForLoop(syn::ExprForLoop { label, .. })
            | Expr::Block(syn::ExprBlock { label, .. }) => {
                labels.extend(label.iter().map(|label| &label.name))
            }
            Expr::If(branch) => is_tested |= self.may_test_values(&branch.cond),
            Expr::Match(_) => is_tested = true,
            Expr::Return(_) => is_exit = is_tested,
            Expr::Break(jump) => {
                is_exit = is_tested && !is_among(&jump.label, labels.get(1..).unwrap_or_default())
            }
            Expr::Continue(jump) => is_exit = is_tested && !is_among(&jump.label, labels),
            _ => {}
        }
        if is_exit {
            self.loop_exits.insert(expr, entry.clone());
        }
        let found = children(expr)
            .into_iter()
            .fold(is_exit, |any, child| any | self.find_exits(child, is_tested, labels, entry));
        labels.truncate(outer);
        found
    }
}

/// Instruments the closure of the iterator method `method`, if its result can end the iteration.
pub fn instrument_search(method: &Ident, closure: &mut Expr) {
    let ends_on = match method.to_string().as_str() {
        "find" | "position" => true,
        "take_while" | "skip_while" => false,
        _ => return,
    };
    if let Expr::Closure(syn::ExprClosure { body, .. }) = closure {
        **body = Expr::Verbatim(quote!({ __sj::Search(#body).watched::<__SjM>(#ends_on) }));
    }
}

/// The statement that instruments a recursive function. Each return from it counts as the end of a loop.
pub fn instrument_recursion(function: &Function) -> Option<TokenStream> {
    let calls_itself = contains(&function.body, |part| match part {
        Expr::Call(call) => matches!(&*call.func, Expr::Path(path) if function.name == last_name(&path.path)),
        Expr::MethodCall(call) => {
            call.method == function.name && as_ident(&call.receiver).is_some_and(|name| name == "self")
        }
        _ => false,
    });
    calls_itself.then(|| quote!(let __sj_recursion = __sj::Recursive::<__SjM>::default();))
}

fn leave(entry: &Ident) -> TokenStream {
    quote!(<__SjM as __sj::Mode>::leave_loop(::core::option::Option::Some(#entry));)
}
