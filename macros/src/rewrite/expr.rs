//! Dispatches each kind of expression to its rule, and has the rules for operators, casts, loops, closures and struct
//! literals.
//!
//! ```text
//! a * b   =>   __sj::op::<__SjM, _, _>(a, b).times()
//! a < b   =>   __sj::compare::<__SjM, _, _>(&a, &b).less()
//! ```

use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprBinary, ExprClosure, Ident, Pat, ReturnType, UnOp};

use super::control::moves::moved_or_cloned;
use super::pattern::split_owner;
use super::{FloatMapping, Frame, Rewriter, prepend, replace};
use crate::syntax::{CORE, as_block, as_ident, bindings, called_macro, is_assignment, is_comparison, root};

/// What one iteration takes from a speculative arm's budget. A `while` or `loop` costs more, as it may never end there.
const RANGE_LOOP_COST: usize = 1;
const OPEN_LOOP_COST: usize = 256;

/// The method of the runtime's `Op` for an operator.
pub fn method_of(op: &BinOp) -> Option<Ident> {
    let name = match op {
        BinOp::Add(_) => "plus",
        BinOp::Sub(_) => "minus",
        BinOp::Mul(_) => "times",
        BinOp::Div(_) => "over",
        BinOp::Rem(_) => "modulo",
        BinOp::AddAssign(_) => "plus_assign",
        BinOp::SubAssign(_) => "minus_assign",
        BinOp::MulAssign(_) => "times_assign",
        BinOp::DivAssign(_) => "over_assign",
        BinOp::RemAssign(_) => "modulo_assign",
        BinOp::BitAnd(_) => "and",
        BinOp::BitOr(_) => "or",
        BinOp::BitXor(_) => "xor",
        BinOp::Shl(_) => "left_shift",
        BinOp::Shr(_) => "right_shift",
        BinOp::BitAndAssign(_) => "and_assign",
        BinOp::BitOrAssign(_) => "or_assign",
        BinOp::BitXorAssign(_) => "xor_assign",
        BinOp::ShlAssign(_) => "left_shift_assign",
        BinOp::ShrAssign(_) => "right_shift_assign",
        BinOp::Eq(_) => "equal",
        BinOp::Ne(_) => "unequal",
        BinOp::Lt(_) => "less",
        BinOp::Le(_) => "at_most",
        BinOp::Gt(_) => "greater",
        BinOp::Ge(_) => "at_least",
        _ => return None,
    };
    Some(Ident::new(name, op.span()))
}

