//! Rewrites a body into fewer forms with the same meaning, so that later passes have fewer cases.
//!
//! Afterwards there are no parentheses, every loop and jump has a label, every arm and closure body
//! is a block, macros are calls where they can be, and early exits are arms where they can be.

mod exits;
mod macros;

use proc_macro2::Span;
use quote::{format_ident, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Block, Expr, FnArg, Ident, Label, Lifetime, Lit, Pat, Path, ReturnType, Signature, Stmt, Type,
    parse_quote, parse_quote_spanned,
};

use crate::known;
use crate::syntax::{as_block, as_ident, block_expr, contains, idents, is_capitalized, is_test, take};

pub struct Function {
    pub name: Ident,
    /// The receiver is the pattern `self`.
    pub parameters: Vec<(Pat, Type)>,
    pub output: ReturnType,
    pub body: Box<Expr>,
}

pub fn normalize(signature: &Signature, body: &Block, self_type: Option<&Path>) -> Function {
    let mut normalizer = Normalizer { self_type, loops: Vec::new(), numbers: Vec::new(), names: 0 };
    let mut signature = signature.clone();
    normalizer.visit_signature_mut(&mut signature);
    let mut stmts: Vec<Stmt> =
        signature.inputs.iter_mut().filter_map(|input| normalizer.unpack(input)).collect();
    stmts.extend(body.stmts.iter().cloned());
    let mut body = block_expr(stmts);
    normalizer.visit_expr_mut(&mut body);
    exits::sink(as_block(&mut body), None);
    let parameter = |input| match input {
        FnArg::Typed(typed) => (*typed.pat, *typed.ty),
        FnArg::Receiver(receiver) => {
            let (mutability, name) = (receiver.mutability, Ident::from(receiver.self_token));
            let pattern =
                syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident: name, subpat: None };
            (Pat::Ident(pattern), receiver_type(&receiver))
        }
    };
    Function {
        name: signature.ident,
        parameters: signature.inputs.into_iter().map(parameter).collect(),
        output: signature.output,
        body: body.into(),
    }
}

pub fn receiver_type(receiver: &syn::Receiver) -> Type {
    match &receiver.kind {
        syn::ReceiverKind::Reference(and, lifetime, mutability) => {
            parse_quote!(#and #lifetime #mutability Self)
        }
        syn::ReceiverKind::Typed(_, ty) => (**ty).clone(),
        _ => parse_quote!(Self),
    }
}

/// Spells out `Self`, so that it can be mapped like any other name. `Self::Output` and the like stay.
pub struct SpellSelf<'a>(pub &'a Path);

impl VisitMut for SpellSelf<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        if ty.path.segments.len() == 1 || ty.path.segments[0].ident != "Self" {
            visit_mut::visit_type_path_mut(self, ty);
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        visit_mut::visit_path_mut(self, path);
        if path.segments.first().is_some_and(|first| first.ident == "Self") {
            let rest: Vec<_> = path.segments.iter().skip(1).cloned().collect();
            *path = self.0.clone();
            path.segments.extend(rest);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

struct Normalizer<'a> {
    self_type: Option<&'a Path>,
    loops: Vec<Lifetime>,
    /// The names that have been bound to what is likely no function.
    numbers: Vec<Ident>,
    names: usize,
}

impl Normalizer<'_> {
    fn fresh(&mut self, what: &str) -> Ident {
        self.names += 1;
        format_ident!("__sj_{what}{}", self.names, span = Span::mixed_site())
    }

