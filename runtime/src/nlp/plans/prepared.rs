//! Plans that run the function itself at each point.

use super::{Coordinates, PLANNED, Plans, lower_triangle, places};
use crate::base::Error;
use crate::plan::{
    Derivatives, Function, HessianPlan, ParameterValues, Plan, RealSignature, Rebound, ValuePlan,
};

pub(in crate::nlp) struct PreparedPlans<S: RealSignature<f64>, F> {
    f: Rebound<F, f64>,
    /// The point at which the plans are made.
    origin: Vec<f64>,
    value_plan: ValuePlan<S>,
    values: Vec<f64>,
    jacobian: Plan<S>,
    hessian: Option<HessianPlan<S>>,
}

impl<S: RealSignature<f64>, F: Function<S>> PreparedPlans<S, F> {
    pub(in crate::nlp) fn new(f: F, x: &[f64]) -> Result<Self, Error> {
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
