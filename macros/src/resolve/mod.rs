//! Pass 2: resolves each name to a variable by Rust's scoping rules, and records what the syntax shows about that
//! variable.
//!
//! In `let mut a = 0.0; let b = &mut a; *b = x;` it finds two variables, and that a write through `b` changes `a`.
//! Results are keyed by the addresses of syntax nodes, which must not move until they are rewritten.

mod free;
mod loans;
mod variables;

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Ident, Local, Pat, UnOp};

pub use free::free_names;
pub use variables::{Origin, Variable, VariableId, Variables};

use crate::known;
use crate::syntax::{
    Function, as_ident, bindings, called_macro, format_holes, has_lifetime, has_word, idents,
    is_boolean_expr, is_copy_type, is_discrete_type, is_float_type, is_inferred, last_name, outcomes,
};

pub fn resolve(function: &Function) -> Variables {
    let mut resolver = Resolver::default();
    for (pattern, ty) in &function.parameters {
        // A type of the user's that has a lifetime may hold a `&mut`.
        let may_borrow = matches!(ty, syn::Type::Path(_)) && has_lifetime(ty);
        let holds_mut_ref = has_word(ty, "mut")
            || (may_borrow && matches!(pattern, Pat::Ident(name) if name.mutability.is_some()));
        resolver.declare(pattern, Origin::Parameter, |variable| {
            (variable.discrete, variable.holds_mut_ref) = (is_discrete_type(ty), holds_mut_ref);
            (variable.is_copy, variable.is_float) = (is_copy_type(ty), is_float_type(ty));
            let item = lent_item(ty).filter(|_| variable.is_copy);
            (variable.is_slice, variable.has_float_items) = (item.is_some(), item.is_some_and(is_float_type));
        });
    }
    resolver.visit_expr(&function.body);
    resolver.spread_tests();
    resolver.variables
}

/// The item of a reference to a slice or an array.
fn lent_item(ty: &syn::Type) -> Option<&syn::Type> {
    let syn::Type::Reference(lent) = ty else { return None };
    match &*lent.elem {
        syn::Type::Slice(syn::TypeSlice { elem, .. }) | syn::Type::Array(syn::TypeArray { elem, .. }) => {
            Some(elem)
        }
        _ => None,
    }
}

/// The variables that `block` declares itself.
fn resolve_block(block: &Block) -> Variables {
    let mut resolver = Resolver::default();
    resolver.visit_block(block);
    resolver.variables
}

#[derive(Default)]
struct Resolver {
    variables: Variables,
    /// The variables in scope, innermost last, by their names without `r#`.
    in_scope: Vec<(String, VariableId)>,
    /// The pair `[b, a]` for each `let b = a`, in order.
    renamings: Vec<[VariableId; 2]>,
}

impl Resolver {
    fn look_up(&self, name: &Ident) -> Option<VariableId> {
        let name = name.unraw().to_string();
        self.in_scope.iter().rev().find(|(known, _)| *known == name).map(|&(_, id)| id)
    }

    fn declare(&mut self, pattern: &Pat, origin: Origin, describe: impl Fn(&mut Variable)) {
        let first = self.variables.count();
        for binding in bindings(pattern) {
            // The cases of an or-pattern bind the same variables.
            let id = self.look_up(&binding.ident).filter(|&id| id >= first).unwrap_or_else(|| {
                let mutable = binding.mutability.is_some();
                let mut variable = Variable {
                    origin,
                    mutable,
                    holds_mut_ref: mutable && binding.by_ref.is_some(),
                    ..Variable::default()
                };
                describe(&mut variable);
                if let Pat::Type(typed) = pattern {
                    variable.discrete |= is_discrete_type(&typed.ty);
                    variable.is_copy |= is_copy_type(&typed.ty);
                    variable.is_float = is_float_type(&typed.ty);
                    variable.holds_mut_ref |= has_word(&typed.ty, "mut");
                }
                self.variables.all.push(variable);
                self.variables.count() - 1
            });
            self.in_scope.push((binding.ident.unraw().to_string(), id));
            self.variables.of_name.insert(&binding.ident, id);
        }
    }

