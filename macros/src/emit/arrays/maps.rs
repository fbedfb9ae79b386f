//! Replaces the function in each `array.map(..)` by its twin, which the runtime traces into a kernel.
//!
//! ```text
//! x.map(|a| a * k)   =>   x.map(|a| __sj::op::<__sj::Trace, _, _>(a, k).times())
//! ```

use std::collections::HashMap;

use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprMethodCall, FnArg, Ident, ItemFn, Local, Pat, Signature, Stmt, Type, parse_quote,
};

use crate::analyze::Role;
use crate::emit::common::scope::imports;
use crate::errors::Errors;
use crate::known;
use crate::lints::allow_lints;
use crate::rewrite::Context;
use crate::syntax::{as_ident, bindings, idents, last_name};
use crate::twin::{self, Source};

/// Rewrites the maps in `item`. `symbols` are the arguments whose values are given only later, which makes them active.
pub fn rewrite(item: &mut ItemFn, symbols: &[Ident], context: &Context, errors: &mut Errors) {
    let context = &context.with_generics(&item.sig.generics);
    let mut maps = MapRewriter { context, errors, variables: HashMap::new() };
    for input in &item.sig.inputs {
        let FnArg::Typed(typed) = input else { continue };
        let is_symbol = bindings(&typed.pat).iter().any(|binding| symbols.contains(&binding.ident));
        let is_other = matches!(&*typed.ty, Type::Array(_))
            || matches!(&*typed.ty, Type::Path(ty) if ["Option", "Range"].contains(&last_name(&ty.path).as_str()));
        maps.declare(&typed.pat, LocalInfo { is_symbol, is_other });
    }
    maps.visit_block_mut(&mut item.block);
}

#[derive(Clone, Copy, Default)]
struct LocalInfo {
    /// Whether it may depend on one of the `symbols`.
    is_symbol: bool,
    /// Whether it is sure to be no array.
    is_other: bool,
}

struct MapRewriter<'a> {
    context: &'a Context,
    errors: &'a mut Errors,
    /// The latest variable of each name.
    variables: HashMap<Ident, LocalInfo>,
}

impl MapRewriter<'_> {
    fn declare(&mut self, pattern: &Pat, variable: LocalInfo) {
        self.variables.extend(bindings(pattern).iter().map(|binding| (binding.ident.clone(), variable)));
    }

    fn is_other(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Paren(inner) => self.is_other(&inner.expr),
            Expr::Range(_) | Expr::Array(_) | Expr::Repeat(_) => true,
            Expr::MethodCall(call) if call.method == "map" => self.is_other(&call.receiver),
            Expr::MethodCall(call) => known::NOT_ARRAYS.has(&call.method),
            Expr::Call(call) => {
                call.args.len() == 2 && idents(&call.func).last().is_some_and(|name| name == "zip")
            }
            _ => as_ident(expr).and_then(|name| self.variables.get(name)).is_some_and(|known| known.is_other),
        }
    }

    fn is_map(&self, call: &ExprMethodCall) -> bool {
        let is_function = |argument: &Expr| match argument {
            Expr::Closure(_) => true,
            Expr::Path(_) => !as_ident(argument).is_some_and(|name| self.variables.contains_key(name)),
            _ => false,
        };
        call.method == "map"
            && call.args.len() == 1
            && is_function(&call.args[0])
            && !self.is_other(&call.receiver)
    }

    /// The twin of `call`. It is rewritten as the body of a function whose parameters are the receiver and the captured
    /// variables.
    fn twin(&mut self, call: &ExprMethodCall) -> Option<Expr> {
        let (items, ExprMethodCall { receiver, method, args, .. }) = (format_ident!("__sj_items"), call);
        let mut captured: Vec<Ident> =
            idents(args).filter(|name| name != "self" && self.variables.contains_key(name)).collect();
        captured.sort();
        captured.dedup();
        let role = |name| if self.variables[name].is_symbol { Role::Active } else { Role::Constant };
        let roles: Vec<_> =
            [Role::Constant, Role::Active].into_iter().chain(captured.iter().map(role)).collect();
        let signature: Signature = parse_quote!(fn map(&self, #items: _, #(#captured: _),*));
        let call =
            ExprMethodCall { method: method.clone(), args: args.clone(), ..parse_quote!((&#items).map()) };
        let body = Block { stmts: vec![Stmt::Expr(Expr::MethodCall(call), None)], ..parse_quote!({}) };
        let (_, twin) = twin::body(&Source::new(&signature, &body, &roles), self.context, self.errors)?;
        let receiver = if let Expr::Paren(inner) = &**receiver { &inner.expr } else { receiver };
        let (allow, imports) = (allow_lints(), imports(self.context));
        let mapped = quote!({ #imports type __SjM = __sj::Trace; #twin });
        Some(Expr::Verbatim(
            quote!(::core::convert::identity(match #receiver { #allow ref #items => #mapped })),
        ))
    }
}

impl VisitMut for MapRewriter<'_> {
    fn visit_local_mut(&mut self, local: &mut Local) {
        let init = local.init.as_ref().map(|init| &*init.expr);
        let is_symbol =
            idents(init).any(|name| self.variables.get(&name).is_some_and(|known| known.is_symbol));
        let is_other = matches!(local.pat, Pat::Ident(_)) && init.is_some_and(|init| self.is_other(init));
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.declare(&local.pat, LocalInfo { is_symbol, is_other });
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        self.declare(pattern, LocalInfo::default());
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::MethodCall(call) if self.is_map(call) => {
                self.visit_expr_mut(&mut call.receiver);
                // After an error, the closure as written would only cause further errors.
                *expr = self.twin(call).unwrap_or_else(|| parse_quote!(::core::unreachable!()));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
