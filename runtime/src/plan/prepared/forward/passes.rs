//! Runs the twin on duals of one width: seed, run, decompress, for each pass of colors.

use std::ops::Range;

use num_traits::{One, Zero};

use super::decompress::{Findings, decompress, offsets};
use super::maps::PassMaps;
use crate::active::{Active, Duals, LaneArithmetic};
use crate::base::{Error, memory};
use crate::ops::BLOCK;
use crate::plan::Signature;
use crate::plan::function::Runs;
use crate::plan::model::call::load;
use crate::plan::prepared::colors::ColoredPattern;
use crate::plan::prepared::evaluation::Evaluation;

/// About the most memory that the maps take, for each entry.
const BYTES_PER_ENTRY: usize = 16;

type DualNumber<T, const N: usize, P> = Active<T, Duals<N, P>>;

pub(super) struct Passes<S: Signature, const N: usize, P: LaneArithmetic> {
    maps: Vec<PassMaps>,
    /// Rows and columns.
    shape: (usize, usize),
    inputs: Vec<DualNumber<S::Real, N, P>>,
    outputs: Vec<DualNumber<S::Real, N, P>>,
    scratch: S::Scratch<Duals<N, P>>,
    /// The pass that `inputs` are seeded for.
    seeded: Option<usize>,
    /// Whether `outputs` are all zero.
    clean: bool,
}

impl<S: Signature, const N: usize, P: LaneArithmetic> Passes<S, N, P> {
    /// Only reserves the memory for the duals, so that passes that never run never touch it.
    pub(super) fn new(colored: &ColoredPattern<'_>, places: &[u32]) -> Result<Self, Error> {
        colored.pattern.check_memory(BYTES_PER_ENTRY)?;
        let shape = (colored.pattern.rows(), colored.pattern.cols());
        Ok(Self {
            maps: PassMaps::all(colored, places, N * BLOCK, offsets::<S::Real, N, P>()),
            shape,
            inputs: memory::with_capacity(shape.1)?,
            outputs: memory::with_capacity(shape.0)?,
            scratch: Default::default(),
            seeded: None,
            clean: false,
        })
    }

    /// The numbers of lanes and of passes.
    pub(super) fn size(&self) -> (usize, usize) {
        (N * BLOCK, self.maps.len())
    }

    pub(super) fn memory(&self) -> usize {
        (self.shape.0 + self.shape.1) * size_of::<DualNumber<S::Real, N, P>>()
            + self.maps.iter().map(PassMaps::memory).sum::<usize>()
    }

    /// Runs the passes in this range, as far as they exist. Pass 0 loads the input for the others.
    pub(super) fn evaluate(
        &mut self,
        call: &mut Evaluation<'_, '_, S, impl Runs<S>>,
        passes: Range<usize>,
    ) -> Result<Findings, Error> {
        if !self.clean {
            self.inputs.resize(self.shape.1, Active::default());
            self.outputs.clear();
            self.outputs.resize(self.shape.0, Active::default());
        }
        if passes.start == 0 {
            load(&mut self.inputs, call.x);
        }
        let mut findings = Findings::default();
        for pass in passes.start..passes.end.min(self.maps.len()) {
            self.seed(pass);
            self.clean = false;
            self.run(call)?;
            decompress(&mut self.outputs, &self.maps[pass], &mut call.results, call.guarded, &mut findings);
            self.clean = true;
        }
        Ok(findings)
    }

    /// Runs the twin. A debug build also checks that no number from another run reaches the outputs.
    fn run(&mut self, call: &Evaluation<'_, '_, S, impl Runs<S>>) -> Result<(), Error> {
        #[cfg(debug_assertions)]
        let mark = crate::base::run::fresh_mark();
        #[cfg(debug_assertions)]
        self.inputs.iter_mut().for_each(|input| input.tangent.runs = mark);
        call.run(&self.inputs, &mut self.outputs, &mut self.scratch)?;
        #[cfg(debug_assertions)]
        if self.outputs.iter().any(|output| output.tangent.runs & !mark != 0) {
            return Err(Error::ForeignValue);
        }
        Ok(())
    }

    /// Seeds the inputs for `pass`. It touches only the columns of this pass and of the one before.
    fn seed(&mut self, pass: usize) {
        let previous = self.seeded.replace(pass);
        if previous == Some(pass) {
            return;
        }
        for seed in previous.map_or(&[][..], |previous| &self.maps[previous].seeds) {
            self.inputs[seed.column as usize].tangent.set_lane(seed.lane as usize, S::Real::zero(), 0);
        }
        for seed in &self.maps[pass].seeds {
            self.inputs[seed.column as usize].tangent.set_lane(seed.lane as usize, S::Real::one(), seed.tag);
        }
    }
}