    /// Moves a pattern that names a type from the signature to the body, where its twin can be looked up.
    fn unpack(&mut self, input: &mut FnArg) -> Option<Stmt> {
        let FnArg::Typed(typed) = input else { return None };
        if matches!(*typed.pat, Pat::Ident(_)) || !idents(&typed.pat).any(|name| is_capitalized(&name)) {
            return None;
        }
        let name = self.fresh("parameter");
        let pattern = std::mem::replace(&mut *typed.pat, parse_quote!(#name));
        Some(parse_quote!(let #pattern = #name;))
    }

    fn in_loop(&mut self, label: &mut Option<Label>, body: &mut Block) {
        let name = Lifetime { apostrophe: Span::mixed_site(), ident: self.fresh("loop") };
        let name = label.get_or_insert(Label { name, colon_token: Default::default() }).name.clone();
        self.loops.push(name.clone());
        self.visit_block_mut(body);
        self.loops.pop();
        exits::sink(body, Some(&name));
    }

    /// `map(f64::exp)` becomes `map(|a| f64::exp(a))`, so that the call can find a twin.
    fn expand_function_values(&mut self, call: &mut syn::ExprMethodCall) {
        let arity = match &call.method {
            method if known::ITEM_CLOSURES.has(method) => 1,
            method if known::PAIR_CLOSURES.has(method) => 2,
            _ => return,
        };
        let takes = 1 + usize::from(
            known::ACCUMULATORS.has(&call.method) && call.method != "reduce" || call.method == "map_or",
        );
        if call.args.len() == takes
            && let Some(function @ Expr::Path(_)) = call.args.last_mut()
            && !as_ident(function).is_some_and(|name| self.numbers.contains(name))
        {
            let arguments: Vec<_> = (0..arity).map(|_| self.fresh("argument")).collect();
            *function = parse_quote_spanned!(function.span()=> |#(#arguments),*| #function(#(#arguments),*));
        }
    }

    /// `(a, b) = e` becomes `let (t, u) = e; a = t; b = u`.
    fn destructure(&mut self, target: &Expr, assignments: &mut Vec<Stmt>) -> Pat {
        let mut each = |items: &syn::punctuated::Punctuated<Expr, _>| -> Vec<Pat> {
            items.iter().map(|item| self.destructure(item, assignments)).collect()
        };
        match target {
            Expr::Tuple(tuple) => {
                let items = each(&tuple.elems);
                parse_quote!((#(#items,)*))
            }
            Expr::Array(array) => {
                let items = each(&array.elems);
                parse_quote!([#(#items),*])
            }
            Expr::Infer(_) => parse_quote!(_),
            Expr::Range(range) if range.start.is_none() && range.end.is_none() => parse_quote!(..),
            place => {
                let part = self.fresh("part");
                assignments.push(parse_quote!(#place = #part;));
                parse_quote!(#part)
            }
        }
    }

    /// A pattern of float literals becomes a guard, which an active number can be tested by.
    fn guard_float_pattern(&mut self, arm: &mut Arm) {
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
            pattern => (pattern, None),
        };
        let (name, pattern) = match pattern {
            Pat::Ident(syn::PatIdent { ident, subpat: Some((_, inner)), .. }) => (ident.clone(), &**inner),
            pattern => (self.fresh("matched"), pattern),
        };
        let Some(test) = float_test(pattern, &name) else { return };
        let guard = guard.map_or_else(|| test.clone(), |guard| parse_quote!((#test) && (#guard)));
        arm.pat = Pat::Guard(syn::PatGuard {
            attrs: Vec::new(),
            pat: parse_quote!(#name),
            if_token: Default::default(),
            guard: guard.into(),
        });
    }
}

/// `let (a, b) = (x > 0.0, ..)` becomes a `let` for each, as a branch can follow only a whole variable.
fn split_tests(stmt: &Stmt) -> Option<Vec<Stmt>> {
    let Stmt::Local(local @ syn::Local { pat: Pat::Tuple(names), init: Some(init), .. }) = stmt else {
        return None;
    };
    let Expr::Tuple(values) = &*init.expr else { return None };
    let shadows = idents(names).any(|name| idents(values).any(|used| used == name));
    let splits = values.elems.iter().any(is_test)
        && names.elems.len() == values.elems.len()
        && names.elems.iter().all(|name| matches!(name, Pat::Ident(_)))
        && !shadows;
    let part = |(name, value): (&Pat, &Expr)| {
        let init = syn::LocalInit { expr: value.clone().into(), ..init.clone() };
        Stmt::Local(syn::Local { pat: name.clone(), init: Some(init), ..local.clone() })
    };
    splits.then(|| names.elems.iter().zip(&values.elems).map(part).collect())
}

fn float_test(pattern: &Pat, name: &Ident) -> Option<Expr> {
    let is_float =
        |bound: &Expr| contains(bound, |e| matches!(e, Expr::Lit(syn::ExprLit { lit: Lit::Float(_), .. })));
    let span = pattern.span();
    let value = quote_spanned!(span=> #name.clone());
    match pattern {
        Pat::Lit(literal) if matches!(literal.lit, Lit::Float(_)) => {
            Some(parse_quote_spanned!(span=> #value == #literal))
        }
        Pat::Range(range) if range.start.iter().chain(&range.end).any(|bound| is_float(bound)) => {
            let low = range.start.iter().map(|start| quote_spanned!(span=> #value >= #start));
            let high = range.end.iter().map(|end| match range.limits {
                syn::RangeLimits::Closed(_) => quote_spanned!(span=> #value <= #end),
                syn::RangeLimits::HalfOpen(_) => quote_spanned!(span=> #value < #end),
            });
            let tests = low.chain(high);
            Some(parse_quote!(#(#tests)&&*))
        }
        Pat::Or(cases) => {
            let tests = cases.cases.iter().map(|case| float_test(case, name)).collect::<Option<Vec<_>>>()?;
            Some(parse_quote!(#((#tests))||*))
        }
        Pat::Paren(inner) => float_test(&inner.pat, name),
        _ => None,
    }
}

impl VisitMut for Normalizer<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        let split = |stmt| split_tests(&stmt).unwrap_or_else(|| vec![stmt]);
        block.stmts = std::mem::take(&mut block.stmts).into_iter().flat_map(split).collect();
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        macros::open_statement(stmt);
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.numbers.push(binding.ident.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_pat_type_mut(&mut self, typed: &mut syn::PatType) {
        let before = self.numbers.len();
        visit_mut::visit_pat_type_mut(self, typed);
        if !idents(&typed.ty)
            .next()
            .is_some_and(|word| known::FLOATS.has(&word) || known::DISCRETE_TYPES.has(&word))
        {
            self.numbers.truncate(before);
        }
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        visit_mut::visit_local_mut(self, local);
        let is_function =
            |value: &Expr| matches!(value, Expr::Closure(_) | Expr::Path(_) | Expr::If(_) | Expr::Match(_));
        if let (Pat::Ident(name), Some(init)) = (&local.pat, &local.init)
            && is_function(&init.expr)
        {
            self.numbers.retain(|number| *number != name.ident);
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        self.self_type.inspect(|path| SpellSelf(path).visit_type_mut(ty));
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        self.self_type.inspect(|spelled| SpellSelf(spelled).visit_path_mut(path));
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.guard_float_pattern(arm);
        as_block(&mut arm.body);
        visit_mut::visit_arm_mut(self, arm);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
        {
            *expr = take(inner);
        }
        macros::open(expr);
        match expr {
            Expr::ForLoop(each) => {
                self.visit_pat_mut(&mut each.pat);
                self.visit_expr_mut(&mut each.expr);
                return self.in_loop(&mut each.label, &mut each.body);
            }
            Expr::While(repeat) => {
                self.visit_expr_mut(&mut repeat.cond);
                return self.in_loop(&mut repeat.label, &mut repeat.body);
            }
            Expr::Loop(repeat) => return self.in_loop(&mut repeat.label, &mut repeat.body),
            Expr::Closure(closure) => {
                as_block(&mut closure.body);
                let outer = std::mem::take(&mut self.loops);
                visit_mut::visit_expr_closure_mut(self, closure);
                self.loops = outer;
                return exits::sink(as_block(&mut closure.body), None);
            }
            Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. }) => {
                *label = label.take().or_else(|| self.loops.last().cloned());
            }
            Expr::If(syn::ExprIf { else_branch: Some((_, other)), .. }) => _ = as_block(other),
            Expr::MethodCall(call) => self.expand_function_values(call),
            Expr::Assign(assign)
                if matches!(*assign.left, Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_)) =>
            {
                let mut assignments = Vec::new();
                let (pattern, value) = (self.destructure(&assign.left, &mut assignments), &assign.right);
                *expr = parse_quote!({ let #pattern = #value; #(#assignments)* });
            }
            Expr::Struct(literal) => {
                literal.fields.iter_mut().for_each(|field| field.colon_token = Some(Default::default()))
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
