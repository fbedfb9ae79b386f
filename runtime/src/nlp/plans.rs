//! The three plans behind a program, prepared or compiled: for values, the Jacobian and the Lagrangian's Hessian.

use sprs::CsMatView;

use crate::base::{Error, memory};
use crate::plan::{Derivatives, Function, HessianPlan, Options, ParameterValues, Plan, RealSignature};
use crate::plan::{Rebound, ValuePlan};

/// The row and the column of each entry of a matrix.
pub(super) type Coordinates = Vec<(usize, usize)>;

/// Output 0 is the objective. Each `read` fills its slice from the latest evaluation, starting at number `first`.
pub(super) trait Plans {
    fn set_parameters(&mut self, values: &ParameterValues<f64>) -> Result<(), Error>;

    /// The number of outputs, and the Jacobian's entries row by row.
    fn jacobian_places(&self) -> Result<(usize, Coordinates), Error>;

    /// Makes the Hessian's plan, and returns its entries on and below the diagonal.
    fn plan_hessian(&mut self) -> Result<Coordinates, Error>;

    fn evaluate_values(&mut self, x: &[f64]) -> Result<(), Error>;

    fn read_values(&self, first: usize, values: &mut [f64]) -> Result<(), Error>;

    fn evaluate_jacobian(&mut self, x: &[f64]) -> Result<(), Error>;

    fn read_jacobian(&self, first: usize, entries: &mut [f64]) -> Result<(), Error>;

    /// Must follow [`plan_hessian`](Self::plan_hessian).
    fn hessian(&mut self, x: &[f64], weights: &[f64], entries: &mut [f64]) -> Result<(), Error>;
}

const PLANNED: &str = "the program plans the Hessian before it asks for one";

fn lower_triangle() -> Options {
    Options::default().lower_triangle(true)
}

fn places(matrix: CsMatView<'_, f64>) -> Result<Coordinates, Error> {
    let mut places = memory::with_capacity(matrix.nnz())?;
    places.extend(matrix.iter().map(|(_, place)| place));
    Ok(places)
}

pub(super) struct PreparedPlans<S: RealSignature<f64>, F> {
    f: Rebound<F, f64>,
    /// The point at which the plans are made.
    origin: Vec<f64>,
    value_plan: ValuePlan<S>,
    values: Vec<f64>,
    jacobian: Plan<S>,
    hessian: Option<HessianPlan<S>>,
}

impl<S: RealSignature<f64>, F: Function<S>> PreparedPlans<S, F> {
    pub(super) fn new(f: F, x: &[f64]) -> Result<Self, Error> {
        let f = Rebound { parameters: ParameterValues::of(&f), f };
        let jacobian = f.prepare(x)?;
        let values = jacobian.value().to_vec();
        Ok(Self { f, origin: x.to_vec(), value_plan: ValuePlan::new(), values, jacobian, hessian: None })
    }
}

impl<S: RealSignature<f64>, F: Function<S>> Plans for PreparedPlans<S, F> {
    fn set_parameters(&mut self, values: &ParameterValues<f64>) -> Result<(), Error> {
        self.f.parameters.set(&values)
    }

    fn jacobian_places(&self) -> Result<(usize, Coordinates), Error> {
        Ok((self.values.len(), places(self.jacobian.jacobian())?))
    }

    fn plan_hessian(&mut self) -> Result<Coordinates, Error> {
        let plan =
            self.f.f.prepare_lagrangian(&self.origin, &vec![0.0; self.values.len()], lower_triangle())?;
        places(self.hessian.insert(plan).hessian())
    }

    fn evaluate_values(&mut self, x: &[f64]) -> Result<(), Error> {
        self.value_plan.evaluate(&self.f, x, &mut self.values)
    }

    fn read_values(&self, first: usize, values: &mut [f64]) -> Result<(), Error> {
        values.copy_from_slice(&self.values[first..][..values.len()]);
        Ok(())
    }

    fn evaluate_jacobian(&mut self, x: &[f64]) -> Result<(), Error> {
        self.jacobian.evaluate(&self.f, x)
    }

    fn read_jacobian(&self, first: usize, entries: &mut [f64]) -> Result<(), Error> {
        entries.copy_from_slice(&self.jacobian.jacobian().data()[first..][..entries.len()]);
        Ok(())
    }

    fn hessian(&mut self, x: &[f64], weights: &[f64], entries: &mut [f64]) -> Result<(), Error> {
        let plan = self.hessian.as_mut().expect(PLANNED);
        plan.evaluate_lagrangian(&self.f, x, weights)?;
        entries.copy_from_slice(plan.hessian().data());
        Ok(())
    }
}
