//! diffsol's traits, each method of which is one call into `callback.rs`.
//!
//! An `Ode` with no further function is its own right-hand side and initial state, so that it can be part of a user's own
//! `OdeEquations`. With an output it cannot be, as `nout` must then tell two different numbers.

use std::sync::LazyLock;

use diffsol::op::OpStatistics;
use diffsol::{
    ConstantOp, ConstantOpSens, ConstantOpSensAdjoint, FaerContext, LinearOp, LinearOpTranspose, Matrix,
    NonLinearOp, NonLinearOpAdjoint, NonLinearOpJacobian, NonLinearOpSens, NonLinearOpSensAdjoint,
    OdeEquations, OdeEquationsRef, Op, Vector, VectorCommon,
};

use super::Ode;
use super::binding::Bind;
use super::callback::Form::{Adjoint, Direct};
use super::callback::{AnyOde, Callback, MassCallback, SparseMatrix, Sparsity, StartCallback, State};
use super::equation::By::{Parameters, States};
use super::equation::{Extended, Extras, Role};
use crate::base::Error;
use crate::plan::RealSignature;

static CONTEXT: LazyLock<FaerContext> = LazyLock::new(FaerContext::default);

fn numbers(state: &State) -> &[f64] {
    state.inner().col_as_slice(0)
}

/// Implements `Op`, given the number of outputs and the calls so far.
macro_rules! operators {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $outputs:expr, $calls:expr;)*) => {$(
        impl<$($generics)*> Op for $type {
            type T = f64;
            type V = State;
            type M = SparseMatrix;
            type C = FaerContext;

            fn context(&self) -> &FaerContext {
                &CONTEXT
            }

            fn nstates(&self) -> usize {
                self.shared.y0.len()
            }

            fn nout(&self) -> usize {
                let $this = self;
                $outputs
            }

            fn nparams(&self) -> usize {
                self.shared.parameters.len()
            }

            fn statistics(&self) -> OpStatistics {
                let $this = self;
                $calls
            }
        }
    )*};
}

operators! {
    [] Callback<'_>: |callback| callback.equation.outputs(), callback.calls();
    [] MassCallback<'_>: |_mass| _mass.nstates(), OpStatistics::default();
    [] StartCallback<'_>: |_start| _start.nstates(), OpStatistics::default();
    [] AnyOde<'_>: |ode| ode.outputs(), ode.rhs_callback().calls();
    [S: RealSignature<f64>, B, X: Extras] Ode<S, B, X>: |ode|
        ode.extras.find(Role::Output).map_or(ode.nstates(), |output| output.outputs()), ode.shared.calls.borrow().clone();
}

/// Implements the traits of a function of the state, given its [`Callback`].
macro_rules! functions {
    ($([$($generics:tt)*] $type:ty: $callback:expr;)*) => {$(
        impl<$($generics)*> NonLinearOp for $type {
            fn call_inplace(&self, y: &State, t: f64, value: &mut State) {
                value.for_each_batch_host([y], |value, [y], _| $callback(self).value(t, y, value));
            }
        }

        functions! { @derivatives [$($generics)*] $type: $callback,
            NonLinearOpJacobian { jac_mul_inplace jacobian_inplace jacobian_sparsity } Direct(States)
        }
        functions! { @derivatives [$($generics)*] $type: $callback,
            NonLinearOpAdjoint { jac_transpose_mul_inplace adjoint_inplace adjoint_sparsity } Adjoint(States)
        }
        functions! { @derivatives [$($generics)*] $type: $callback,
            NonLinearOpSens { sens_mul_inplace sens_inplace sens_sparsity } Direct(Parameters)
        }
        functions! { @derivatives [$($generics)*] $type: $callback,
            NonLinearOpSensAdjoint { sens_transpose_mul_inplace sens_adjoint_inplace sens_adjoint_sparsity } Adjoint(Parameters)
        }
    )*};
    (@derivatives [$($generics:tt)*] $type:ty: $callback:expr, $trait:ident { $product:ident $matrix:ident $pattern:ident } $form:expr) => {
        impl<$($generics)*> $trait for $type {
            fn $product(&self, y: &State, t: f64, direction: &State, product: &mut State) {
                $callback(self).product($form, t, numbers(y), direction, product);
            }

            fn $matrix(&self, y: &State, t: f64, matrix: &mut SparseMatrix) {
                $callback(self).matrix($form, t, numbers(y), matrix);
            }

            fn $pattern(&self) -> Sparsity {
                $callback(self).pattern($form)
            }
        }
    };
}

functions! {
    [] Callback<'_>: Callback::clone;
    [S: RealSignature<f64>, B: Bind<S>] Ode<S, B>: Self::callback;
}