impl Rewriter<'_> {
    /// Rewrites an expression whose value is thrown away.
    pub(super) fn unused(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Call(call) if called_macro(call).is_some() => self.macro_call(expr, false, true),
            Expr::Macro(_) => self.macro_call(expr, false, true),
            Expr::Call(_) => self.call(expr, self.analysis.is_active(expr), true),
            Expr::MethodCall(_) => self.method_call(expr, false, true),
            Expr::If(_) | Expr::Match(_) => self.branch(expr, false),
            _ => self.expr(expr),
        }
    }

    pub(super) fn expr(&mut self, expr: &mut Expr) {
        let joined_at = self.analysis.is_joined(expr).then(|| expr.span());
        let gate = self.moved.remove(&std::ptr::from_ref(expr));
        self.by_kind(expr);
        if let Some(gate) = gate {
            replace(expr, moved_or_cloned(&gate, expr));
        }
        if let Some(span) = joined_at {
            self.joined(expr, span);
        }
    }

    /// Replaces a constant reference by one to a lifted copy. See `analyze/joins.rs`.
    fn joined(&mut self, expr: &mut Expr, span: proc_macro2::Span) {
        let temporary = self.temporary();
        replace(
            expr,
            quote_spanned!(span=> __sj::joined::<__SjM, _>(#expr).copied().hold(&mut #temporary).lend()),
        );
    }

    fn by_kind(&mut self, expr: &mut Expr) {
        let active = self.analysis.is_active(expr);
        match expr {
            Expr::If(_) | Expr::Match(_) => self.branch(expr, active),
            Expr::Block(block) => {
                let has_breaks = block.label.is_some();
                self.labeled(expr, active && has_breaks);
            }
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.instrumented_loop(expr, active),
            Expr::Array(_) | Expr::Repeat(_) if active => self.lifted(expr),
            Expr::Path(_) if as_ident(expr).is_some_and(|name| self.analysis.is_condition(name)) => {
                replace(expr, quote!(#expr.get()));
            }
            Expr::Path(_) if active && self.analysis.variables.is_function(expr) => self.function_value(expr),
            Expr::Path(_) if active && self.analysis.variables.may_be_function(expr) => {
                self.capitalized_value(expr)
            }
            Expr::Assign(_) => self.assignment(expr),
            Expr::Binary(binary) if is_assignment(&binary.op) => self.compound_assignment(expr),
            Expr::Binary(binary) => {
                if let Some(rewritten) = self.binary(binary, active) {
                    replace(expr, rewritten);
                }
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(minus), expr: operand, .. }) if active => {
                let negated = self.negated(operand, minus.span);
                replace(expr, negated);
            }
            // In a method that a macro writes, `Self` is the twin type.
            Expr::Cast(cast) if matches!(&*cast.ty, syn::Type::Path(ty) if ty.path.is_ident("Self")) => {
                let converted = self.cast_to_self(&mut cast.expr);
                replace(expr, converted);
            }
            Expr::Cast(cast)
                if self.analysis.is_active(&cast.expr)
                    && !self.analysis.variables.is_discrete(&cast.expr) =>
            {
                let ty = cast.ty.clone();
                let rewritten = self.cast(&mut cast.expr, |plain| quote!(#plain as #ty));
                replace(expr, rewritten);
            }
            Expr::Closure(closure) => self.closure(closure, active, FloatMapping::Active),
            Expr::Call(call) if called_macro(call).is_some() => self.macro_call(expr, active, false),
            Expr::Macro(_) => self.macro_call(expr, active, false),
            Expr::Call(_) => self.call(expr, active, false),
            Expr::MethodCall(_) => self.method_call(expr, false, false),
            Expr::Struct(_) if active => self.struct_literal(expr),
            Expr::Let(test) => {
                let active = self.analysis.is_active(&test.expr);
                self.expr(&mut test.expr);
                self.declare(&test.pat);
                self.pattern(&mut test.pat, active);
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Try(_) => {
                self.instrumented_jump(expr)
            }
            Expr::Unsafe(block) => self.unsafe_block(&mut block.block),
            Expr::Async(_) | Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(&mut RewriteChildren(self), expr),
        }
    }

    fn binary(&mut self, binary: &mut ExprBinary, active: bool) -> Option<proc_macro2::TokenStream> {
        let is_discrete = |operand| self.analysis.variables.is_discrete(operand);
        let on_integers = is_discrete(&binary.left) || is_discrete(&binary.right);
        let ExprBinary { left, op, right, .. } = binary;
        // A bound such as `T: Mul<f64>` has become one on the active number.
        let may_be_bound = active && !on_integers && method_of(op).is_some();
        let meets = |own: &Expr, other: &Expr| {
            may_be_bound
                && self.analysis.is_active(other)
                && !self.is_number(other)
                && !(is_comparison(op) && self.analysis.variables.of(root(own)).is_some())
        };
        let lifts = [
            self.context.converts_floats && meets(left, right),
            self.context.has_operators && meets(right, left),
        ];
        self.lifted_if(lifts[0], left);
        self.lifted_if(lifts[1], right);
        let method = method_of(op).filter(|_| active && !on_integers)?;
        Some(if is_comparison(op) {
            quote_spanned!(op.span()=> __sj::compare::<__SjM, _, _>(&(#left), &(#right)).#method())
        } else {
            quote_spanned!(op.span()=> __sj::op::<__SjM, _, _>(#left, #right).#method())
        })
    }

    fn negated(&mut self, operand: &mut Expr, span: proc_macro2::Span) -> proc_macro2::TokenStream {
        self.expr(operand);
        quote_spanned!(span=> __sj::negate::<__SjM, _>(#operand).negated())
    }

    fn cast_to_self(&mut self, value: &mut Expr) -> proc_macro2::TokenStream {
        let is_discrete = self.analysis.variables.is_discrete(value);
        self.expr(value);
        match is_discrete {
            true => quote_spanned!(value.span()=> Self::constant(#value as _)),
            false => quote_spanned!(value.span()=> <Self as #CORE::convert::From<_>>::from(#value)),
        }
    }

    /// Rewrites a cast of the active `value`. `convert` builds the same cast for a plain value.
    pub(super) fn cast(
        &mut self,
        value: &mut Expr,
        convert: impl FnOnce(&Ident) -> proc_macro2::TokenStream,
    ) -> proc_macro2::TokenStream {
        let (span, plain, source) = (value.span(), self.fresh("plain"), self.fresh("source"));
        self.expr(value);
        let converted = convert(&plain);
        quote_spanned! {span=>
            match __sj::cast::<__SjM, _>(#value).keep().own().raise() { (#plain, #source) => #source.finish_cast(#converted) }
        }
    }

    /// Rewrites a loop or a block. `lifts_value` tells whether its value is lifted.
    pub(super) fn labeled(&mut self, expr: &mut Expr, lifts_value: bool) {
        let (label, block, cost, pattern) = match expr {
            Expr::Block(block) => (&block.label, &mut block.block, None, None),
            Expr::Loop(repeat) => (&repeat.label, &mut repeat.body, Some(OPEN_LOOP_COST), None),
            Expr::While(repeat) => {
                self.expr(&mut repeat.cond);
                (&repeat.label, &mut repeat.body, Some(OPEN_LOOP_COST), None)
            }
            Expr::ForLoop(each) => {
                let active = self.analysis.is_active(&each.expr);
                self.guard_iterator(&each.expr);
                self.expr(&mut each.expr);
                (&each.label, &mut each.body, Some(RANGE_LOOP_COST), Some((&mut *each.pat, active)))
            }
            _ => unreachable!("only loops and blocks have labels"),
        };
        let Some(label) = label else { return self.block(block, lifts_value) };
        let frame = Frame::Label { label: label.name.clone(), is_loop: cost.is_some(), lifts_value };
        self.within(frame, |this| {
            let lifts =
                pattern.map(|(pattern, active)| (this.declare(pattern), this.pattern(pattern, active)).0);
            this.block(block, lifts_value && cost.is_none());
            let cost = cost.into_iter();
            prepend(block, quote!(#(__sj::Scope::<__SjM>::spend(#cost);)* #lifts));
        });
    }

    /// Rewrites a closure. `floats` tells how to map the floats in its parameter types.
    pub(super) fn closure(&mut self, closure: &mut ExprClosure, active: bool, floats: FloatMapping) {
        let is_active =
            |input: &Pat| bindings(input).iter().any(|binding| self.analysis.is_active_name(&binding.ident));
        let is_ignored = |input: &Pat| matches!(input, Pat::Type(typed) if bindings(&typed.pat).is_empty());
        let inputs: Vec<bool> =
            closure.inputs.iter().map(|input| is_active(input) || (active && is_ignored(input))).collect();
        let entry = self.may_be_unsafe(&closure.body).then(|| quote!(__sj::Scope::<__SjM>::require_taken();));
        self.function_body(closure.inputs.iter(), as_block(&mut closure.body), active);
        prepend(as_block(&mut closure.body), entry.unwrap_or_default());
        for (input, active) in closure.inputs.iter_mut().zip(inputs) {
            if let (Pat::Type(typed), true) = (&mut *input, active) {
                *typed.ty = self.types().floats(floats).twin(&typed.ty);
            }
            self.pattern(input, active);
        }
        if let (ReturnType::Type(_, ty), true) = (&mut closure.output, active) {
            **ty = self.types().twin(ty);
        }
    }

    pub(super) fn struct_literal(&mut self, expr: &mut Expr) {
        let Expr::Struct(literal) = expr else { return };
        let mut callee = self.plain_callee(&literal.path);
        let varying =
            literal.fields.iter().filter(|field| self.analysis.is_surely_active(&field.expr)).count();
        if varying > 1 && !self.is_foreign(&literal.path) && split_owner(&literal.path).is_none() {
            callee.lookup = Some(self.lookups.of(&literal.path));
        }
        for syn::FieldValue { attrs, expr: value, .. } in &mut literal.fields {
            if attrs.is_empty() {
                self.coerce(value, &callee);
            } else {
                self.self_contained(value, |this, value| this.coerce(value, &callee));
            }
        }
        literal.rest.iter_mut().for_each(|rest| self.lifted(rest));
        let (fields, dots, rest) = (&literal.fields, literal.dot2_token, &literal.rest);
        let braces = quote!({ #fields #dots #rest });
        let rewritten = self.constructed(&literal.path, braces).unwrap_or_else(|| literal.to_token_stream());
        replace(expr, rewritten);
    }
}

/// Rewrites the expressions directly within another.
struct RewriteChildren<'a, 'b>(&'a mut Rewriter<'b>);

impl VisitMut for RewriteChildren<'_, '_> {
    fn visit_expr_mut(&mut self, child: &mut Expr) {
        self.0.expr(child);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.0.expr(&mut repeat.expr);
    }

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
}
