//! The sparse Hessian: one triangle of the Jacobian of the gradient. Its pattern falls out of that Jacobian.

use super::jacobian::{SecondOrder, SparseEntries, differentiate};
use super::vjp::gradient_with_local_ones;
use crate::base::Error;
use crate::ir::{Loops, Precision, Value, Vector};

/// The lower triangle of the Hessian of the sum of a value times its weights, with respect to `inputs`.
///
/// It also returns the gradient, followed by `others` as the new loops compute them.
pub fn hessian(
    loops: &mut Loops,
    precision: Precision,
    inputs: &[Vector],
    weighted: (Value, Value),
    others: &[Vector],
) -> Result<(SparseEntries, Vec<Vector>), Error> {
    let (gradient, mut local_gradients) = gradient_with_local_ones(loops, weighted, inputs);
    let mut results: Vec<Vector> = [gradient].iter().chain(others).copied().collect();
    let fused = loops.fuse_siblings(&mut results);
    local_gradients.iter_mut().flatten().for_each(|pair| *pair = (fused(pair.0), fused(pair.1)));
    loops.check("the gradient", &[results[0].0])?;

    let second_order = SecondOrder::new(loops, precision, results[0].0, local_gradients);
    differentiate(loops, precision, inputs, &results, Some(second_order))
}