/// Implements the traits of an initial state, given its [`StartCallback`].
macro_rules! starts {
    ($([$($generics:tt)*] $type:ty: $callback:expr;)*) => {$(
        impl<$($generics)*> ConstantOp for $type {
            fn call_inplace(&self, _: f64, y: &mut State) {
                y.for_each_batch_host([], |y, [], _| $callback(self).value(y));
            }
        }

        starts! { @derivatives [$($generics)*] $type: $callback,
            ConstantOpSens { sens_mul_inplace sens_inplace sens_sparsity } Direct(Parameters)
        }
        starts! { @derivatives [$($generics)*] $type: $callback,
            ConstantOpSensAdjoint { sens_transpose_mul_inplace sens_adjoint_inplace sens_adjoint_sparsity } Adjoint(Parameters)
        }
    )*};
    (@derivatives [$($generics:tt)*] $type:ty: $callback:expr, $trait:ident { $product:ident $matrix:ident $pattern:ident } $form:expr) => {
        impl<$($generics)*> $trait for $type {
            fn $product(&self, _: f64, direction: &State, product: &mut State) {
                $callback(self).product($form, direction, product);
            }

            fn $matrix(&self, _: f64, matrix: &mut SparseMatrix) {
                $callback(self).matrix($form, matrix);
            }

            fn $pattern(&self) -> Sparsity {
                $callback(self).pattern($form)
            }
        }
    };
}

starts! {
    [] StartCallback<'_>: StartCallback::clone;
    [S: RealSignature<f64>, B: Bind<S>] Ode<S, B>: Self::start_callback;
}

macro_rules! mass {
    ($($trait:ident { $product:ident $matrix:ident $pattern:ident } transposed = $transposed:literal;)*) => {$(
        impl $trait for MassCallback<'_> {
            fn $product(&self, x: &State, _: f64, beta: f64, y: &mut State) {
                self.matrix.multiply($transposed, x.inner(), beta, y.inner_mut());
            }

            fn $matrix(&self, _: f64, matrix: &mut SparseMatrix) {
                matrix.inner_mut().iter_mut().for_each(|matrix| self.matrix.block.write($transposed, 1.0, matrix.val_mut()));
            }

            fn $pattern(&self) -> Sparsity {
                Some(self.matrix.block.pattern($transposed))
            }
        }
    )*};
}

mass! {
    LinearOp { gemv_inplace matrix_inplace sparsity } transposed = false;
    LinearOpTranspose { gemv_transpose_inplace transpose_inplace transpose_sparsity } transposed = true;
}

/// Implements `OdeEquations`, given the [`AnyOde`], the right-hand side, the initial state and the parameters' setter.
macro_rules! equations {
    ($([$($generics:tt)*] $type:ty: $erased:expr, $rhs_type:ty = $rhs:expr, $init_type:ty = $init:expr, $set:expr;)*) => {$(
        impl<'a, $($generics)*> OdeEquationsRef<'a> for $type {
            type Rhs = $rhs_type;
            type Init = $init_type;
            type Mass = MassCallback<'a>;
            type Root = Callback<'a>;
            type Out = Callback<'a>;
            type Reset = Callback<'a>;
        }

        impl<$($generics)*> OdeEquations for $type {
            fn rhs(&self) -> <Self as OdeEquationsRef<'_>>::Rhs {
                $rhs(self)
            }

            fn init(&self) -> <Self as OdeEquationsRef<'_>>::Init {
                $init(self)
            }

            fn mass(&self) -> Option<MassCallback<'_>> {
                $erased(self).mass_callback()
            }

            fn root(&self) -> Option<Callback<'_>> {
                $erased(self).extra(Role::Events)
            }

            fn out(&self) -> Option<Callback<'_>> {
                $erased(self).extra(Role::Output)
            }

            fn reset(&self) -> Option<Callback<'_>> {
                $erased(self).extra(Role::Jump)
            }

            fn set_params(&mut self, parameters: &State) {
                $set(self, numbers(parameters));
            }

            fn get_params(&self, parameters: &mut State) {
                parameters.inner_mut().col_as_slice_mut(0).iter_mut().zip(&self.shared.parameters).for_each(|(to, from)| *to = *from);
            }
        }
    )*};
}

equations! {
    // It is only ever built with the parameters that it has.
    [] AnyOde<'_>: AnyOde::clone, Callback<'a> = |ode: &Self| ode.rhs_callback(), StartCallback<'a> = |ode: &Self| ode.start_callback(), |_, _| ();
    [S: RealSignature<f64>, B: Bind<S>] Ode<S, B>:
        Self::erased, &'a Self = std::convert::identity, &'a Self = std::convert::identity, Self::take_numbers;
    [S: RealSignature<f64>, B: Bind<S>, X: Extras, S2: RealSignature<f64>, B2: Bind<S2>] Ode<S, B, Extended<X, S2, B2>>:
        Self::erased, Callback<'a> = Self::callback, StartCallback<'a> = Self::start_callback, Self::take_numbers;
}

impl<S: RealSignature<f64>, B: Bind<S>, X: Extras> Ode<S, B, X> {
    pub(super) fn erased(&self) -> AnyOde<'_> {
        AnyOde { rhs: &self.rhs, extras: &self.extras, shared: &self.shared }
    }

    fn callback(&self) -> Callback<'_> {
        self.erased().rhs_callback()
    }

    fn start_callback(&self) -> StartCallback<'_> {
        self.erased().start_callback()
    }

    /// Equations with no parameters ignore what they are given.
    fn take_numbers(&mut self, numbers: &[f64]) {
        match Error::check_vector("the parameters", self.shared.parameters.len(), numbers.len()) {
            Ok(()) => self.shared.parameters.copy_from_slice(numbers),
            Err(error) if B::HAS_PARAMETERS => *self.shared.error.get_mut() = Some(error),
            Err(_) => {}
        }
    }
}
