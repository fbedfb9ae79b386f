//! A graph that is loaded on a device, with the memory that it writes to.

use smallvec::SmallVec;

use super::graph::{Constants, Graph, Layout, Lowered, lower};
use crate::backend::{Device, Source};
use crate::base::{Error, memory};
use crate::ir::{Precision, Value};
use crate::plan::compiled::Summary;

pub struct Executable<D: Device> {
    pub device: D,
    pub(super) summary: Summary,
    /// Of its outputs and tables.
    pub bytes: usize,
    loaded: D::Loaded,
    /// The results, and after them those that the program keeps to itself.
    outputs: Vec<D::Memory>,
    /// Of each result.
    sizes: Vec<usize>,
    /// Whether the results are NaN, also where they are always zero and so no kernel writes them.
    is_spoiled: bool,
    /// Empty, with room for the inputs of a run.
    sources: Vec<Source<'static, D>>,
}

impl<D: Device> Executable<D> {
    pub fn new(
        device: &D,
        precision: Precision,
        graph: &Graph,
        constants: Constants,
        inputs: &[Layout],
        outputs: &[(Layout, &[Value])],
    ) -> Result<Self, Error> {
        let Lowered { program, numbers, summary } =
            tracing::info_span!("emit").in_scope(|| lower(graph, precision, constants, inputs, outputs));
        let _span = tracing::info_span!("load").entered();
        let sizes = outputs.iter().map(|(layout, _)| layout.reals() * precision.bytes()).collect();
        let allocate = |&reals: &usize| device.allocate(reals * precision.bytes());
        let mut outputs = program.outputs.iter().map(allocate).collect::<Result<Vec<_>, _>>()?;
        let numbers: Vec<u8> = match precision {
            Precision::Single => numbers.iter().flat_map(|&number| (number as f32).to_ne_bytes()).collect(),
            Precision::Double => numbers.iter().flat_map(|number| number.to_ne_bytes()).collect(),
        };
        outputs.last_mut().map_or(Ok(()), |table| device.write(table, 0, &numbers))?;
        let bytes = program.outputs.iter().sum::<usize>() * precision.bytes() + summary.bytes;
        let sources = Vec::with_capacity(inputs.len());
        let (device, loaded) = (device.clone(), device.load(program)?);
        Ok(Self { device, summary, bytes, loaded, outputs, sizes, is_spoiled: false, sources })
    }

    /// Takes the memory of each input, and the byte at which the input starts in it.
    pub fn run<'a>(&mut self, inputs: impl IntoIterator<Item = (&'a D::Memory, usize)>) -> Result<(), Error> {
        let mut sources = emptied(std::mem::take(&mut self.sources));
        sources.extend(inputs.into_iter().map(|(memory, offset)| Source::Device(memory, offset)));
        let mut outputs: SmallVec<[_; 8]> = self.outputs.iter_mut().collect();
        let outcome = self.device.run(&mut self.loaded, &sources, &mut outputs);
        self.sources = emptied(sources);
        outcome
    }

    /// Like [`Self::run`], but a failure leaves NaNs rather than some results of each of two runs.
    pub fn run_whole<'a>(
        &mut self,
        inputs: impl Iterator<Item = (&'a D::Memory, usize)>,
    ) -> Result<(), Error> {
        let cleared = if self.is_spoiled { self.fill(0) } else { Ok(()) };
        let outcome = cleared.and_then(|()| self.run(inputs));
        self.is_spoiled = outcome.is_err();
        if self.is_spoiled {
            // These bytes are a NaN in either precision. If the device fails again, its first error says more.
            _ = self.fill(u8::MAX);
        }
        outcome
    }

    fn fill(&mut self, byte: u8) -> Result<(), Error> {
        let mut results = self.outputs.iter_mut().zip(&self.sizes);
        results.try_for_each(|(memory, &size)| self.device.write(memory, 0, &memory::filled(byte, size)?))
    }

    pub fn output(&self, output: usize) -> &D::Memory {
        &self.outputs[output]
    }

    pub fn into_output(mut self, output: usize) -> D::Memory {
        self.outputs.swap_remove(output)
    }

    pub fn source(&self) -> String {
        D::source(&self.loaded)
    }
}

/// The same allocation, for references that live for another time.
#[expect(clippy::unnecessary_filter_map, reason = "it changes the lifetime")]
fn emptied<'b, D: Device>(sources: Vec<Source<'_, D>>) -> Vec<Source<'b, D>> {
    sources.into_iter().filter_map(|_| None).collect()
}
