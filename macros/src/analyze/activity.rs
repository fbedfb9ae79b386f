//! The fixed-point solver of the activity analysis. It is flow-insensitive: each variable has one activity for the
//! whole body.

use std::collections::{HashMap, HashSet};

use syn::{Block, Expr, ExprClosure, Pat, Stmt};

use super::{Activity, Analysis, Role};
use crate::known;
use crate::resolve::{Origin, VariableId, Variables};
use crate::syntax::{
    Function, METAVARIABLE, as_ident, bindings, children, first_tail_index, is_assignment, is_comparison,
    is_discrete_type, is_logical, last_name, macro_name, root,
};

pub fn solve(function: &Function, roles: &[Role], variables: Variables) -> Analysis {
    let of_variable = vec![Activity::Constant; variables.count()];
    let analysis = Analysis { variables, of_variable, of_expr: HashMap::new(), joined: HashSet::new() };
    let mut solver = Solver {
        analysis,
        closures: HashMap::new(),
        called: HashSet::new(),
        in_local_macros: HashSet::new(),
        function_values: HashSet::new(),
        changed: true,
        in_branch: false,
        exits: false,
    };
    for ((pattern, _), role) in function.parameters.iter().zip(roles) {
        solver.bind(
            pattern,
            &match role {
                Role::Constant => Activity::Constant,
                Role::Active => Activity::MaybeActive,
                Role::Input => Activity::Active,
            },
        );
    }
    while std::mem::take(&mut solver.changed) {
        solver.eval(&function.body);
    }
    solver.analysis
}

pub(super) struct Solver<'a> {
    pub(super) analysis: Analysis,
    /// The closures that variables hold.
    pub(super) closures: HashMap<VariableId, &'a ExprClosure>,
    /// The variables that may hold a function which is called with active values.
    pub(super) called: HashSet<VariableId>,
    /// The function paths and closures that are stored in the `called` variables.
    pub(super) function_values: HashSet<*const Expr>,
    /// The variables that the rules of local macros name.
    pub(super) in_local_macros: HashSet<VariableId>,
    pub(super) changed: bool,
    /// Whether the current code is control-dependent on an active value.
    pub(super) in_branch: bool,
    /// Whether a `return` or `break` has been seen to carry an active value.
    exits: bool,
}

impl<'a> Solver<'a> {
    /// Joins `activity` into that of the variable.
    pub(super) fn raise(&mut self, id: VariableId, activity: &Activity) {
        let variable = &self.analysis.variables[id];
        if variable.discrete && !variable.can_be_condition() {
            return;
        }
        let activity = if variable.can_change() { &activity.coarsened() } else { activity };
        let raised = self.analysis.of_variable[id].join(activity);
        if raised != self.analysis.of_variable[id] {
            (self.analysis.of_variable[id], self.changed) = (raised, true);
        }
    }

    /// Records that an active value may be written to these variables, and so to whatever they borrow.
    pub(super) fn taint(&mut self, ids: Vec<VariableId>) {
        let variables = &self.analysis.variables;
        let may_refer =
            |id: &&VariableId| variables[**id].holds_mut_ref || variables[**id].origin == Origin::Deferred;
        let acquired = ids.iter().filter(may_refer).flat_map(|&id| variables.reached_by(id)).collect();
        for id in variables.with_lenders([acquired, ids].concat()) {
            let variable = &self.analysis.variables[id];
            if variable.can_change() || variable.origin == Origin::Deferred {
                self.raise(id, &Activity::MaybeActive);
            }
        }
    }

