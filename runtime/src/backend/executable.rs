//! A lowered program on its device, with the memory that it writes to.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use smallvec::SmallVec;

use super::{Device, DeviceSlice, Source};
use crate::base::{Error, memory};
use crate::ir::Precision;
use crate::lower::{Lowered, Summary};

pub struct Executable<D: Device> {
    pub device: D,
    pub summary: Summary,
    /// The size of its buffers and index tables.
    pub bytes: usize,
    loaded: D::Loaded,
    /// The buffers that it writes. The outputs lie in the last.
    buffers: Vec<D::Memory>,
    /// The range of each output, in bytes.
    outputs: Vec<Range<usize>>,
    /// The outputs as they were before a failure overwrote them with NaN. Those that no kernel writes must be restored.
    saved: Option<Vec<u8>>,
    /// An empty list with capacity for the inputs of a run.
    sources: Vec<Source<'static, D>>,
}

impl<D: Device> Executable<D> {
    pub fn new(device: &D, Lowered { program, outputs, constants, summary }: Lowered) -> Result<Self, Error> {
        let _span = tracing::info_span!("load").entered();
        let size = program.precision.bytes();
        let buffers = program.outputs.iter().map(|reals| device.allocate(reals * size));
        let mut buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        for (offset, numbers) in constants.into_iter().filter(|(_, numbers)| !numbers.is_empty()) {
            let mut write = |bytes: &[u8]| device.write(&mut buffers[0], offset * size, bytes);
            match program.precision {
                Precision::Single => {
                    write(bytemuck::cast_slice(&memory::collect(numbers.iter().map(|&x| x as f32))?))?
                }
                Precision::Double => write(bytemuck::cast_slice(&numbers))?,
            }
        }
        Ok(Self {
            device: device.clone(),
            bytes: program.outputs.iter().sum::<usize>() * size + summary.bytes,
            summary,
            buffers,
            outputs: outputs.into_iter().map(|reals| reals.start * size..reals.end * size).collect(),
            saved: None,
            sources: Vec::with_capacity(program.inputs.len()),
            loaded: device.load(program)?,
        })
    }

    pub fn run<'a>(&mut self, inputs: impl IntoIterator<Item = Source<'a, D>>) -> Result<(), Error> {
        let mut sources = emptied(std::mem::take(&mut self.sources));
        sources.extend(inputs);
        let mut buffers: SmallVec<[_; 2]> = self.buffers.iter_mut().collect();
        let outcome = self.device.run(&mut self.loaded, &sources, &mut buffers);
        self.sources = emptied(sources);
        outcome
    }

    /// Runs, and calls `check` on the outputs. If either fails or a call panics, the outputs become NaN, so that none
    /// is left from an earlier run.
    pub fn run_whole<'a>(
        &mut self,
        inputs: impl IntoIterator<Item = Source<'a, D>>,
        check: impl FnOnce(&Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let whole = || self.restore().and_then(|()| self.run(inputs)).and_then(|()| check(self));
        let outcome = panic::catch_unwind(AssertUnwindSafe(whole));
        if !matches!(outcome, Ok(Ok(()))) {
            // If the device fails again, the first failure is still the one to report.
            _ = self.invalidate();
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn invalidate(&mut self) -> Result<(), Error> {
        let end = self.outputs.last().map_or(0, |output| output.end);
        if self.saved.is_none() {
            self.saved = Some(DeviceSlice::new(&self.device, &self.buffers[0], 0, end).to_vec()?);
        }
        // These bytes are a NaN in either precision.
        self.device.write(&mut self.buffers[0], 0, &memory::filled(u8::MAX, end)?)
    }

    fn restore(&mut self) -> Result<(), Error> {
        if let Some(outputs) = &self.saved {
            self.device.write(&mut self.buffers[0], 0, outputs)?;
            self.saved = None;
        }
        Ok(())
    }

    /// An output, as elements of the type `T`.
    pub fn output<T>(&self, output: usize) -> DeviceSlice<'_, T, D> {
        let (memory, bytes) = (&self.buffers[self.buffers.len() - 1], &self.outputs[output]);
        DeviceSlice::new(&self.device, memory, bytes.start, bytes.len() / size_of::<T>())
    }

    /// The buffer that holds the output of a program that runs once.
    pub fn into_output(mut self) -> D::Memory {
        self.buffers.swap_remove(self.buffers.len() - 1)
    }

    pub fn source(&self) -> String {
        D::source(&self.loaded)
    }
}

/// Empties the list and changes its lifetime, keeping the allocation.
#[expect(clippy::unnecessary_filter_map, reason = "it changes the lifetime")]
fn emptied<'b, D: Device>(sources: Vec<Source<'_, D>>) -> Vec<Source<'b, D>> {
    sources.into_iter().filter_map(|_| None).collect()
}