    /// Declares a pattern that is matched against `source`, or against its items.
    fn declare_from(&mut self, pattern: &Pat, origin: Origin, source: &Expr) {
        match (pattern, source) {
            (Pat::Tuple(pair), Expr::MethodCall(call))
                if pair.elems.len() == 2 && call.method == "enumerate" =>
            {
                self.declare(&pair.elems[0], origin, |variable| variable.discrete = true);
                return self.declare_from(&pair.elems[1], origin, &call.receiver);
            }
            (Pat::Tuple(pair), Expr::MethodCall(call))
                if pair.elems.len() == 2 && call.method == "zip" && call.args.len() == 1 =>
            {
                self.declare_from(&pair.elems[0], origin, &call.receiver);
                return self.declare_from(&pair.elems[1], origin, &call.args[0]);
            }
            _ => {}
        }
        let by_ref =
            bindings(pattern).iter().any(|binding| binding.by_ref.is_some() && binding.mutability.is_some());
        let borrows =
            if by_ref { self.variables.changed_through(source) } else { self.variables.borrowed_by(source) };
        let lenders = self.variables.with_lenders(borrows);
        let borrows: Vec<_> =
            lenders.iter().copied().filter(|&id| self.variables[id].lenders.is_empty()).collect();
        let discrete = self.variables.is_discrete(source);
        let sources = self.variables.mentioned_in(source);
        self.declare(pattern, origin, |variable| {
            (variable.discrete, variable.holds_mut_ref) = (discrete, !borrows.is_empty());
            (variable.borrows, variable.lenders) = (borrows.clone(), lenders.clone());
            variable.sources.clone_from(&sources);
        });
    }

    /// Records that `place` receives any `&mut` that `value` holds.
    fn store(&mut self, place: &Expr, value: &Expr) {
        let lent = self.variables.borrowed_by(value);
        for id in self.variables.changed_through(place) {
            self.variables.all[id].acquired.extend(&lent);
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.in_scope.len();
        visit(self);
        self.in_scope.truncate(outer);
    }

    fn condition(&mut self, test: &Expr) {
        self.visit_expr(test);
        self.mark_tested(test);
    }

    fn mark_tested(&mut self, test: &Expr) {
        match test {
            Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. }) => self.mark_tested(expr),
            _ => self.variables.id_of(test).into_iter().for_each(|id| self.variables.all[id].tested = true),
        }
    }

    /// Propagates `tested` along each `let b = a`, in both directions.
    fn spread_tests(&mut self) {
        let backward = self.renamings.iter().rev().copied();
        for [from, to] in backward.chain(self.renamings.iter().map(|&[new, old]| [old, new])) {
            self.variables.all[to].tested |= self.variables[from].can_be_condition();
        }
    }

    fn closure(&mut self, closure: &syn::ExprClosure, declare: impl Fn(&mut Self, &Pat)) {
        self.scoped(|this| {
            closure.inputs.iter().for_each(|input| declare(this, input));
            this.visit_expr(&closure.body);
        });
    }
}

