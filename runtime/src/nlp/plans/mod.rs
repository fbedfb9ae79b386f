//! The three plans behind a program, prepared or compiled: for values, the Jacobian and the Lagrangian's Hessian.

mod compiled;
mod prepared;

pub(super) use compiled::CompiledPlans;
pub(super) use prepared::PreparedPlans;
use sprs::CsMatView;

use crate::base::{Error, memory};
use crate::plan::{Options, ParameterValues};

/// The row and the column of each entry of a matrix.
pub(super) type Coordinates = Vec<(usize, usize)>;

/// Output 0 is the objective. Each `read` fills its slice from the latest evaluation, starting at number `first`.
pub(super) trait Plans {
    fn set_parameters(&mut self, values: &ParameterValues<f64>) -> Result<(), Error>;

    /// The number of outputs, and the Jacobian's entries row by row.
    fn jacobian_places(&self) -> Result<(usize, Coordinates), Error>;

    /// Makes the Hessian's plan with the parameters as bound, and returns its entries on and below the diagonal.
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
