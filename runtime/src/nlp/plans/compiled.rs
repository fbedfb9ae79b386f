//! Plans that run kernels. Each result is copied once, from the device to the solver's array.

use super::{Coordinates, PLANNED, Plans, lower_triangle, places};
use crate::backend::Device;
use crate::base::Error;
use crate::plan::{
    Compiled, CompiledHessian, CompiledValue, Derivatives, Function, Options, ParameterValues, RealSignature,
};

pub(in crate::nlp) struct CompiledPlans<S: RealSignature<f64>, F, D: Device> {
    f: F,
    /// The point at which the plans are made, so that all fix the same decisions.
    origin: Vec<f64>,
    values: CompiledValue<S, D>,
    jacobian: Compiled<S, D>,
    hessian: Option<CompiledHessian<S, D>>,
}

impl<S: RealSignature<f64>, F: Function<S>, D: Device> CompiledPlans<S, F, D> {
    pub(in crate::nlp) fn new(device: &D, f: F, x: &[f64]) -> Result<Self, Error> {
        let (values, jacobian) =
            (f.compile_value(device, x)?, f.compile_with(device, x, Options::default().matrix_only())?);
        Ok(Self { f, origin: x.to_vec(), values, jacobian, hessian: None })
    }
}

impl<S: RealSignature<f64>, F: Function<S>, D: Device> Plans for CompiledPlans<S, F, D> {
    fn set_parameters(&mut self, values: &ParameterValues<f64>) -> Result<(), Error> {
        self.values.set_parameters(values)?;
        self.jacobian.set_parameters(values)?;
        self.hessian.iter_mut().try_for_each(|hessian| hessian.set_parameters(values))
    }

    fn jacobian_places(&self) -> Result<(usize, Coordinates), Error> {
        Ok((self.values.value().len(), places(self.jacobian.jacobian().to_sprs()?.view())?))
    }

    fn plan_hessian(&mut self) -> Result<Coordinates, Error> {
        let outputs = self.values.value();
        let weights = vec![0.0; outputs.len()];
        let plan = self.f.compile_lagrangian(
            outputs.device(),
            &self.origin,
            &weights,
            lower_triangle().matrix_only(),
        )?;
        places(self.hessian.insert(plan).hessian().to_sprs()?.view())
    }

    fn evaluate_values(&mut self, x: &[f64]) -> Result<(), Error> {
        self.values.evaluate(x)
    }

    fn read_values(&self, first: usize, values: &mut [f64]) -> Result<(), Error> {
        self.values.value().read_from(first, values)
    }

    fn evaluate_jacobian(&mut self, x: &[f64]) -> Result<(), Error> {
        self.jacobian.evaluate(x)
    }

    fn read_jacobian(&self, first: usize, entries: &mut [f64]) -> Result<(), Error> {
        self.jacobian.jacobian().values().read_from(first, entries)
    }

    fn hessian(&mut self, x: &[f64], weights: &[f64], entries: &mut [f64]) -> Result<(), Error> {
        let plan = self.hessian.as_mut().expect(PLANNED);
        plan.evaluate_lagrangian(x, weights)?;
        plan.hessian().values().read(entries)
    }
}
