//! A function with bounds and a start, and its derivatives in the form that interior-point solvers take.

use std::fmt;
use std::ops::RangeInclusive;

use super::plans::{CompiledPlans, Coordinates, Plans, PreparedPlans};
use crate::backend::Device;
use crate::base::Error;
use crate::plan::{Function, ParameterValues, Parameters, RealSignature, Snapshot};

/// The problem of minimizing a function's first output, while the unknowns and its other outputs, the
/// constraints, stay within bounds. At first the unknowns are free, and each constraint must be zero.
///
/// An `Optimizer` solves it. Any other solver calls [`move_to`](Self::move_to), and then asks for what it needs
/// there. Values and first derivatives are each computed once for a point, and only if they are asked for.
///
/// ```
/// use sparse_jacobian::{nlp::NonlinearProgram, prelude::*};
///
/// #[sparse_jacobian]
/// fn problem(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[0] + x[2], x[0] * x[1]]
/// }
///
/// let mut program = NonlinearProgram::prepare(problem::bind(), &[1.0; 3])?;
/// program.set_constraint_bounds([1.0..=f64::INFINITY])?;
/// assert_eq!(program.jacobian_places(), [(0, 0), (0, 1)]);
/// assert_eq!(program.hessian_places()?, [(0, 0), (1, 0)]);
///
/// let (mut jacobian, mut hessian) = ([0.0; 2], [0.0; 2]);
/// program.move_to(&[2.0, 0.5, 1.0])?;
/// program.jacobian(&mut jacobian)?;
/// program.hessian(1.0, &[3.0], &mut hessian)?;
/// assert_eq!((program.objective()?, jacobian, hessian), (5.0, [0.5, 2.0], [2.0, 3.0]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
///
/// # Errors
/// A method fails if a length does not fit, or if a plan fails. The program stays usable.
pub struct NonlinearProgram<'f> {
    plans: Box<dyn Plans + 'f>,
    parameters: ParameterValues<f64>,
    snapshot: Snapshot,
    bounds: Vec<RangeInclusive<f64>>,
    constraint_bounds: Vec<RangeInclusive<f64>>,
    start: Vec<f64>,
    start_multipliers: Option<LagrangeMultipliers>,
    /// The unknowns that the objective depends on, and room for its partials by them.
    gradient: (Vec<usize>, Vec<f64>),
    jacobian_places: Coordinates,
    hessian_places: Option<Coordinates>,
    point: Vec<f64>,
    /// How the evaluation at `point` went, if there was one.
    values_outcome: Option<Result<(), Error>>,
    jacobian_outcome: Option<Result<(), Error>>,
    /// Room for the objective's factor and the multipliers.
    weights: Vec<f64>,
}

/// The dual variables. At an optimum, `∇f + Jᵀ constraints - lower + upper` is zero.
#[derive(Clone, Debug, PartialEq)]
pub struct LagrangeMultipliers {
    /// For each constraint, how much the objective falls as its bounds rise by one.
    pub constraints: Vec<f64>,
    /// Of each unknown's lower bound. None is negative.
    pub lower: Vec<f64>,
    /// Of each unknown's upper bound. None is negative.
    pub upper: Vec<f64>,
}

impl<'f> NonlinearProgram<'f> {
    /// A program on [prepared](Function::prepare) plans, which run `f` itself at each point.
    ///
    /// For an objective and constraints in two functions, pass [`constrained`](super::constrained).
    pub fn prepare<S: RealSignature<f64>>(f: impl Function<S> + 'f, start: &[f64]) -> Result<Self, Error> {
        let parameters = (ParameterValues::of(&f), Snapshot::of(&f));
        Self::new(Box::new(PreparedPlans::new(f, start)?), parameters, start)
    }

    /// A program on [compiled](Function::compile) plans, which take longer to make and are several times faster.
    ///
    /// They refuse a point at which `f` makes other decisions than at `start`, except between numbers.
    pub fn compile<S: RealSignature<f64>>(
        device: &impl Device,
        f: impl Function<S> + 'f,
        start: &[f64],
    ) -> Result<Self, Error> {
        let parameters = (ParameterValues::of(&f), Snapshot::of(&f));
        Self::new(Box::new(CompiledPlans::new(device, f, start)?), parameters, start)
    }

