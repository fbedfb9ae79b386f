//! Runs the twin on duals of one width: seed, run, decompress, for each pass of colors.

use num_traits::{One, Zero};

use super::decompress::{Findings, Results, decompress};
use super::function::Runs;
use super::gather::Pass;
use super::layout::Layout;
use super::signature::Slices;
use super::{Inputs, Outputs, Signature};
use crate::Error;
use crate::number::{Active, BLOCK, Duals, Products, catching_faults};

type Number<T, const N: usize, P> = Active<T, Duals<N, P>>;

pub(super) struct Passes<S: Signature, const N: usize, P: Products> {
    maps: Vec<Pass>,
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
            maps: Pass::all(layout, places, N * BLOCK),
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
        for pass in 0..self.maps.len() {
            self.seed(pass);
            self.clean = false;
            let inputs = Inputs::new(&self.inputs, lengths);
            let outputs = Outputs { numbers: &mut self.outputs, open: false };
            catching_faults(|| f.run(inputs, outputs, &mut self.scratch))?;
            decompress(&mut self.outputs, &self.maps[pass], &mut results, guarded, &mut findings);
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
        for seed in previous.map_or(&[][..], |previous| &self.maps[previous].seeds) {
            self.inputs[seed.column as usize].tangent.set_lane(seed.lane as usize, S::Real::zero(), 0);
        }
        for seed in &self.maps[pass].seeds {
            self.inputs[seed.column as usize].tangent.set_lane(seed.lane as usize, S::Real::one(), seed.tag);
        }
    }
}
