//! Resolves names to variables, and notes what the syntax says about each.

use std::collections::HashMap;
use std::ops::Index;

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Ident, Lit, Local, Pat, Type, UnOp};

use crate::known;
use crate::normalize::Function;
use crate::syntax::{
    as_ident, bindings, called_macro, idents, is_assignment, is_comparison, is_logical, is_test, last_name,
    root,
};

pub type VariableId = usize;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Origin {
    /// A part of a pattern, or a closure's parameter.
    #[default]
    Pattern,
    Parameter,
    /// `let name = ..`.
    Let,
    /// `let name = |..| ..`.
    Closure,
    /// A parameter of such a closure with no type, which may not be inferred until its first call.
    Untyped,
    /// `let name;`.
    Deferred,
}

#[derive(Default)]
pub struct Variable {
    pub origin: Origin,
    pub mutable: bool,
    /// It surely holds no float.
    pub discrete: bool,
    /// It may hold a `&mut`.
    pub alias: bool,
    /// The variables that such a `&mut` may point into. With none, it points out of the function.
    pub borrows: Vec<VariableId>,
    /// The variables that its value was made from.
    pub(super) sources: Vec<VariableId>,
    tested: bool,
    in_unknown_macro: bool,
}

impl Variable {
    pub(super) fn can_be_condition(&self) -> bool {
        self.origin == Origin::Let && self.tested && !self.mutable && !self.in_unknown_macro
    }

    pub fn can_change(&self) -> bool {
        self.mutable || self.alias
    }
}

#[derive(Default)]
pub struct Variables {
    all: Vec<Variable>,
    of_name: HashMap<*const Ident, VariableId>,
    /// The variables that the tokens of an unopened macro name.
    of_macro: HashMap<*const syn::Macro, Vec<VariableId>>,
}

impl Index<VariableId> for Variables {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.all[id]
    }
}

pub fn is_discrete_type(ty: &Type) -> bool {
    idents(ty).all(|name| known::DISCRETE_TYPES.has(&name) || known::CONTAINERS.has(&name) || name == "mut")
        && !matches!(ty, Type::Infer(_))
}

impl Variables {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub fn id(&self, name: &Ident) -> Option<VariableId> {
        self.of_name.get(&std::ptr::from_ref(name)).copied()
    }

    pub fn named(&self, name: &Ident) -> Option<&Variable> {
        self.id(name).map(|id| &self[id])
    }

    /// The variable that `expr` is, if it is a bare name.
    pub fn id_of(&self, expr: &Expr) -> Option<VariableId> {
        self.id(as_ident(expr)?)
    }

    pub fn of(&self, expr: &Expr) -> Option<&Variable> {
        self.named(as_ident(expr)?)
    }

    pub(super) fn in_macro(&self, mac: &syn::Macro) -> &[VariableId] {
        self.of_macro.get(&std::ptr::from_ref(mac)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn mentioned_in(&self, expr: &Expr) -> Vec<VariableId> {
        let mut found = Vec::new();
        crate::syntax::contains(expr, |part| (found.extend(self.id_of(part)), false).1);
        found
    }

    /// The variables that a change to `place` may change.
    pub fn changed_through(&self, place: &Expr) -> Vec<VariableId> {
        self.id_of(root(place)).map_or_else(|| self.borrowed_by(root(place)), |id| vec![id])
    }

    /// The variables that the value of `expr` may hold a `&mut` into.
    pub fn borrowed_by(&self, expr: &Expr) -> Vec<VariableId> {
        let all = |exprs: &mut dyn Iterator<Item = &Expr>| -> Vec<_> {
            exprs.flat_map(|e| self.borrowed_by(e)).collect()
        };
        let tail = |block: &Block| match block.stmts.last() {
            Some(syn::Stmt::Expr(last, None)) => self.borrowed_by(last),
            _ => Vec::new(),
        };
        match expr {
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.changed_through(&reference.expr)
            }
            Expr::Path(_) => self.id_of(expr).into_iter().filter(|&id| self[id].alias).collect(),
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                if name.contains("_mut") || name == "entry" {
                    self.changed_through(&call.receiver)
                } else if known::BORROWING.has(&name) || !known::STANDARD.has(&name) {
                    Vec::new()
                } else {
                    all(&mut std::iter::once(&*call.receiver).chain(&call.args))
                }
            }
            Expr::Call(call) => all(&mut call.args.iter()),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                all(&mut elems.iter())
            }
            Expr::Struct(literal) => all(&mut literal.fields.iter().map(|field| &field.expr)),
            Expr::Try(attempt) => self.borrowed_by(&attempt.expr),
            Expr::Block(block) => tail(&block.block),
            Expr::If(branch) => {
                [tail(&branch.then_branch), all(&mut branch.else_branch.iter().map(|(_, e)| &**e))].concat()
            }
            Expr::Match(branch) => all(&mut branch.arms.iter().map(|arm| &*arm.body)),
            _ => Vec::new(),
        }
    }

    /// Whether `expr` is the path of a function, going by the case of its name.
    pub fn is_function(&self, expr: &Expr) -> bool {
        let is_item = |name: String| name.starts_with(char::is_lowercase);
        matches!(expr, Expr::Path(path) if path.qself.is_none() && is_item(last_name(&path.path)))
            && self.of(expr).is_none()
    }

    /// Whether `expr` surely holds no float.
    pub fn is_discrete(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(integer) => !known::FLOATS.has(integer.suffix()),
                other => !matches!(other, Lit::Float(_)),
            },
            Expr::Path(_) => self.of(expr).is_some_and(|variable| variable.discrete),
            Expr::Cast(cast) => is_discrete_type(&cast.ty),
            Expr::MethodCall(call) => known::SIZES.has(&call.method),
            Expr::Unary(unary) => self.is_discrete(&unary.expr),
            Expr::Binary(binary) if is_comparison(&binary.op) || is_logical(&binary.op) => true,
            Expr::Binary(binary) => {
                !is_assignment(&binary.op)
                    && self.is_discrete(&binary.left)
                    && self.is_discrete(&binary.right)
            }
            Expr::Range(range) => range.start.iter().chain(&range.end).any(|bound| self.is_discrete(bound)),
            _ => false,
        }
    }
}

