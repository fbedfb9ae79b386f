//! The table of a function's variables, with conservative queries about their types and aliasing.

use std::collections::{BTreeSet, HashMap};
use std::ops::Index;

use syn::{Block, Expr, Ident, Lit};

use super::loans::BorrowedPlace;
use crate::known;
use crate::syntax::{
    as_ident, for_each_expr, is_assignment, is_capitalized, is_comparison, is_discrete_type, is_logical,
    last_name, outcomes, root, tail_expr,
};

pub type VariableId = usize;

/// How a variable was declared.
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
    /// An untyped parameter of such a closure. Its type may be unknown until the first call.
    Untyped,
    /// `let name;`.
    Deferred,
}

#[derive(Default)]
pub struct Variable {
    pub origin: Origin,
    pub mutable: bool,
    /// Whether it surely holds no float.
    pub discrete: bool,
    /// Whether its type is surely `Copy`.
    pub is_copy: bool,
    /// Whether it is a parameter of type `&[T]` or `&[T; N]`.
    pub is_slice: bool,
    /// Whether the items of that slice are floats.
    pub has_float_items: bool,
    /// Whether it is declared as a float.
    pub is_float: bool,
    /// Whether its initializer leaves part of its type to inference, as `None` does.
    pub is_inferred: bool,
    /// The last expression that names it.
    pub last_use: Option<*const Expr>,
    /// Whether it may hold a `&mut`.
    pub holds_mut_ref: bool,
    /// The variables that this `&mut` may finally point into. Empty if it points outside the function.
    pub borrows: Vec<VariableId>,
    /// `borrows`, and the intermediate references that lead to them.
    pub(super) lenders: BTreeSet<VariableId>,
    /// The variables that it may come to borrow mutably through later assignments.
    pub(super) acquired: Vec<VariableId>,
    /// The mutable places that it surely borrows.
    pub(super) loans: Vec<BorrowedPlace>,
    /// The variables that its initializer mentions.
    pub sources: Vec<VariableId>,
    /// Whether it is initialized by a comparison, or is used as a condition.
    pub(super) tested: bool,
    pub(super) in_unknown_macro: bool,
}

impl Variable {
    /// Whether the twin may store it as the runtime's `Condition` instead of a `bool`.
    pub fn can_be_condition(&self) -> bool {
        self.origin == Origin::Let && self.tested && !self.mutable && !self.in_unknown_macro
    }

    pub fn can_change(&self) -> bool {
        self.mutable || self.holds_mut_ref
    }
}

#[derive(Default)]
pub struct Variables {
    pub(super) all: Vec<Variable>,
    pub(super) of_name: HashMap<*const Ident, VariableId>,
    /// For each unparsed macro call, the variables that its tokens name.
    pub(super) of_macro: HashMap<*const syn::Macro, Vec<VariableId>>,
}

impl Index<VariableId> for Variables {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.all[id]
    }
}

impl Variables {
    pub fn count(&self) -> usize {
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

    pub fn in_macro(&self, mac: &syn::Macro) -> &[VariableId] {
        self.of_macro.get(&std::ptr::from_ref(mac)).map_or(&[], Vec::as_slice)
    }

    pub fn with_lenders(&self, ids: Vec<VariableId>) -> BTreeSet<VariableId> {
        ids.into_iter().flat_map(|id| self[id].lenders.iter().copied().chain([id])).collect()
    }

    /// The variables that a write through `id` may reach, itself among them.
    pub fn reached_by(&self, id: VariableId) -> BTreeSet<VariableId> {
        let (mut reached, mut open) = (BTreeSet::new(), vec![id]);
        while let Some(id) = open.pop() {
            if reached.insert(id) {
                open.extend(self[id].borrows.iter().chain(&self[id].acquired));
            }
        }
        reached
    }

    pub fn mentioned_in(&self, expr: &Expr) -> Vec<VariableId> {
        let mut found = Vec::new();
        for_each_expr(expr, |part| found.extend(self.id_of(part)));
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
        let tail = |block: &Block| all(&mut tail_expr(block).into_iter());
        match expr {
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.changed_through(&reference.expr)
            }
            Expr::Path(_) => self.id_of(expr).into_iter().filter(|&id| self[id].holds_mut_ref).collect(),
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

    /// Whether `expr` is a capitalized name, which only rustc can tell from a constant or a unit struct.
    pub fn may_be_function(&self, expr: &Expr) -> bool {
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = expr else { return false };
        let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
        names.next().is_some_and(|name| is_capitalized(name) && !known::FOREIGN_OWNERS.has(name))
            && names.all(|module| {
                !is_capitalized(module)
                    && !known::FLOATS.has(module)
                    && !known::DISCRETE_TYPES.has(module)
                    && module != "consts"
            })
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
            Expr::If(_) => {
                let is_integer = |value: &&Expr| {
                    self.is_discrete(value)
                        && matches!(value, Expr::Lit(syn::ExprLit { lit: Lit::Int(_), .. }))
                };
                let values = outcomes(expr);
                !values.is_empty() && values.iter().all(is_integer)
            }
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
