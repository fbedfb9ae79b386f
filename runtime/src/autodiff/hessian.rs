//! The sparse Hessian: one triangle of the Jacobian of the gradient. Its pattern falls out of that Jacobian.

use super::jacobian::{SecondOrder, SparseEntries, differentiate};
use super::vjp::with_local_gradients;
use crate::base::Error;
use crate::ir::{Loops, Precision, Value, Vector};

/// The lower triangle of the Hessian of the sum of `value` times `weights`, with respect to `inputs`.
///
/// It also returns the gradient, followed by `others` as the new loops compute them.
pub fn hessian(
    loops: &mut Loops,
    precision: Precision,
    inputs: &[Vector],
    (value, weights): (Value, Value),
    others: &[Vector],
) -> Result<(SparseEntries, Vec<Vector>), Error> {
    let (unknowns, lens): (Vec<Value>, Vec<usize>) = inputs.iter().copied().unzip();
    let (adjoints, mut local_gradients) = with_local_gradients(loops, &[(value, weights)], &unknowns);
    let gradient = (loops.concat(adjoints.into_iter().zip(lens.iter().copied())), lens.iter().sum());

    let mut results: Vec<Vector> = [gradient].iter().chain(others).copied().collect();
    let fused = loops.fuse_siblings(&Vec::from_iter(results.iter().map(|&(result, _)| result)));
    results.iter_mut().for_each(|(result, _)| *result = fused(*result));
    local_gradients.iter_mut().flatten().for_each(|pair| *pair = (fused(pair.0), fused(pair.1)));
    loops.check("the gradient", &[results[0].0])?;

    let second_order = SecondOrder::new(loops, precision, results[0].0, local_gradients);
    differentiate(loops, precision, inputs, &results, Some(second_order))
}
