//! Runs the twin to record a tape of partials.

use std::fmt;

use crate::active::reverse::{LinearTape, Linearize, SlotTangent};
use crate::active::{Active, Parts};
use crate::base::run::run;
use crate::base::{Error, limits, memory};
use crate::ops::Real;
use crate::plan::function::Runs;
use crate::plan::model::call::{self, Invalidate};
use crate::plan::model::signature::Slices;
use crate::plan::{Inputs, ParameterLengths, Signature};

pub(crate) struct Recorder<S: Signature, const SECOND_ORDER: bool> {
    /// The length of each input, in elements.
    pub(super) lengths: Vec<usize>,
    /// The number of reals in the input.
    pub(super) unknowns: usize,
    /// The input, and then the parameters if derivatives are taken by them too.
    leaves: Vec<Active<S::Real, Linearize<SECOND_ORDER>>>,
    /// If derivatives are taken by the parameters.
    parameters: Option<ParameterLengths>,
    /// The outputs. `None` until the first run tells how many there are.
    outputs: Option<Vec<Active<S::Real, Linearize<SECOND_ORDER>>>>,
    scratch: S::Scratch<Linearize<SECOND_ORDER>>,
    pub(super) value: Vec<S::Real>,
    pub(crate) tape: LinearTape,
    /// Whether the tape is that of a run that succeeded.
    pub(super) is_whole: bool,
}

impl<S: Signature, const SECOND_ORDER: bool> Recorder<S, SECOND_ORDER> {
    /// A recorder for inputs like `x`. It has not run yet.
    pub(crate) fn new(f: &impl Runs<S>, x: S::Input<'_>, with_parameters: bool) -> Result<Self, Error> {
        let (lengths, unknowns) = (call::lengths(f, x)?, call::unknowns(x));
        let parameters = with_parameters.then(|| ParameterLengths::of(f));
        let followed = parameters.as_ref().map_or(0, ParameterLengths::total);
        limits::PARAMETERS.check(followed)?;
        Ok(Self {
            lengths,
            unknowns,
            leaves: memory::filled(Active::default(), unknowns + followed)?,
            parameters,
            outputs: None,
            scratch: Default::default(),
            value: Vec::new(),
            tape: LinearTape::default(),
            is_whole: false,
        })
    }

    /// Fixes the number of reals in the output before the first run.
    pub(crate) fn with_outputs(self, reals: usize) -> Result<Self, Error> {
        Ok(Self { outputs: Some(memory::filled(Active::default(), reals)?), ..self })
    }

    /// Fails unless `f` and `x` have the lengths of the first run. It changes nothing.
    pub(super) fn check(&self, f: &impl Runs<S>, x: S::Input<'_>) -> Result<(), Error> {
        call::check_lengths(f, x, &self.lengths, self.value.len() / S::Output::PARTS)?;
        self.parameters.as_ref().map_or(Ok(()), |lengths| lengths.check(|each| f.list_parameters(each)))
    }

    pub(crate) fn record(&mut self, f: &impl Runs<S>, x: impl Slices<S::Real>) -> Result<(), Error> {
        self.tape.turn_signs(false);
        self.write_tape(f, x)?;
        let outputs = self.outputs.as_deref().unwrap_or_default();
        self.value.clear();
        memory::reserve_exact(&mut self.value, outputs.len())?;
        self.value.extend(outputs.iter().map(|output| output.value));
        self.is_whole = true;
        Ok(())
    }

    /// Records again if the last run has read the sign of a zero that disagrees with the side that kinks take, and
    /// tells whether it did. The value stays that of the first run.
    pub(super) fn record_one_side(&mut self, f: &impl Runs<S>, x: S::Input<'_>) -> Result<bool, Error> {
        if !self.tape.has_wrong_sign() {
            return Ok(false);
        }
        self.tape.turn_signs(true);
        self.write_tape(f, x).map(|()| true)
    }

    fn write_tape(&mut self, f: &impl Runs<S>, x: impl Slices<S::Real>) -> Result<(), Error> {
        let Self { leaves, outputs, scratch, tape, .. } = self;
        run(|| {
            let mut numbered = leaves.iter_mut().zip(0..);
            let mut load = |reals: &[S::Real]| {
                for (&value, (leaf, number)) in reals.iter().zip(&mut numbered) {
                    *leaf = Active { value, tangent: SlotTangent::input(number) };
                }
            };
            x.reals().for_each(|(reals, _)| load(reals));
            f.list_parameters(&mut load);
            let (inputs, parameters) = leaves.split_at(self.unknowns);
            let inputs = Inputs::new(inputs, &self.lengths).with_parameters(parameters);
            let outputs = tape.record(leaves.len(), || match outputs {
                Some(outputs) => {
                    outputs.fill(Active::default());
                    call::run_into(f, inputs, outputs, scratch).map(|()| outputs)
                }
                none => Ok(none.insert(call::run_first(f, inputs, scratch)?)),
            })?;
            tape.finish(outputs)
        })
    }

    /// The number of reals in the parameters that derivatives are taken by.
    pub(super) fn followed(&self) -> usize {
        self.leaves.len() - self.unknowns
    }

    pub(super) fn elements(&self) -> &[S::Output] {
        bytemuck::cast_slice(&self.value)
    }

    /// Describes the plan `name` that holds this.
    pub(super) fn debug(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("function", &std::any::type_name::<S>())
            .field("unknowns", &self.unknowns)
            .field("outputs", &self.elements().len())
            .finish_non_exhaustive()
    }

    pub(super) fn memory(&self) -> usize {
        (self.leaves.len() + self.value.len()) * size_of::<Active<S::Real, Linearize<SECOND_ORDER>>>()
            + self.tape.memory()
    }
}

impl<S: Signature, const SECOND_ORDER: bool> Invalidate for Recorder<S, SECOND_ORDER> {
    fn invalidate(&mut self) {
        self.value.invalidate();
        self.is_whole = false;
        self.tape.invalidate_structure();
    }
}

/// Copies a user's vector to the slots of a sweep.
pub(crate) fn widen<T: Real>(vector: &[T], slots: &mut [f64]) {
    slots.iter_mut().zip(vector).for_each(|(slot, number)| *slot = number.widened());
}

/// Copies the slots of a sweep to a user's vector.
pub(crate) fn narrow<T: Real>(slots: &[f64], vector: &mut [T]) {
    vector.iter_mut().zip(slots).for_each(|(number, &slot)| *number = T::of(slot));
}
