//! Rewrites assignments, jumps and other side effects, so that those of a speculative arm do not change the result.
//!
//! ```text
//! if c { s = a; }   =>   .. { __sj::Place(&mut s).set(scope, a) } ..
//! ```
//!
//! `scope` is the body or arm that declared `s`. `set` merges the new value with the old if a fork has opened since. An
//! effect that cannot be merged is skipped in a speculative arm, or exits it.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Pat};

use crate::resolve::{Origin, VariableId};
use crate::rewrite::expr::method_of;
use crate::rewrite::lift::ArgumentActivity;
use crate::rewrite::{Body, Frame, Rewriter, replace};
use crate::syntax::{bindings, contains};

pub fn declare_scope(scope: Option<Ident>) -> TokenStream {
    scope.map(|scope| quote!(let #scope = __sj::Scope::<__SjM>::here();)).unwrap_or_default()
}

fn outside() -> TokenStream {
    quote!(__sj::Scope::<__SjM>::OUTSIDE)
}

/// The name of the variable that collects what the arms assign to `id`, which was declared without a value.
fn deferred(id: VariableId) -> Ident {
    format_ident!("__sj_deferred{id}", span = proc_macro2::Span::mixed_site())
}

impl Rewriter<'_> {
    /// How many frames were open at the declaration of the memory that `id` can write. 0 if that is outside the
    /// function.
    fn owner_depth(&self, id: VariableId) -> usize {
        let depth = |owner: VariableId| match &self.analysis.variables[owner] {
            variable if variable.holds_mut_ref => variable.borrows.is_empty().then_some(0),
            variable if variable.mutable || variable.origin == Origin::Deferred => {
                self.declared_in.get(&owner).copied()
            }
            _ => Some(0),
        };
        self.analysis.variables.reached_by(id).into_iter().filter_map(depth).min().unwrap_or(0)
    }

    /// The runtime `Scope` in which the `changed` variables were declared. `None` if that is the current one, so that
    /// no check is needed.
    pub fn scope_of(&mut self, changed: &[VariableId]) -> Option<TokenStream> {
        // A fork merges only the first value of a variable that it initializes.
        if changed.iter().any(|&id| self.is_freshly_initialized(id)) {
            self.prelude.extend(quote!(__sj::Scope::<__SjM>::OUTSIDE.note_unmerged();));
        }
        let is_region = |frame: &Frame| matches!(frame, Frame::Body(_) | Frame::Arm { .. });
        let depth = changed.iter().map(|&id| self.owner_depth(id)).min().unwrap_or(0);
        let Some(owner) = self.frames[..depth.min(self.frames.len())].iter().rposition(is_region) else {
            return Some(outside());
        };
        self.frames[owner + 1..].iter().any(is_region).then(|| {
            let name = self.fresh("scope");
            match &mut self.frames[owner] {
                Frame::Body(Body { scope, .. }) | Frame::Arm { scope } => {
                    scope.get_or_insert(name).to_token_stream()
                }
                _ => unreachable!("it was found to be a region"),
            }
        })
    }

    /// Statements that end the round of the innermost fork, among the frames from `from` on, for which the method
    /// `test` holds.
    fn leave_forks(&self, from: usize, test: &TokenStream) -> TokenStream {
        let leave = |frame: &Frame| match frame {
            Frame::Fork { fork, next } => Some(quote!(if #fork.#test() { break #next; })),
            _ => None,
        };
        self.frames[from..].iter().rev().filter_map(leave).collect()
    }

    fn body_index(&self) -> usize {
        self.frames
            .iter()
            .rposition(|frame| matches!(frame, Frame::Body(_)))
            .expect("all code lies in a body")
    }

    /// Statements that only the taken arm gets past. With `loses`, the fork records that a speculative arm's result is
    /// missing.
    pub fn exit_if_speculative(&self, loses: bool) -> TokenStream {
        let leave = self
            .leave_forks(self.body_index(), &if loses { quote!(gives_up) } else { quote!(is_speculative) });
        quote!(#leave __sj::Scope::<__SjM>::require_taken();)
    }

    pub fn require_taken(&mut self) {
        let leave = self.exit_if_speculative(true);
        self.prelude.extend(leave);
    }

    /// Guards `expr` with the condition `allowed`. Where that fails, `expr` is skipped if it `can_skip`, and otherwise
    /// the arm is exited.
    pub fn run_only_if(&mut self, allowed: TokenStream, expr: &mut Expr, can_skip: bool) {
        if can_skip {
            replace(expr, quote!(if (#allowed) { (#expr); }));
        } else {
            let leave = self.exit_if_speculative(true);
            replace(expr, quote!({ if !(#allowed) { #leave } (#expr) }));
        }
    }

    /// Guards an argument or a loop's operand that may mutably borrow an iterator from outside the arm, as advancing
    /// that is an effect.
    pub fn guard_iterator(&mut self, handed: &Expr) {
        let place = match handed {
            Expr::Reference(borrow)
                if borrow.mutability.is_some() && matches!(*borrow.expr, Expr::Path(_) | Expr::Field(_)) =>
            {
                &borrow.expr
            }
            _ if self.analysis.variables.of(handed).is_some_and(|variable| variable.holds_mut_ref) => handed,
            _ => return,
        };
        let changed = self.analysis.variables.changed_through(place);
        let is_typed = !changed.is_empty()
            && changed.iter().all(|&id| self.analysis.variables[id].origin != Origin::Untyped);
        if let Some(scope) = is_typed.then(|| self.scope_of(&changed)).flatten() {
            self.prelude.extend(
                quote!(if !__sj::Looped(&#place).allows(#scope) { __sj::Scope::<__SjM>::require_taken(); }),
            );
        }
    }

    /// The outermost fork around the current code that is not around the variable's declaration.
    fn fork_around(&self, id: VariableId) -> Option<&Ident> {
        let frames = self.frames.get(*self.declared_in.get(&id)?..)?;
        frames.iter().find_map(|frame| if let Frame::Fork { fork, .. } = frame { Some(fork) } else { None })
    }

    /// Whether this is, or borrows, a variable that got its first value in a fork that is still open.
    fn is_freshly_initialized(&self, id: VariableId) -> bool {
        self.initialized_in
            .get(&id)
            .is_some_and(|fork| self.fork_around(id) == Some(fork) && self.initialized.contains(&id))
            || self.analysis.variables[id].borrows.iter().any(|&owner| self.is_freshly_initialized(owner))
    }

    pub fn declare_deferred(&mut self, pattern: &mut Pat) -> TokenStream {
        struct MakeMutable;

        impl VisitMut for MakeMutable {
            fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
                binding.mutability = Some(Default::default());
            }
        }

        self.declare(pattern);
        let ids =
            bindings(pattern).into_iter().filter_map(|binding| self.analysis.variables.id(&binding.ident));
        let names: Vec<Ident> = ids.map(deferred).collect();
        MakeMutable.visit_pat_mut(pattern);
        quote!(#(let mut #names = __sj::Deferred::<__SjM>::default();)*)
    }

    pub fn assignment(&mut self, expr: &mut Expr) {
        let Expr::Assign(syn::ExprAssign { left, eq_token, right, .. }) = expr else { return };
        let (variables, span) = (&self.analysis.variables, eq_token.span);
        let is_inferred = variables.of(left).is_some_and(|variable| variable.is_inferred);
        let active = self.analysis.is_active(left);
        let first = variables
            .id_of(left)
            .filter(|&id| variables[id].origin == Origin::Deferred && !self.initialized.contains(&id));
        let scope = self.scope_of(&variables.changed_through(left));
        self.initialized.extend(first);
        self.initialized_in.extend(first.and_then(|id| Some((id, self.fork_around(id)?.clone()))));
        // A field may belong to a type with no twin, so a value for it is coerced.
        let callee = (active && contains(left, |part| matches!(part, Expr::Field(_))))
            .then(|| self.plain_callee(left));
        self.lifted_if(active, right);
        self.expr(left);
        let name = self.fresh("value");
        let value = callee.as_ref().map_or_else(
            || name.to_token_stream(),
            |callee| self.coercion(name.to_token_stream(), ArgumentActivity::Unknown, span, callee),
        );
        let store = match (scope, first) {
            (Some(_), Some(id)) => {
                let earlier = deferred(id);
                quote_spanned!(span=> { let mut #name = #name; #earlier.assign(__sj::Yield(&mut #name).leaves()); #left = #name; })
            }
            // Method lookup on the place needs its type, which `fits` takes from the value.
            (Some(scope), None) if is_inferred => quote_spanned! {span=> {
                __sj::Slot::of(&#left).fits(&#name);
                __sj::Place(&mut (#left)).set(#scope, #name)
            }},
            (Some(scope), None) => quote_spanned!(span=> __sj::Place(&mut (#left)).set(#scope, #value)),
            (None, _) if callee.is_some() => quote_spanned!(span=> #left = #value),
            (None, _) => return,
        };
        let rewritten = quote_spanned!(span=> match (#right,) { (#name,) => #store });
        replace(expr, rewritten);
    }

    pub fn compound_assignment(&mut self, expr: &mut Expr) {
        let Expr::Binary(syn::ExprBinary { left, op, right, .. }) = expr else { return };
        let variables = &self.analysis.variables;
        let on_numbers = self.analysis.is_active(left) && !variables.is_discrete(right);
        let method = method_of(op).filter(|_| on_numbers);
        let scope = self.scope_of(&variables.changed_through(left));
        self.expr(right);
        self.expr(left);
        let Some(method) = method else {
            return scope
                .into_iter()
                .for_each(|scope| self.run_only_if(quote!(#scope.may_change()), expr, true));
        };
        let (value, place) = (self.fresh("value"), self.fresh("place"));
        let mut update = quote_spanned!(op.span()=> __sj::op::<__SjM, _, _>(#place, #value).#method());
        if let Some(scope) = scope {
            let adds = matches!(op, syn::BinOp::AddAssign(_) | syn::BinOp::SubAssign(_));
            update = quote!(if __sj::Update::<#adds, _, _>(&*#place, &#value).allows(#scope) { #update });
        }
        let rewritten = quote!(match (#right, &mut (#left)) { (#value, #place) => #update });
        replace(expr, rewritten);
    }

    /// Rewrites `return`, `break`, `continue` and `?`. Only the taken arm jumps out of a fork.
    pub fn jump(&mut self, expr: &mut Expr) {
        let (body, gives_up) = (self.body_index(), quote!(gives_up));
        let label = match expr {
            Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. }) => {
                label.clone()
            }
            _ => None,
        };
        let is_target =
            |frame: &Frame| matches!(frame, Frame::Label { label: own, .. } if Some(own) == label.as_ref());
        let target = self.frames.iter().rposition(is_target).unwrap_or(body);
        let leave = self.leave_forks(target, &gives_up);
        let (Frame::Body(Body { lifts_value, .. }) | Frame::Label { lifts_value, .. }) = self.frames[target]
        else {
            unreachable!("only bodies and labels are targets")
        };
        match expr {
            Expr::Try(attempt) => {
                self.expr(&mut attempt.expr);
                if !leave.is_empty() {
                    let (outcome, inner) = (self.fresh("outcome"), &mut *attempt.expr);
                    replace(
                        inner,
                        quote!(match (#inner,) { (#outcome,) => { if __sj::failing(&#outcome) { #leave } #outcome } }),
                    );
                }
                return;
            }
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) if lifts_value && !leave.is_empty() => {
                self.lifted(value);
                let merged = self.merged_return(body, value, &leave);
                return replace(expr, merged);
            }
            Expr::Return(syn::ExprReturn { expr: Some(value), .. })
            | Expr::Break(syn::ExprBreak { expr: Some(value), .. }) => {
                self.lifted_if(lifts_value, value);
            }
            _ => {}
        }
        if !leave.is_empty() {
            *expr = Expr::Verbatim(quote!({ #leave #expr }));
        }
    }

    /// A `return` inside a fork. What a speculative arm returns is merged into the body's result.
    fn merged_return(&mut self, body: usize, value: &Expr, leave: &TokenStream) -> TokenStream {
        let (name, result) = (self.fresh("returns"), self.fresh("result"));
        let Frame::Body(Body { returns, label, .. }) = &mut self.frames[body] else {
            unreachable!("it is a body's index")
        };
        let returns = returns.get_or_insert(name);
        quote!({
            let mut #result = #value;
            // Method lookup on the value needs its type. An unreachable `return` supplies that.
            if false { return #result; }
            #returns.keep(__sj::Yield(&mut #result).leaves());
            #leave
            break #label #result
        })
    }
}
