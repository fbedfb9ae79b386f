//! Runs one row of a call on a tape, as a prepared Hessian does. It serves second partials, and first ones where a zero
//! meets an infinity or a product leaves the range.

use std::collections::BTreeMap;

use super::Taped;
use super::batch::Batch;
use super::routine::HelperRoutine;
use super::row::RowOperands;
use crate::active::Tangent;
use crate::active::reverse::{
    Curvature, Hessian, LANES, LinearTape, Product, SlotTangent, SweepBuffers, SweepLanes,
};
use crate::base::Error;
use crate::ir::CallOutput;
use crate::support::to_order;

/// The outputs of one result, each as its place and then the tape's inputs that it is a partial by.
#[derive(Default)]
struct ResultOutputs {
    values: Vec<usize>,
    first: Vec<[usize; 2]>,
    second: Vec<[usize; 3]>,
}

pub(super) struct TapedRows {
    /// The operand for each of the tape's inputs.
    seeded: Vec<usize>,
    /// Room for the tangent of each operand. That of an input holds only for one run.
    seeds: Vec<SlotTangent>,
    outputs: BTreeMap<usize, ResultOutputs>,
    /// The highest among the outputs, and at least 1.
    order: usize,
    batch: Batch<Taped>,
    tape: LinearTape,
    curvature: Curvature,
    adjoints: SweepBuffers<f64>,
    lanes: SweepBuffers<SweepLanes>,
}

impl TapedRows {
    pub(super) fn new(routine: &HelperRoutine, wanted: &[CallOutput], seeded: Vec<usize>) -> Self {
        let mut outputs = BTreeMap::<usize, ResultOutputs>::new();
        let input = |operand: u8| seeded.partition_point(|&own| own < operand.into());
        for (place, output) in
            wanted.iter().enumerate().filter(|(_, own)| usize::from(own.result) < routine.results)
        {
            let own = outputs.entry(output.result.into()).or_default();
            match *output.by().unwrap_or_default() {
                [a, b] => own.second.push([place, input(a), input(b)]),
                [a] => own.first.push([place, input(a)]),
                _ => own.values.push(place),
            }
        }
        outputs.values_mut().for_each(|own| own.second.sort_by_key(|&[_, a, _]| a));
        let order = 1 + usize::from(outputs.values().any(|own| !own.second.is_empty()));
        let (tape, curvature, adjoints, lanes) = Default::default();
        Self {
            seeded,
            seeds: vec![Tangent::ZERO; routine.operands],
            outputs,
            order,
            batch: Batch::new(routine, 1, None),
            tape,
            curvature,
            adjoints,
            lanes,
        }
    }

    /// Forgets a row that was left halfway.
    pub(super) fn reset(&mut self) {
        self.tape.invalidate_structure();
    }

    /// The items of the row's list are `stride` apart, and so are its outputs.
    #[inline(never)]
    pub(super) fn row(
        &mut self,
        routine: &HelperRoutine,
        list: &[f64],
        outputs: &mut [f64],
        stride: usize,
    ) -> Result<(), Error> {
        self.batch.select(routine, &list[..1]);
        let mut write = |place: usize, output: f64| outputs[place * stride] = output;
        self.tape.turn_signs(false);
        self.record(routine, &list[stride..], stride)?;
        self.sweep(&mut write, true)?;
        // Second partials take a zero's sign from the side of the kink that they are on.
        if self.order == 2 && self.tape.has_wrong_sign() {
            self.tape.turn_signs(true);
            self.record(routine, &list[stride..], stride)?;
            self.sweep(&mut write, false)?;
        }
        Ok(())
    }

    fn record(&mut self, routine: &HelperRoutine, values: &[f64], stride: usize) -> Result<(), Error> {
        let Self { seeded, seeds, order, batch, tape, .. } = self;
        seeded.iter().zip(0..).for_each(|(&operand, input)| seeds[operand] = SlotTangent::input(input));
        let operands = RowOperands { values, stride, seeds };
        tape.record(seeded.len(), || {
            to_order(*order, || {
                batch
                    .run(routine, operands, routine.arguments, &*routine.helper.taped)
                    .ok_or_else(|| batch.error(routine))
            })
        })?;
        tape.finish(&batch.results)?;
        let has_changed = tape.take_structure_changed();
        self.curvature.update(tape, has_changed)?;
        if *order == 1 {
            self.curvature.forget_ties();
        }
        Ok(())
    }

    /// Writes the second partials, and with `is_first` the other outputs too.
    fn sweep(&mut self, write: &mut impl FnMut(usize, f64), is_first: bool) -> Result<(), Error> {
        for (&result, ResultOutputs { values, first, second }) in &self.outputs {
            if is_first {
                values.iter().for_each(|&place| write(place, self.batch.results[result].value));
            }
            if first.is_empty() && second.is_empty() {
                continue;
            }
            let gradient =
                self.curvature.weigh(&self.tape, self.adjoints.fit_both(&self.tape)?, |weights| {
                    weights[result] = 1.0
                })?;
            if is_first {
                first.iter().for_each(|&[place, input]| write(place, gradient[input]));
            }
            for block in second.chunk_by(|a, b| a[1] / LANES == b[1] / LANES) {
                let seed = |inputs: &mut [SweepLanes]| {
                    block.iter().for_each(|&[_, a, _]| inputs[a].0[a % LANES] = 1.0)
                };
                let columns = Hessian(&self.curvature).with(self.lanes.fit_both(&self.tape)?, seed);
                block.iter().for_each(|&[place, a, b]| write(place, columns[b].0[a % LANES]));
            }
        }
        Ok(())
    }
}