pub fn resolve(function: &Function) -> Variables {
    let mut resolver = Resolver::default();
    for (pattern, ty) in &function.parameters {
        let alias = idents(ty).any(|word| word == "mut");
        resolver.declare(pattern, Origin::Parameter, |variable| {
            (variable.discrete, variable.alias) = (is_discrete_type(ty), alias);
        });
    }
    resolver.visit_expr(&function.body);
    resolver.variables
}

#[derive(Default)]
struct Resolver {
    variables: Variables,
    in_scope: Vec<(Ident, VariableId)>,
}

impl Resolver {
    fn look_up(&self, name: &Ident) -> Option<VariableId> {
        self.in_scope.iter().rev().find(|(known, _)| known == name).map(|&(_, id)| id)
    }

    fn declare(&mut self, pattern: &Pat, origin: Origin, describe: impl Fn(&mut Variable)) {
        let first = self.variables.len();
        for binding in bindings(pattern) {
            // The cases of an or-pattern bind the same variables.
            let id = self.look_up(&binding.ident).filter(|&id| id >= first).unwrap_or_else(|| {
                let mutable = binding.mutability.is_some();
                let mut variable = Variable {
                    origin,
                    mutable,
                    alias: mutable && binding.by_ref.is_some(),
                    ..Variable::default()
                };
                describe(&mut variable);
                if let Pat::Type(typed) = pattern {
                    variable.discrete |= is_discrete_type(&typed.ty);
                    variable.alias |= idents(&typed.ty).any(|word| word == "mut");
                }
                self.variables.all.push(variable);
                self.variables.len() - 1
            });
            self.in_scope.push((binding.ident.clone(), id));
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
        let discrete = self.variables.is_discrete(source);
        let sources = self.variables.mentioned_in(source);
        self.declare(pattern, origin, |variable| {
            (variable.discrete, variable.alias) = (discrete, !borrows.is_empty());
            (variable.borrows, variable.sources) = (borrows.clone(), sources.clone());
        });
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
        self.declare_from(&local.pat, origin, &init.expr);
        if origin == Origin::Let && is_test(&init.expr) {
            self.variables.all.last_mut().into_iter().for_each(|variable| variable.tested = true);
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        let named: Vec<_> = idents(&mac.tokens).filter_map(|name| self.look_up(&name)).collect();
        named.iter().for_each(|&id| self.variables.all[id].in_unknown_macro = true);
        self.variables.of_macro.insert(mac, named);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(_) => {
                if let Some(name) = as_ident(expr)
                    && let Some(id) = self.look_up(name)
                {
                    self.variables.of_name.insert(name, id);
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
                }
            }
            Expr::Call(call) => {
                visit::visit_expr_call(self, call);
                let is_unknown = |name: String| !known::REPORTS.has(&name) && !known::PURE_MACROS.has(&name);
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
