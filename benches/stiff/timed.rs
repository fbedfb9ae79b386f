//! Equations that pass each of diffsol's calls on, and add up the time that it takes.

use std::cell::Cell;
use std::time::{Duration, Instant};

use diffsol::{
    FaerContext, FaerSparseMat, FaerVec, LinearOp, Matrix, NonLinearOp, NonLinearOpJacobian, NonLinearOpSens,
    OdeEquations, OdeEquationsRef, Op,
};

pub type Sparse = FaerSparseMat<f64>;
type State = FaerVec<f64>;
type Sparsity = Option<<Sparse as Matrix>::Sparsity>;

#[derive(Clone, Copy)]
enum Kind {
    Value,
    Matrix,
    /// With the Jacobian that the first product at a point computes.
    Product,
    Mass,
}

thread_local! {
    static SPENT: Cell<[Duration; 4]> = Cell::default();
}

/// For each kind of call, the time since this was last asked.
pub fn time_in_callbacks() -> [Duration; 4] {
    SPENT.take()
}

fn timed(kind: Kind, call: impl FnOnce()) {
    let (mut spent, start) = (SPENT.get(), Instant::now());
    call();
    spent[kind as usize] += start.elapsed();
    SPENT.set(spent);
}

pub struct Timed<T>(pub T);

pub trait SparseOp: Op<T = f64, V = State, M = Sparse, C = FaerContext> {}

impl<T: Op<T = f64, V = State, M = Sparse, C = FaerContext>> SparseOp for T {}

impl<T: SparseOp> Op for Timed<T> {
    type T = f64;
    type V = State;
    type M = Sparse;
    type C = FaerContext;

    fn context(&self) -> &FaerContext {
        self.0.context()
    }

    fn nstates(&self) -> usize {
        self.0.nstates()
    }

    fn nout(&self) -> usize {
        self.0.nout()
    }

    fn nparams(&self) -> usize {
        self.0.nparams()
    }
}

macro_rules! forward {
    ($($trait:ident { $($method:ident($($name:ident: $type:ty),*) as $kind:ident;)* $(=> $pattern:ident)? })*) => {$(
        impl<T: SparseOp + $trait> $trait for Timed<T> {
            $(fn $method(&self, $($name: $type),*) {
                timed(Kind::$kind, || self.0.$method($($name),*));
            })*

            $(fn $pattern(&self) -> Sparsity {
                self.0.$pattern()
            })?
        }
    )*};
}

forward! {
    NonLinearOp { call_inplace(y: &State, t: f64, value: &mut State) as Value; }
    NonLinearOpJacobian {
        jac_mul_inplace(y: &State, t: f64, v: &State, product: &mut State) as Product;
        jacobian_inplace(y: &State, t: f64, matrix: &mut Sparse) as Matrix;
        => jacobian_sparsity
    }
    NonLinearOpSens {
        sens_mul_inplace(y: &State, t: f64, v: &State, product: &mut State) as Product;
        sens_inplace(y: &State, t: f64, matrix: &mut Sparse) as Matrix;
        => sens_sparsity
    }
    LinearOp {
        gemv_inplace(x: &State, t: f64, beta: f64, y: &mut State) as Mass;
        matrix_inplace(t: f64, matrix: &mut Sparse) as Mass;
        => sparsity
    }
}

impl<'a, E: SparseOp + OdeEquationsRef<'a>> OdeEquationsRef<'a> for Timed<E> {
    type Rhs = Timed<E::Rhs>;
    type Mass = Timed<E::Mass>;
    type Out = Timed<E::Out>;
    type Init = E::Init;
    type Root = E::Root;
    type Reset = E::Reset;
}

impl<E: SparseOp + OdeEquations> OdeEquations for Timed<E> {
    fn rhs(&self) -> <Self as OdeEquationsRef<'_>>::Rhs {
        Timed(self.0.rhs())
    }

    fn mass(&self) -> Option<<Self as OdeEquationsRef<'_>>::Mass> {
        self.0.mass().map(Timed)
    }

    fn out(&self) -> Option<<Self as OdeEquationsRef<'_>>::Out> {
        self.0.out().map(Timed)
    }

    fn init(&self) -> <Self as OdeEquationsRef<'_>>::Init {
        self.0.init()
    }

    fn set_params(&mut self, parameters: &State) {
        self.0.set_params(parameters);
    }

    fn get_params(&self, parameters: &mut State) {
        self.0.get_params(parameters);
    }
}
