//! The compiler's driver: takes a tape through the passes, in order. No pass knows the function's type or the device.

use crate::autodiff::{self, Csr};
use crate::base::{Error, Site};
use crate::ir::{Layout, Loops, Positions, Precision, Vector};
use crate::lower::{Lowered, Target, lower};
use crate::trace::{OpTape, Rerolled, TraceNode, reroll};

/// The outputs of the program, by number.
pub(super) const ENTRIES: usize = 0;
pub(super) const VALUE: usize = 1;
/// How many checks fail at each site, and then how many entries break the Cauchy-Riemann equations.
pub(super) const FAILURES: usize = 2;
/// For a holomorphic function, whether each entry breaks those equations.
pub(super) const VIOLATIONS: usize = 3;

/// A program for the value and the Jacobian, the Jacobian's pattern, and the sites of the checks.
///
/// `lengths` has the reals of each input. The program's last input is the parameters.
pub(super) fn compile(
    (tape, outputs): (OpTape, Vec<TraceNode>),
    lengths: &[usize],
    is_holomorphic: bool,
    target: Target,
) -> Result<(Lowered, Csr, Vec<Site>), Error> {
    let Rerolled { mut loops, inputs, value, failures, sites } =
        reroll(tape, &outputs, lengths, target.coalesces)?;

    let unknowns = &inputs[..lengths.len()];
    let (mut matrix, results) =
        autodiff::jacobian(&mut loops, target.precision, unknowns, &[value, failures])?;
    let (value, mut failures, mut violations) = (results[0], results[1], None);
    if is_holomorphic {
        let (complex, flags) = autodiff::holomorphic(&mut loops, &matrix, tolerance(target.precision));
        (matrix, failures, violations) = (complex, with_total(&mut loops, failures, flags), Some(flags));
    }

    let outputs: Vec<Vector> = [matrix.entries, value, failures].into_iter().chain(violations).collect();
    let outputs = outputs.iter().map(|(vector, len)| (Layout::reals_of(*len), std::slice::from_ref(vector)));
    let inputs: Vec<Layout> = inputs.iter().map(|&(_, len)| Layout::reals_of(len)).collect();
    Ok((lower(&loops, target, &inputs, &Vec::from_iter(outputs))?, matrix.pattern, sites))
}

/// The relative error in the Cauchy-Riemann equations that is put down to rounding.
fn tolerance(precision: Precision) -> f64 {
    match precision {
        Precision::Single => f32::EPSILON.sqrt().into(),
        Precision::Double => f64::EPSILON.sqrt(),
    }
}

/// `counts`, followed by the sum of `flags`.
fn with_total(loops: &mut Loops, counts: Vector, (flags, len): Vector) -> Vector {
    let total = loops.sum(flags, &Positions::listed([0, len]));
    (loops.concat([counts, (total, 1)]), counts.1 + 1)
}
