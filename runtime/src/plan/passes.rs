//! Runs the twin on duals of one width: seed, run, decompress, for each pass of colors.

use num_traits::{One, Zero};

use super::function::Runs;
use super::gather::{LANE_BITS, Maps, Move, ROWS_AT_ONCE};
use super::layout::Layout;
use super::signature::Slices;
use super::{Inputs, Outputs, Signature};
use crate::Error;
use crate::number::{Active, BLOCK, Duals, Products, Real, catching_faults};

/// Where an evaluation's results go.
pub(super) struct Results<'a, T> {
    pub(super) value: &'a mut [T],
    pub(super) entries: &'a mut [T],
}

/// What an evaluation has seen besides its results.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) nan: bool,
    /// A row that a column outside its pattern has reached.
    pub(super) stray_row: Option<usize>,
}

type Number<T, const N: usize, P> = Active<T, Duals<N, P>>;

pub(super) struct Passes<S: Signature, const N: usize, P: Products> {
    maps: Maps,
    /// Rows and columns.
    shape: (usize, usize),
    inputs: Vec<Number<S::Real, N, P>>,
    outputs: Vec<Number<S::Real, N, P>>,
    scratch: S::Scratch<Duals<N, P>>,
    /// The pass that `inputs` are seeded for.
    seeded: Option<usize>,
    /// Whether `outputs` are all zero.
    clean: bool,
}

impl<S: Signature, const N: usize, P: Products> Passes<S, N, P> {
    /// Only reserves the memory for the duals, so that passes that never run never touch it.
    pub(super) fn new(layout: &Layout<'_>, places: &[u32]) -> Self {
        let shape = (layout.pattern.rows(), layout.pattern.cols());
        Self {
            maps: Maps::new(layout, places, N * BLOCK),
            shape,
            inputs: Vec::with_capacity(shape.1),
            outputs: Vec::with_capacity(shape.0),
            scratch: Default::default(),
            seeded: None,
            clean: false,
        }
    }

    pub(super) fn evaluate(
        &mut self,
        f: &impl Runs<S>,
        x: S::Input<'_>,
        lengths: &[usize],
        mut results: Results<'_, S::Real>,
        guarded: bool,
    ) -> Result<Findings, Error> {
        self.load(x);
        let mut findings = Findings::default();
        for pass in 0..self.maps.passes {
            self.seed(pass);
            self.clean = false;
            let inputs = Inputs::new(&self.inputs, lengths);
            let outputs = Outputs { numbers: &mut self.outputs, open: false };
            catching_faults(|| f.run(inputs, outputs, &mut self.scratch))?;
            let moves = self.maps.moves.get(pass);
            if guarded {
                drain::<_, N, P, true>(&mut self.outputs, moves, &mut results, &mut findings);
            } else {
                drain::<_, N, P, false>(&mut self.outputs, moves, &mut results, &mut findings);
            }
            self.clean = true;
        }
        Ok(findings)
    }

    fn load(&mut self, x: S::Input<'_>) {
        if !self.clean {
            self.inputs.resize(self.shape.1, Active::default());
            self.outputs.clear();
            self.outputs.resize(self.shape.0, Active::default());
        }
        let mut inputs = self.inputs.iter_mut();
        for (values, _) in x.reals() {
            values.iter().zip(&mut inputs).for_each(|(&value, input)| input.value = value);
        }
    }

    /// Touches only the columns of this pass and the one before.
    fn seed(&mut self, pass: usize) {
        let previous = self.seeded.replace(pass);
        if previous == Some(pass) {
            return;
        }
        for seed in previous.map_or(&[][..], |previous| self.maps.seeds.get(previous)) {
            self.inputs[seed.column as usize].tangent.set_lane(seed.lane as usize, S::Real::zero(), 0);
        }
        for seed in self.maps.seeds.get(pass) {
            self.inputs[seed.column as usize].tangent.set_lane(seed.lane as usize, S::Real::one(), seed.tag);
        }
    }
}

/// Moves one pass's results out of `outputs`, and leaves zeros there.
fn drain<T: Real, const N: usize, P: Products, const GUARDED: bool>(
    outputs: &mut [Number<T, N, P>],
    mut moves: &[Move],
    results: &mut Results<'_, T>,
    findings: &mut Findings,
) {
    P::vectorize(
        #[inline(always)]
        || {
            let blocks = outputs.chunks_mut(ROWS_AT_ONCE).zip(results.value.chunks_mut(ROWS_AT_ONCE));
            for (block, (rows, value)) in blocks.enumerate() {
                let first = block * ROWS_AT_ONCE;
                let end = ((first + rows.len()) as u64) << LANE_BITS;
                let window = &moves[..moves.len().min(ROWS_AT_ONCE * N * BLOCK)];
                let own;
                (own, moves) = moves.split_at(window.partition_point(|step| u64::from(step.source) < end));

                let (mut nan, mut expected) = (false, 0);
                for step in own {
                    let (row, lane) = locate(step, first);
                    let dual = &rows[row].tangent;
                    let partial = dual.partials()[lane];
                    results.entries[step.target as usize] = partial;
                    nan |= partial.is_nan();
                    expected += u32::from(dual.tags()[lane] == step.tag);
                }
                findings.nan |= nan;
                if GUARDED && findings.stray_row.is_none() && lanes_reached(rows) != expected {
                    findings.stray_row = stray_row(rows, own, first);
                }
                for (row, value) in rows.iter_mut().zip(value) {
                    *value = std::mem::take(row).value;
                }
            }
        },
    );
}

#[inline(always)]
fn locate(step: &Move, first_row: usize) -> (usize, usize) {
    ((step.source >> LANE_BITS) as usize - first_row, (step.source & ((1 << LANE_BITS) - 1)) as usize)
}

/// The pattern holds if each of these lanes belongs to an entry and has exactly that entry's tag.
#[inline(always)]
fn lanes_reached<T: Real, const N: usize, P: Products>(rows: &[Number<T, N, P>]) -> u32 {
    rows.iter().map(|row| row.tangent.tags().iter().map(|&tag| u32::from(tag != 0)).sum::<u32>()).sum()
}

#[cold]
fn stray_row<T: Real, const N: usize, P: Products>(
    rows: &[Number<T, N, P>],
    moves: &[Move],
    first: usize,
) -> Option<usize> {
    let mut expected = [0; ROWS_AT_ONCE];
    for step in moves {
        let (row, lane) = locate(step, first);
        expected[row] += u32::from(rows[row].tangent.tags()[lane] == step.tag);
    }
    (0..rows.len()).find(|&row| lanes_reached(&rows[row..=row]) != expected[row]).map(|row| first + row)
}
