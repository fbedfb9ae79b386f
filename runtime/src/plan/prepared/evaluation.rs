//! The arguments of one evaluation of a Jacobian, and the buffers for its results. Both methods take these.

use crate::active::{Active, Mode};
use crate::base::Error;
use crate::plan::model::call;
use crate::plan::{Inputs, Runs, Signature};

/// Where an evaluation's results go.
pub(crate) struct Results<'a, T> {
    pub(super) value: &'a mut [T],
    pub(super) entries: &'a mut [T],
}

/// One evaluation.
pub(crate) struct Evaluation<'a, 'x, S: Signature, F> {
    pub(super) f: &'a F,
    pub(super) x: S::Input<'x>,
    /// The length of each input, in elements.
    pub(super) lengths: &'a [usize],
    pub(super) guarded: bool,
    pub(super) results: Results<'a, S::Real>,
}

impl<S: Signature, F: Runs<S>> Evaluation<'_, '_, S, F> {
    pub(super) fn run<M: Mode>(
        &self,
        inputs: &[Active<S::Real, M>],
        outputs: &mut Vec<Active<S::Real, M>>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error> {
        call::run_into(self.f, Inputs::new(inputs, self.lengths), outputs, scratch)
    }
}