impl Visit<'_> for Resolver {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_block(&mut self, block: &Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_local(&mut self, local: &Local) {
        let Some(init) = &local.init else { return self.declare(&local.pat, Origin::Deferred, |_| ()) };
        let whole = match &local.pat {
            Pat::Type(typed) => &*typed.pat,
            pattern => pattern,
        };
        let mut origin = if matches!(whole, Pat::Ident(_)) { Origin::Let } else { Origin::Pattern };
        if let (Origin::Let, Expr::Closure(closure)) = (origin, &*init.expr) {
            origin = Origin::Closure;
            self.closure(closure, |this, input| {
                this.declare(
                    input,
                    if matches!(input, Pat::Type(_)) { Origin::Pattern } else { Origin::Untyped },
                    |_| (),
                );
            });
        } else {
            visit::visit_local_init(self, init);
        }
        let (first, loans) = (self.variables.count(), self.variables.loans(whole, &init.expr));
        self.declare_from(&local.pat, origin, &init.expr);
        self.variables.all[first..].iter_mut().for_each(|variable| variable.loans.clone_from(&loans));
        if origin == Origin::Let
            && let Some(variable) = self.variables.all.get_mut(first)
        {
            variable.is_copy |= matches!(whole, Pat::Ident(name) if name.by_ref.is_none())
                && matches!(*init.expr, Expr::Lit(_) | Expr::Index(_));
            variable.is_inferred = matches!(local.pat, Pat::Ident(_)) && is_inferred(&init.expr);
            variable.tested = outcomes(&init.expr).into_iter().any(is_boolean_expr);
            self.renamings.extend(self.variables.id_of(&init.expr).map(|old| [first, old]));
        }
    }

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        let text = text.value();
        let is_named = |name: &str| format_holes(&text).any(|hole| hole == name);
        self.in_scope
            .iter()
            .filter(|(name, _)| is_named(name))
            .for_each(|&(_, id)| self.variables.all[id].last_use = None);
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        let named: Vec<_> = idents(&mac.tokens).filter_map(|name| self.look_up(&name)).collect();
        for &id in &named {
            (self.variables.all[id].in_unknown_macro, self.variables.all[id].last_use) = (true, None);
        }
        self.variables.of_macro.insert(mac, named);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(_) => {
                if let Some(name) = as_ident(expr)
                    && let Some(id) = self.look_up(name)
                {
                    self.variables.of_name.insert(name, id);
                    self.variables.all[id].last_use = Some(expr);
                }
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.declare_from(&test.pat, Origin::Pattern, &test.expr);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.condition(&branch.cond);
                    this.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::While(repeat) => self.scoped(|this| visit::visit_expr_while(this, repeat)),
            Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.condition(&both.left);
                self.condition(&both.right);
            }
            Expr::ForLoop(each) => self.scoped(|this| {
                this.visit_expr(&each.expr);
                this.declare_from(&each.pat, Origin::Pattern, &each.expr);
                this.visit_block(&each.body);
            }),
            Expr::Match(branch) => {
                self.visit_expr(&branch.expr);
                for arm in &branch.arms {
                    self.scoped(|this| {
                        this.declare_from(&arm.pat, Origin::Pattern, &branch.expr);
                        if let Pat::Guard(guarded) = &arm.pat {
                            this.condition(&guarded.guard);
                        }
                        this.visit_expr(&arm.body);
                    });
                }
            }
            Expr::Closure(closure) => {
                self.closure(closure, |this, input| this.declare(input, Origin::Pattern, |_| ()))
            }
            Expr::MethodCall(call) => {
                self.visit_expr(&call.receiver);
                for argument in &call.args {
                    match argument {
                        Expr::Closure(closure) if known::ITEM_CLOSURES.has(&call.method) => {
                            self.closure(closure, |this, input| {
                                this.declare_from(input, Origin::Pattern, &call.receiver)
                            });
                        }
                        _ => self.visit_expr(argument),
                    }
                    if known::STORES.has(&call.method) {
                        self.store(&call.receiver, argument);
                    }
                }
            }
            Expr::Assign(assign) => {
                visit::visit_expr_assign(self, assign);
                self.store(&assign.left, &assign.right);
            }
            Expr::Call(call) => {
                visit::visit_expr_call(self, call);
                let is_unknown =
                    |name: String| !known::PRINTS_AND_ASSERTS.has(&name) && !known::PURE_MACROS.has(&name);
                if called_macro(call).is_some_and(|mac| is_unknown(last_name(&mac.path))) {
                    for id in call
                        .args
                        .iter()
                        .filter_map(|argument| self.variables.id_of(argument))
                        .collect::<Vec<_>>()
                    {
                        self.variables.all[id].in_unknown_macro = true;
                    }
                }
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}
