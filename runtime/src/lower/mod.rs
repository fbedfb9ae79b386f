//! Lowers the loop IR to a program of kernels.
//!
//! All that a program writes lies in one buffer, the *arena*: first the outputs, then the values that pass between
//! kernels, then the pool of constants.
//!
//! `schedule` chooses the values that go to memory, `place` gives them addresses, and `fuse` writes the loops that store
//! them. `unroll`, `owners` and `interleave` rearrange the rows of those loops, and `tile` makes kernels of them.

mod fuse;
mod interleave;
mod owners;
mod place;
mod pool;
mod repeats;
mod row_loop;
mod schedule;
mod summary;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tile;
mod unroll;

use std::ops::Range;

pub use summary::Summary;

use crate::base::{Error, limits};
use crate::ir::{Buffer, Fusion, Kernel, Layout, Loops, Precision, Program, Value};
use fuse::Fuser;
use interleave::Interleaving;
use place::Placement;
use pool::ConstantPool;
use row_loop::RowLoop;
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
    pub concurrency: Concurrency,
    /// Whether it runs once, for the one output of an array operation. That output then has the second buffer to itself.
    /// Constants are loaded, so that the same code serves for other numbers and a device need not compile it again.
    pub runs_once: bool,
}

/// What runs side by side on a device.
#[derive(Clone, Copy)]
pub enum Concurrency {
    /// So many threads, or else those of the current pool. Asking for their number starts them.
    Threads(Option<usize>),
    /// So many blocks of a GPU's threads. With none, no loops are fused.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    Blocks(usize),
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
    let Placement { outputs, homes, nests, mut fixed, passing } = place::place(&schedule, target, outputs);
    let mut pool = ConstantPool::new(passing.end);
    let mut fuser = Fuser { schedule: &mut schedule, homes: &homes, pool: &mut pool, inputs, target };
    let row_loops = nests.into_values().flatten().map(|nest| fuser.row_loop(nest)).collect();
    drop(homes);
    let StagedKernels { mut kernels, stages, fusion } =
        kernels(row_loops, passing, &mut fixed, &mut pool, target);
    place_lookups(loops, target, &mut pool, &mut kernels)?;

    let own_buffer = outputs.first().filter(|_| target.runs_once).map(Range::len);
    let program = Program {
        precision: target.precision,
        inputs: inputs.iter().map(|layout| layout.reals()).collect(),
        outputs: [pool.end()].into_iter().chain(own_buffer).collect(),
        kernels,
        fusion,
        runs_once: target.runs_once,
        routines: loops.routines.clone(),
    };
    debug_assert_eq!(program.check_single_assignment(), Ok(()));
    let summary = Summary::new(&program, &stages);
    Ok(Lowered {
        program,
        outputs,
        constants: [(0, fixed), (pool.start().offset, pool.into_numbers())],
        summary,
    })
}

/// Kernels in the order in which they run.
#[derive(Default)]
struct StagedKernels {
    kernels: Vec<Kernel>,
    /// The stage that each is from.
    stages: Vec<usize>,
    fusion: Option<Fusion>,
}

impl StagedKernels {
    fn push(&mut self, stage: usize, kernel: Kernel) {
        self.kernels.push(kernel);
        self.stages.push(stage);
    }

    /// Adds loops that each run to their end.
    fn extend(&mut self, loops: Vec<RowLoop>, pool: &mut ConstantPool, target: Target) {
        for each in loops {
            let stage = each.stage;
            each.kernels(pool, target).into_iter().for_each(|kernel| self.push(stage, kernel));
        }
    }
}

/// The kernels for `loops`. What lies in `passing` or behind it may move, with the `fixed` numbers there.
fn kernels(
    mut loops: Vec<RowLoop>,
    passing: Range<usize>,
    fixed: &mut Vec<f64>,
    pool: &mut ConstantPool,
    target: Target,
) -> StagedKernels {
    let is_tuned = !target.coalesces && !target.runs_once;
    if is_tuned {
        loops = owners::divide(unroll::by_periods(loops), &passing);
    }
    let mut staged = StagedKernels::default();
    match Interleaving::find(&loops, passing, target) {
        Some(interleaving) => interleaving.emit(loops, fixed, pool, &mut staged),
        None => staged.extend(loops, pool, target),
    }
    if is_tuned {
        repeats::make_alike(staged.kernels.iter_mut());
    }
    staged
}

/// Copies the arrays that look-ups read to the pool, and tells the kernels where they are.
fn place_lookups(
    loops: &Loops,
    target: Target,
    pool: &mut ConstantPool,
    kernels: &mut [Kernel],
) -> Result<(), Error> {
    limits::table_numbers(target.precision == Precision::Single).check(loops.lookups().size())?;
    let start = pool.stream(loops.lookups().numbers()).place.offset;
    kernels.iter_mut().for_each(|kernel| kernel.locate_lookups(ARENA, start..pool.end()));
    Ok(())
}