    fn new(
        plans: Box<dyn Plans + 'f>,
        (parameters, snapshot): (ParameterValues<f64>, Snapshot),
        start: &[f64],
    ) -> Result<Self, Error> {
        let (outputs, mut places) = plans.jacobian_places()?;
        let constraints = outputs.checked_sub(1).ok_or(Error::NotScalar { outputs })?;
        let partials = places.partition_point(|&(row, _)| row == 0);
        let columns = places.drain(..partials).map(|(_, column)| column).collect();
        places.iter_mut().for_each(|(row, _)| *row -= 1);
        Ok(Self {
            plans,
            parameters,
            snapshot,
            bounds: vec![f64::NEG_INFINITY..=f64::INFINITY; start.len()],
            constraint_bounds: vec![0.0..=0.0; constraints],
            start: start.to_vec(),
            start_multipliers: None,
            gradient: (columns, vec![0.0; partials]),
            jacobian_places: places,
            hessian_places: None,
            point: start.to_vec(),
            values_outcome: None,
            jacobian_outcome: None,
            weights: vec![0.0; outputs],
        })
    }

    /// Sets the range of each unknown. An end may be infinite, and equal ends fix the unknown.
    pub fn set_bounds(&mut self, ranges: impl IntoIterator<Item = RangeInclusive<f64>>) -> Result<(), Error> {
        replace(&mut self.bounds, ranges, "the bounds of the unknowns")
    }

    /// Sets the range of each constraint. An end may be infinite, and equal ends make an equation.
    pub fn set_constraint_bounds(
        &mut self,
        ranges: impl IntoIterator<Item = RangeInclusive<f64>>,
    ) -> Result<(), Error> {
        replace(&mut self.constraint_bounds, ranges, "the bounds of the constraints")
    }

    /// Sets where a solve starts. The solver chooses the multipliers.
    pub fn set_start(&mut self, x: &[f64]) -> Result<(), Error> {
        Error::check_vector("the start", self.start.len(), x.len())?;
        self.start.copy_from_slice(x);
        self.start_multipliers = None;
        Ok(())
    }

    /// Sets where a solve starts, and with which multipliers: as a rule, the optimum of a similar problem.
    pub fn set_warm_start(&mut self, x: &[f64], multipliers: &LagrangeMultipliers) -> Result<(), Error> {
        let LagrangeMultipliers { constraints, lower, upper } = multipliers;
        Error::check_vector("the constraints' multipliers", self.constraint_bounds.len(), constraints.len())?;
        Error::check_vector("the lower bounds' multipliers", self.bounds.len(), lower.len())?;
        Error::check_vector("the upper bounds' multipliers", self.bounds.len(), upper.len())?;
        self.set_start(x)?;
        self.start_multipliers = Some(multipliers.clone());
        Ok(())
    }

    /// Sets the arguments listed in `parameters(..)`: one bare, or a tuple in that order.
    pub fn set_parameters(&mut self, values: impl Parameters<f64>) -> Result<(), Error> {
        self.snapshot.check_parameters(&values)?;
        self.parameters.set(&values)?;
        self.forget_results();
        self.plans.set_parameters(&self.parameters)
    }

    /// The range of each unknown.
    pub fn bounds(&self) -> &[RangeInclusive<f64>] {
        &self.bounds
    }

    /// The range of each constraint.
    pub fn constraint_bounds(&self) -> &[RangeInclusive<f64>] {
        &self.constraint_bounds
    }

    /// Where a solve starts.
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// The multipliers of a warm start.
    pub fn start_multipliers(&self) -> Option<&LagrangeMultipliers> {
        self.start_multipliers.as_ref()
    }

    /// The constraint and the unknown of each entry of the Jacobian, from 0, sorted and with no duplicates.
    pub fn jacobian_places(&self) -> &[(usize, usize)] {
        &self.jacobian_places
    }

    /// The same for the Hessian's entries on and below its diagonal.
    ///
    /// The Hessian is planned when it is first needed, so a quasi-Newton method neither waits for it nor needs
    /// second derivatives to exist.
    pub fn hessian_places(&mut self) -> Result<&[(usize, usize)], Error> {
        match &mut self.hessian_places {
            Some(places) => Ok(places),
            none => {
                let places = self.plans.plan_hessian()?;
                self.plans.set_parameters(&self.parameters)?;
                Ok(none.insert(places))
            }
        }
    }

