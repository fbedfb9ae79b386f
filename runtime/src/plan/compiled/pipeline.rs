//! The compiler's driver: takes a tape through the passes, in order. No pass knows the function's type or the device.

use super::recorded::blame_unmarked;
use super::transforms::{Derivative, Transformed, transform};
use crate::autodiff::Csr;
use crate::base::{Error, Site, memory};
use crate::ir::Layout;
use crate::lower::{Lowered, Target, lower};
use crate::trace::{CheckKind, OpTape, TraceNode, reroll};

/// The outputs of a program, by number. The first is the entries of its matrix, or its gradient or product.
pub(super) const DERIVATIVE: usize = 0;
pub(super) const VALUE: usize = 1;
/// How many checks fail at each site, and then how many entries break the Cauchy-Riemann equations.
pub(super) const FAILURES: usize = 2;
/// Beside a second derivative, the gradient. Beside a holomorphic Jacobian, whether each entry breaks those equations.
pub(super) const COMPANION: usize = 3;

/// About what the passes take beside the tape.
const BYTES_PER_OPERATION: usize = 48;

type CheckSites = Vec<(Site, CheckKind)>;

/// A program for the value and `derivative`, the pattern of that if it is a matrix, and the sites of the checks.
///
/// `lengths` has the reals of each input. The program's next input is the parameters, and its last is the
/// derivative's vectors, if it takes any.
pub(super) fn compile(
    (tape, outputs): (OpTape, Vec<TraceNode>),
    lengths: &[usize],
    derivative: &Derivative<'_>,
    target: Target,
) -> Result<(Lowered, Option<Csr>, CheckSites), Error> {
    memory::expect_many_buffers(tape.entries.len().saturating_mul(BYTES_PER_OPERATION));
    derivative.check(&tape, &outputs)?;
    let is_hessian = matches!(derivative, Derivative::Hessian { .. });
    let unmarked: Vec<Site> = tape.lowered.iter().map(|(_, callee)| callee.site()).collect();
    let mut function = reroll(tape, &outputs, lengths, target.coalesces, is_hessian)?;
    blame_unmarked(&mut function.sites, unmarked);
    let Transformed { outputs, pattern } = transform(&mut function, derivative, target.precision)?;

    let inputs: Vec<Layout> = function.inputs.iter().map(|&(_, len)| Layout::reals_of(len)).collect();
    let outputs = outputs.iter().map(|(vector, len)| (Layout::reals_of(*len), std::slice::from_ref(vector)));
    Ok((lower(&function.loops, target, &inputs, &Vec::from_iter(outputs))?, pattern, function.sites))
}
