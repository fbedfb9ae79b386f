//! Lowers the loop IR to a program of kernels.
//!
//! All that a program writes lies in one buffer, the *arena*: first the outputs, then the values that pass between
//! kernels, then the pool of constants.

mod fuse;
mod place;
mod pool;
mod repeats;
mod schedule;
mod summary;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tile;

use std::ops::Range;

pub use summary::Summary;

use crate::base::{Error, limits};
use crate::ir::{Buffer, Kernel, Layout, Loops, Precision, Program, Value};
use fuse::Fuser;
use place::Placement;
use pool::ConstantPool;
use schedule::Schedule;

const ARENA: Buffer = Buffer::Output(0);
/// Holds the one output of a program that runs once.
const OWN_BUFFER: Buffer = Buffer::Output(1);

/// What a program is made for.
#[derive(Clone, Copy)]
pub struct Target {
    pub precision: Precision,
    /// Whether neighboring rows should touch neighboring numbers, as on a GPU, rather than each have its own together.
    pub coalesces: bool,
    /// Whether it runs once, for the one output of an array operation. That output then has the second buffer to itself.
    /// Constants are loaded, so that the same code serves for other numbers and a device need not compile it again.
    pub runs_once: bool,
}

pub struct Lowered {
    pub program: Program,
    /// Where each output lies in its buffer, in reals.
    pub outputs: Vec<Range<usize>>,
    /// What the arena must hold before the first run, besides zeros: offsets, with the numbers from there on.
    pub constants: [(usize, Vec<f64>); 2],
    pub summary: Summary,
}

/// A program that writes the planes of each of `outputs`.
pub fn lower(
    loops: &Loops,
    target: Target,
    inputs: &[Layout],
    outputs: &[(Layout, &[Value])],
) -> Result<Lowered, Error> {
    let _span = tracing::info_span!("emit").entered();
    let results: Vec<Value> = outputs.iter().flat_map(|(_, planes)| *planes).copied().collect();
    loops.check("differentiation", &results)?;

    let mut schedule = Schedule::new(loops, &results);
    let Placement { outputs, homes, nests, fixed, end } = place::place(&schedule, target, outputs);
    let mut pool = ConstantPool::new(end);
    let mut fuser = Fuser { schedule: &mut schedule, homes: &homes, pool: &mut pool, inputs, target };
    let stages =
        nests.into_values().map(|nests| nests.into_iter().flat_map(|nest| fuser.kernels(nest)).collect());
    let mut stages: Vec<Vec<_>> = stages.collect();
    if !target.coalesces && !target.runs_once {
        repeats::make_alike(stages.iter_mut().flatten());
    }
    place_lookups(loops, target, &mut pool, &mut stages)?;

    let own_buffer = outputs.first().filter(|_| target.runs_once).map(Range::len);
    let summary = Summary::new(&stages, &loops.routines);
    let program = Program {
        precision: target.precision,
        inputs: inputs.iter().map(|layout| layout.reals()).collect(),
        outputs: [pool.end()].into_iter().chain(own_buffer).collect(),
        kernels: stages.into_iter().flatten().collect(),
        runs_once: target.runs_once,
        routines: loops.routines.clone(),
    };
    debug_assert_eq!(program.check_single_assignment(), Ok(()));
    Ok(Lowered { program, outputs, constants: [(0, fixed), (end, pool.into_numbers())], summary })
}

/// Copies the arrays that look-ups read to the pool, and tells the kernels where they are.
fn place_lookups(
    loops: &Loops,
    target: Target,
    pool: &mut ConstantPool,
    stages: &mut [Vec<Kernel>],
) -> Result<(), Error> {
    limits::table_numbers(target.precision == Precision::Single).check(loops.lookups().size())?;
    let start = pool.stream(loops.lookups().numbers()).place.offset;
    stages.iter_mut().flatten().for_each(|kernel| kernel.locate_lookups(ARENA, start..pool.end()));
    Ok(())
}
