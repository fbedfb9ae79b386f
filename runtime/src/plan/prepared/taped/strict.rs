//! The extra run that [`Options::strict`](crate::plan::Options::strict) adds to each evaluation.

use num_traits::Float;

use super::recorder::Recorder;
use crate::base::{Error, memory};
use crate::ops::Primitive;
use crate::plan::Signature;
use crate::plan::function::Runs;
use crate::plan::model::call;
use crate::plan::model::signature::Slices;

pub(crate) struct Strict<S: Signature, const SECOND_ORDER: bool>(Recorder<S, SECOND_ORDER>);

impl<S: Signature, const SECOND_ORDER: bool> Strict<S, SECOND_ORDER> {
    pub(crate) fn new(f: &impl Runs<S>, x: S::Input<'_>) -> Result<Self, Error> {
        let mut recorder = Recorder::new(f, x, false)?;
        recorder.tape.keep_log();
        Ok(Self(recorder))
    }

    /// Fails if a convention decides a derivative at `x`.
    pub(crate) fn check(&mut self, f: &impl Runs<S>, x: S::Input<'_>) -> Result<(), Error> {
        self.0.record(f, x)?;
        let mut inputs = memory::with_capacity(call::unknowns(x))?;
        x.reals().for_each(|(reals, _)| inputs.extend(reals.iter().map(|real| real.widened())));
        self.0.tape.check_strictly(&inputs, S::Real::epsilon().widened(), SECOND_ORDER)
    }
}