    /// Sets the point that later results are for. If it has the same bits as before, they are not computed again.
    pub fn move_to(&mut self, x: &[f64]) -> Result<(), Error> {
        let is_same = bytemuck::cast_slice::<f64, u64>(x) == bytemuck::cast_slice::<f64, u64>(&self.point);
        if is_same { Ok(()) } else { self.move_to_new(x) }
    }

    /// The same with no comparison, for a solver that knows when its point is new.
    pub(super) fn move_to_new(&mut self, x: &[f64]) -> Result<(), Error> {
        Error::check_vector("the point", self.point.len(), x.len())?;
        self.point.copy_from_slice(x);
        self.forget_results();
        Ok(())
    }

    /// The objective. This computes no derivative.
    pub fn objective(&mut self) -> Result<f64, Error> {
        let mut objective = [0.0];
        self.evaluate_values()?;
        self.plans.read_values(0, &mut objective).map(|()| objective[0])
    }

    /// Writes the value of each constraint. This computes no derivative.
    pub fn constraints(&mut self, values: &mut [f64]) -> Result<(), Error> {
        Error::check_vector("the constraints", self.constraint_bounds.len(), values.len())?;
        self.evaluate_values()?;
        self.plans.read_values(1, values)
    }

    /// Writes the objective's derivative by each unknown.
    pub fn gradient(&mut self, gradient: &mut [f64]) -> Result<(), Error> {
        Error::check_vector("the gradient", self.point.len(), gradient.len())?;
        self.evaluate_jacobian()?;
        let (columns, partials) = &mut self.gradient;
        if columns.len() == gradient.len() {
            return self.plans.read_jacobian(0, gradient);
        }
        self.plans.read_jacobian(0, partials)?;
        gradient.fill(0.0);
        columns.iter().zip(partials).for_each(|(&column, partial)| gradient[column] = *partial);
        Ok(())
    }

    /// Writes the constraints' Jacobian, in the order of [`jacobian_places`](Self::jacobian_places).
    pub fn jacobian(&mut self, entries: &mut [f64]) -> Result<(), Error> {
        Error::check_vector("the Jacobian's entries", self.jacobian_places.len(), entries.len())?;
        self.evaluate_jacobian()?;
        self.plans.read_jacobian(self.gradient.0.len(), entries)
    }

    /// Writes the Hessian of the objective times `factor` plus each constraint times its multiplier, in the order
    /// of [`hessian_places`](Self::hessian_places).
    pub fn hessian(&mut self, factor: f64, multipliers: &[f64], entries: &mut [f64]) -> Result<(), Error> {
        Error::check_vector("the multipliers", self.constraint_bounds.len(), multipliers.len())?;
        Error::check_vector("the Hessian's entries", self.hessian_places()?.len(), entries.len())?;
        self.weights[0] = factor;
        self.weights[1..].copy_from_slice(multipliers);
        self.plans.hessian(&self.point, &self.weights, entries)
    }

    fn forget_results(&mut self) {
        (self.values_outcome, self.jacobian_outcome) = (None, None);
    }

    fn evaluate_values(&mut self) -> Result<(), Error> {
        self.values_outcome.get_or_insert_with(|| self.plans.evaluate_values(&self.point)).clone()
    }

    fn evaluate_jacobian(&mut self) -> Result<(), Error> {
        self.jacobian_outcome.get_or_insert_with(|| self.plans.evaluate_jacobian(&self.point)).clone()
    }
}

fn replace(
    bounds: &mut Vec<RangeInclusive<f64>>,
    ranges: impl IntoIterator<Item = RangeInclusive<f64>>,
    what: &'static str,
) -> Result<(), Error> {
    let ranges: Vec<_> = ranges.into_iter().collect();
    Error::check_vector(what, bounds.len(), ranges.len())?;
    let holds_no_number = |range: &RangeInclusive<f64>| {
        range.is_empty() || *range.start() == f64::INFINITY || *range.end() == f64::NEG_INFINITY
    };
    if let Some(index) = ranges.iter().position(holds_no_number) {
        return Err(Error::EmptyRange { what, index, range: ranges[index].clone() });
    }
    *bounds = ranges;
    Ok(())
}

impl fmt::Debug for NonlinearProgram<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NonlinearProgram")
            .field("unknowns", &self.bounds.len())
            .field("constraints", &self.constraint_bounds.len())
            .field("jacobian_entries", &self.jacobian_places.len())
            .field("hessian_entries", &self.hessian_places.as_ref().map(Vec::len))
            .finish_non_exhaustive()
    }
}
