//! An `Ode`'s functions on diffsol's vectors and matrices. diffsol's callbacks cannot fail, so errors are kept for later.
//!
//! diffsol takes the *adjoint* of a Jacobian to be its negated transpose.

#![allow(missing_docs, reason = "it is hidden from users")]

use std::cell::Ref;

use diffsol::op::OpStatistics;
use diffsol::{FaerSparseMat, FaerVec, Matrix, Vector, VectorCommon};
use faer::sparse::SymbolicSparseColMat;
use sprs::CsMat;

use super::Shared;
use super::block::Block;
use super::equation::{By, Equation, Extras, Role};
use super::mass::MassMatrix;
use crate::base::Error;

pub(super) type SparseMatrix = FaerSparseMat<f64>;
pub(super) type State = FaerVec<f64>;
pub(super) type Sparsity = Option<SymbolicSparseColMat<usize>>;

/// A Jacobian, or its adjoint.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Direct(By),
    Adjoint(By),
}

impl Form {
    /// Which Jacobian, whether it is transposed, and its sign.
    fn parts(self) -> (By, bool, f64) {
        match self {
            Self::Direct(by) => (by, false, 1.0),
            Self::Adjoint(by) => (by, true, -1.0),
        }
    }
}

/// One of an `Ode`'s functions.
#[derive(Clone, Copy)]
pub struct Callback<'a> {
    pub(super) equation: &'a dyn Equation,
    pub(super) shared: &'a Shared,
    /// The right-hand side has none.
    role: Option<Role>,
}

impl Callback<'_> {
    fn count(self, increment: fn(&mut OpStatistics)) {
        if self.role.is_none() {
            increment(&mut self.shared.calls.borrow_mut());
        }
    }

    pub(super) fn calls(self) -> OpStatistics {
        if self.role.is_none() { self.shared.calls.borrow().clone() } else { OpStatistics::default() }
    }

    /// Whether `step` could be tried, and succeeded.
    fn attempt(self, step: impl FnOnce() -> Result<(), Error>) -> bool {
        let may_go_on = matches!(*self.shared.error.borrow(), None | Some(Error::Function { .. }));
        may_go_on && step().map_err(|error| self.shared.error.replace(Some(error))).is_ok()
    }

    pub(super) fn value(self, t: f64, y: &[f64], value: &mut [f64]) {
        self.count(OpStatistics::increment_call);
        if !self.attempt(|| self.equation.value(self.shared.at(t, y), value)) {
            value.fill(f64::NAN);
        }
    }

    fn jacobian(&self, by: By, t: f64, y: &[f64]) -> Option<Ref<'_, Block>> {
        let update = || {
            if let (Some(Role::Jump), Some(mass)) = (self.role, &self.shared.mass) {
                mass.check_jump()?;
            }
            self.equation.update(by, self.shared.at(t, y))
        };
        self.attempt(update).then(|| self.equation.jacobian(by))
    }

    /// All products at one point share one Jacobian.
    pub(super) fn product(self, form: Form, t: f64, y: &[f64], direction: &State, product: &mut State) {
        let (by, is_transposed, sign) = form.parts();
        self.count(if is_transposed {
            OpStatistics::increment_jac_adj_mul
        } else {
            OpStatistics::increment_jac_mul
        });
        match self.jacobian(by, t, y) {
            Some(block) => block.multiply(is_transposed, sign, direction.inner(), 0.0, product.inner_mut()),
            None => product.fill(f64::NAN),
        }
    }

    /// Writes a Jacobian to `matrix`, which has its [`pattern`](Self::pattern).
    ///
    /// The right-hand side's by the states serves Newton's method, where an inexact one only costs iterations. diffsol
    /// panics on one with NaN. So it gets the last good one after a failure, and zeros for entries that are not finite.
    pub(super) fn matrix(self, form: Form, t: f64, y: &[f64], matrix: &mut SparseMatrix) {
        let (by, is_transposed, sign) = form.parts();
        let is_factored = self.role.is_none() && matches!(by, By::States);
        if is_factored {
            self.count(OpStatistics::increment_matrix);
            self.equation.forget(by);
        }
        let has_failed = self.jacobian(by, t, y).is_none();
        for entries in matrix.inner_mut().iter_mut().map(|matrix| matrix.val_mut()) {
            self.equation.jacobian(by).write(is_transposed, sign, entries);
            if is_factored {
                entries.iter_mut().filter(|entry| !entry.is_finite()).for_each(|entry| *entry = 0.0);
            } else if has_failed {
                entries.fill(f64::NAN);
            }
        }
    }

    pub(super) fn pattern(self, form: Form) -> Sparsity {
        let (by, is_transposed, _) = form.parts();
        Some(self.equation.jacobian(by).pattern(is_transposed))
    }
}

/// The mass matrix.
pub struct MassCallback<'a> {
    pub(super) matrix: &'a MassMatrix,
    pub(super) shared: &'a Shared,
}

/// An `Ode` of any type, so that diffsol's solvers are built once for all.
#[derive(Clone, Copy)]
pub struct AnyOde<'a> {
    pub(super) rhs: &'a dyn Equation,
    pub(super) extras: &'a dyn Extras,
    pub(super) shared: &'a Shared,
}

impl<'a> AnyOde<'a> {
    pub(super) fn rhs_callback(self) -> Callback<'a> {
        Callback { equation: self.rhs, shared: self.shared, role: None }
    }

    pub(super) fn extra(self, role: Role) -> Option<Callback<'a>> {
        self.extras.find(role).map(|equation| Callback { equation, shared: self.shared, role: Some(role) })
    }

    pub(super) fn mass_callback(self) -> Option<MassCallback<'a>> {
        self.shared.mass.as_ref().map(|matrix| MassCallback { matrix, shared: self.shared })
    }

    /// How many numbers a solve gives for each time.
    pub(super) fn outputs(self) -> usize {
        self.extras.find(Role::Output).unwrap_or(self.rhs).outputs()
    }

    pub(super) fn start_callback(self) -> StartCallback<'a> {
        StartCallback { function: self.extra(Role::Start), shared: self.shared }
    }
}

/// The initial state: `y0`, or a function of it.
#[derive(Clone, Copy)]
pub struct StartCallback<'a> {
    function: Option<Callback<'a>>,
    pub(super) shared: &'a Shared,
}

impl StartCallback<'_> {
    pub(super) fn value(self, y: &mut [f64]) {
        match self.function {
            Some(function) => function.value(self.shared.t0, &self.shared.y0, y),
            None => y.copy_from_slice(&self.shared.y0),
        }
    }

    pub(super) fn product(self, form: Form, direction: &State, product: &mut State) {
        match self.function {
            Some(function) => function.product(form, self.shared.t0, &self.shared.y0, direction, product),
            None => product.fill(0.0),
        }
    }

    pub(super) fn matrix(self, form: Form, matrix: &mut SparseMatrix) {
        if let Some(function) = self.function {
            function.matrix(form, self.shared.t0, &self.shared.y0, matrix);
        }
    }

    pub(super) fn pattern(self, form: Form) -> Sparsity {
        let zero = || Block::new(CsMat::zero((self.shared.y0.len(), self.shared.parameters.len())).view());
        self.function.map_or_else(|| Some(zero().pattern(form.parts().1)), |function| function.pattern(form))
    }
}
