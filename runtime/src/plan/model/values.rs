//! A bound function's value alone, for a solver that asks for many values and few Jacobians.

use crate::active::{Active, ValueOnly, catching_faults};
use crate::base::Error;
use crate::plan::function::Runs;
use crate::plan::{Inputs, Outputs, Signature};

/// The memory for evaluating a function of one real slice.
pub(crate) struct ValuePlan<S: Signature> {
    inputs: Vec<Active<S::Real, ValueOnly<false>>>,
    outputs: Vec<Active<S::Real, ValueOnly<false>>>,
    scratch: S::Scratch<ValueOnly<false>>,
}

impl<S: Signature> ValuePlan<S> {
    pub(crate) fn new() -> Self {
        Self { inputs: Vec::new(), outputs: Vec::new(), scratch: Default::default() }
    }

    pub(crate) fn evaluate(
        &mut self,
        f: &impl Runs<S>,
        x: &[S::Real],
        y: &mut [S::Real],
    ) -> Result<(), Error> {
        if let Some(found) = f.output_length().filter(|&found| found != y.len()) {
            return Err(Error::OutputLength { expected: y.len(), found });
        }
        self.inputs.clear();
        self.inputs.extend(x.iter().copied().map(Active::constant));
        self.outputs.clear();
        self.outputs.resize(y.len(), Active::default());
        let outputs = Outputs { numbers: &mut self.outputs, open: false };
        // A shortcut in nalgebra may report a fault even for constants. That does not affect the value, so it is
        // ignored.
        let mut outcome = Ok(());
        _ = catching_faults(|| {
            outcome = f.run(Inputs::new(&self.inputs, &[x.len()]), outputs, &mut self.scratch);
            Ok::<(), Error>(())
        });
        outcome?;
        y.iter_mut().zip(&self.outputs).for_each(|(y, output)| *y = output.value);
        Ok(())
    }
}