    pub(super) fn bind(&mut self, pattern: &Pat, activity: &Activity) {
        match (pattern, activity) {
            (Pat::Tuple(tuple), Activity::Tuple(items))
                if tuple.elems.len() == items.len()
                    && !tuple.elems.iter().any(|item| matches!(item, Pat::Rest(_))) =>
            {
                tuple.elems.iter().zip(items).for_each(|(pattern, item)| self.bind(pattern, item));
            }
            (
                Pat::Type(syn::PatType { pat, .. })
                | Pat::Reference(syn::PatReference { pat, .. })
                | Pat::Guard(syn::PatGuard { pat, .. }),
                _,
            ) => {
                self.bind(pat, activity);
            }
            _ => {
                let whole = matches!(pattern, Pat::Ident(_))
                    || (matches!(pattern, Pat::Slice(_)) && *activity == Activity::Active);
                let activity = if whole { activity.clone() } else { activity.coarsened() };
                for binding in bindings(pattern) {
                    self.analysis
                        .variables
                        .id(&binding.ident)
                        .into_iter()
                        .for_each(|id| self.raise(id, &activity));
                }
            }
        }
    }

    fn block(&mut self, block: &'a Block) -> Activity {
        let mut value = Activity::Constant;
        let values = first_tail_index(block);
        for (index, stmt) in block.stmts.iter().enumerate() {
            match stmt {
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                    let is_called = |name: &&syn::PatIdent| {
                        self.analysis.variables.id(&name.ident).is_some_and(|id| self.called.contains(&id))
                    };
                    if bindings(pat).iter().any(is_called) && !matches!(*init.expr, Expr::Closure(_)) {
                        self.activate_functions(&init.expr);
                    }
                    let activity = self.eval(&init.expr);
                    self.bind(pat, &activity);
                    init.diverge.iter().for_each(|(_, other)| _ = self.eval(other));
                    if let (Expr::Closure(closure), [name]) = (&*init.expr, &bindings(pat)[..]) {
                        self.closures.extend(self.analysis.variables.id(&name.ident).map(|id| (id, closure)));
                        if self.analysis.is_active_name(&name.ident) {
                            self.activate(&init.expr, false);
                        }
                    }
                }
                Stmt::Expr(expr, None) if index >= values => value = value.join(&self.eval(expr)),
                Stmt::Expr(expr, _) => _ = self.eval(expr),
                _ => {}
            }
        }
        value
    }

    /// Evaluates `arms`. The result is active if an arm's value is, or if the condition is (`decided`).
    fn arms(&mut self, decided: bool, arms: impl FnOnce(&mut Self) -> bool) -> Activity {
        let outer = self.in_branch;
        self.in_branch |= decided;
        let active = arms(self);
        self.in_branch = outer;
        Activity::maybe(active || decided)
    }

    /// Evaluates `body`. The result is also active if a `return` or `break` in it carries an active value.
    fn with_exits(&mut self, is_closure: bool, body: impl FnOnce(&mut Self) -> bool) -> Activity {
        let outer = std::mem::take(&mut self.exits);
        let active = body(self) | self.exits;
        self.exits = outer || (self.exits && !is_closure);
        Activity::maybe(active)
    }

    pub(super) fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Activity> {
        exprs.into_iter().map(|expr| self.eval(expr)).collect()
    }

    fn assign(&mut self, place: &'a Expr, value: &'a Expr) -> Activity {
        self.eval(place);
        if self.eval(value).is_active() || self.in_branch {
            self.taint(self.analysis.variables.changed_through(place));
            if macro_name(root(place)).is_some() {
                self.taint(self.in_local_macros.iter().copied().collect());
            }
        }
        Activity::Constant
    }

    pub(super) fn eval(&mut self, expr: &'a Expr) -> Activity {
        let activity = self
            .compute(expr)
            .join(&Activity::maybe(self.function_values.contains(&std::ptr::from_ref(expr))));
        self.analysis.of_expr.insert(expr, activity.clone());
        activity
    }

    fn compute(&mut self, expr: &'a Expr) -> Activity {
        match expr {
            Expr::Path(_) => match self.analysis.variables.id_of(expr) {
                Some(id) => self.analysis.of_variable[id].clone(),
                None => Activity::maybe(
                    as_ident(expr).is_some_and(|name| name.to_string().starts_with(METAVARIABLE)),
                ),
            },
            Expr::Reference(syn::ExprReference { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => {
                self.eval(expr)
            }
            Expr::Index(index) => {
                self.eval(&index.index);
                self.eval(&index.expr)
            }
            Expr::Field(field) => match (self.eval(&field.base), &field.member) {
                (Activity::Tuple(items), syn::Member::Unnamed(k)) => {
                    items.get(k.index as usize).cloned().unwrap_or(Activity::MaybeActive)
                }
                (whole, _) => whole.coarsened(),
            },
            Expr::Tuple(tuple) => Activity::Tuple(self.all(&tuple.elems)),
            Expr::Assign(assign) => self.assign(&assign.left, &assign.right),
            Expr::Binary(binary) if is_assignment(&binary.op) => self.assign(&binary.left, &binary.right),
            Expr::Binary(binary) => {
                let both = self.eval(&binary.left).join(&self.eval(&binary.right));
                if both == Activity::Active && !is_comparison(&binary.op) && !is_logical(&binary.op) {
                    both
                } else {
                    both.coarsened()
                }
            }
            Expr::Cast(cast) => {
                Activity::maybe(self.eval(&cast.expr).is_active() && !is_discrete_type(&cast.ty))
            }
            Expr::Let(test) => {
                let activity = self.eval(&test.expr);
                self.bind(&test.pat, &activity);
                activity.coarsened()
            }
            Expr::If(branch) => {
                let decided = self.eval(&branch.cond).is_active();
                self.arms(decided, |this| {
                    this.block(&branch.then_branch).is_active()
                        | branch.else_branch.iter().any(|(_, other)| this.eval(other).is_active())
                })
            }
            Expr::Match(branch) => {
                let scrutinee = self.eval(&branch.expr);
                let mut decided = scrutinee.is_active();
                for arm in &branch.arms {
                    self.bind(&arm.pat, &scrutinee);
                    if let Pat::Guard(guarded) = &arm.pat {
                        decided |= self.eval(&guarded.guard).is_active();
                    }
                }
                self.arms(decided, |this| {
                    this.all(branch.arms.iter().map(|arm| &*arm.body)).iter().any(Activity::is_active)
                })
            }
            Expr::ForLoop(each) => {
                let items = self.eval(&each.expr);
                self.bind(&each.pat, &items);
                self.block(&each.body);
                Activity::Constant
            }
            Expr::While(repeat) => {
                self.eval(&repeat.cond);
                self.block(&repeat.body);
                Activity::Constant
            }
            Expr::Loop(repeat) => self.with_exits(false, |this| this.block(&repeat.body).is_active()),
            Expr::Block(block) if block.label.is_some() => {
                self.with_exits(false, |this| this.block(&block.block).is_active())
            }
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block).coarsened()
            }
            Expr::Closure(closure) => self.with_exits(true, |this| this.eval(&closure.body).is_active()),
            Expr::Return(syn::ExprReturn { expr, .. }) | Expr::Break(syn::ExprBreak { expr, .. }) => {
                self.exits |=
                    expr.as_ref().is_some_and(|value| self.eval(value).is_active() || self.in_branch);
                Activity::Constant
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(unparsed) => {
                if known::STANDARD_MACROS.has(last_name(&unparsed.mac.path)) {
                    return Activity::Constant;
                }
                self.taint(self.analysis.variables.in_macro(&unparsed.mac).to_vec());
                Activity::MaybeActive
            }
            Expr::Struct(literal) => {
                let fields = literal.fields.iter().map(|field| &field.expr).chain(literal.rest.as_deref());
                Activity::maybe(self.all(fields).iter().any(Activity::is_active))
            }
            _ => Activity::maybe(self.all(children(expr)).iter().any(Activity::is_active)),
        }
    }
}
