//! A compiled function on its device. It knows the precision, but not the function's type.

use std::ops::Range;

use super::emit::emit;
use super::flow::Slot;
use super::holomorphic;
use super::lower::{Lowered, lower};
use super::summary::Summary;
use crate::backend::{Device, DeviceMatrix, DeviceSlice, Source};
use crate::base::{Error, Site};
use crate::ir::{Precision, Program};
use crate::ops::Real;
use crate::trace::{OpTape, TraceNode};

/// Where things lie in the one buffer, in reals. They follow each other in this order.
struct Layout {
    entries: Range<usize>,
    values: Range<usize>,
    /// For a holomorphic function, whether each entry breaks the Cauchy-Riemann equations.
    breaks: Range<usize>,
    /// How many checks fail at each site, and then how many entries break those equations.
    failures: Range<usize>,
    length: usize,
}

/// Everything that compiling gives, before a device has any of it.
struct Blueprint<T> {
    program: Program,
    layout: Layout,
    /// The start and the end of the buffer.
    image: [Vec<T>; 2],
    row_offsets: Vec<i32>,
    columns: Vec<i32>,
    cols: usize,
    sites: Vec<Site>,
    summary: Summary,
}

/// `lengths` has the reals of each input.
fn blueprint<T: Real>(
    mut tape: OpTape,
    outputs: &[TraceNode],
    lengths: Vec<usize>,
    holomorphic: bool,
    coalesces: bool,
) -> Result<Blueprint<T>, Error> {
    let parameters = std::mem::take(&mut tape.values)[1 + tape.inputs..][..tape.parameters].to_vec();
    let firsts: Vec<usize> = (0..lengths.len()).map(|input| lengths[..input].iter().sum()).collect();
    let cols = tape.inputs / (1 + usize::from(holomorphic));
    let Lowered { mut flow, values, mut entries, failures } = lower(tape, outputs, &firsts, coalesces)?;
    let (sites, mut failures): (Vec<Site>, Vec<Slot>) = failures.into_iter().unzip();
    let mut breaks = Vec::new();
    if holomorphic {
        (entries, breaks) = holomorphic::fold(&entries, T::epsilon().sqrt().widened(), &mut flow);
        failures.push(flow.sum(&breaks.iter().map(|&slot| (Slot::ONE, slot)).collect::<Vec<_>>()));
    }

    let _span = tracing::info_span!("emit").entered();
    let mut results = entries.slots;
    let stored = 0..results.len();
    let [values, breaks, failures] = [values, breaks, failures].map(|slots| {
        results.extend(&slots);
        results.len() - slots.len()..results.len()
    });
    let emitted = emit(flow, &results, &parameters)?;
    let (length, summary) = (emitted.length, Summary::new(&emitted.stages));
    let kernels = emitted.stages.into_iter().flatten().collect();
    let program =
        Program { precision: Precision::of::<T>(), inputs: lengths, outputs: vec![length], kernels };
    debug_assert_eq!(program.check_single_assignment(), Ok(()));
    Ok(Blueprint {
        program,
        layout: Layout { entries: stored, values, breaks, failures, length },
        image: emitted.image,
        row_offsets: entries.row_offsets,
        columns: entries.columns,
        cols,
        sites,
        summary,
    })
}

pub(super) struct Machine<T, D: Device> {
    pub(super) device: D,
    pub(super) program: D::Loaded,
    memory: D::Memory,
    layout: Layout,
    /// The row offsets, and then the columns.
    structure: D::Memory,
    pub(super) shape: (usize, usize),
    pub(super) nnz: usize,
    sites: Vec<Site>,
    failures: Vec<T>,
    /// While the results are NaN, what they were. Those that never change must be put back.
    spoiled: Option<Vec<T>>,
    pub(super) summary: Summary,
}

impl<T: Real, D: Device> Machine<T, D> {
    pub(super) fn new(
        device: &D,
        tape: OpTape,
        outputs: &[TraceNode],
        lengths: Vec<usize>,
        holomorphic: bool,
    ) -> Result<Self, Error> {
        let Blueprint { program, layout, image, row_offsets, columns, cols, sites, summary } =
            blueprint::<T>(tape, outputs, lengths, holomorphic, D::COALESCES)?;
        let _span = tracing::info_span!("load").entered();
        let mut memory = device.allocate(layout.length * size_of::<T>())?;
        for (start, part) in [0, layout.length - image[1].len()].into_iter().zip(image) {
            device.write(&mut memory, start * size_of::<T>(), bytemuck::cast_slice(&part))?;
        }
        let mut structure = device.allocate(size_of_val(&row_offsets[..]) + size_of_val(&columns[..]))?;
        device.write(&mut structure, 0, bytemuck::cast_slice(&row_offsets))?;
        device.write(&mut structure, size_of_val(&row_offsets[..]), bytemuck::cast_slice(&columns))?;
        let (shape, nnz, failures) =
            ((row_offsets.len() - 1, cols), columns.len(), vec![T::zero(); layout.failures.len()]);
        let (device, program) = (device.clone(), device.load(program)?);
        Ok(Self {
            device,
            program,
            memory,
            layout,
            structure,
            shape,
            nnz,
            sites,
            failures,
            spoiled: None,
            summary,
        })
    }

    /// Writes reals of the parameters, from this one on.
    pub(super) fn write_parameters(&mut self, first: usize, reals: &[T]) -> Result<(), Error> {
        let offset = (self.layout.failures.end + first) * size_of::<T>();
        self.device.write(&mut self.memory, offset, bytemuck::cast_slice(reals))
    }

    pub(super) fn evaluate(&mut self, inputs: &[Source<'_, D>]) -> Result<(), Error> {
        // If the device fails again, the first failure is still the one to report.
        self.run(inputs).inspect_err(|_| _ = self.spoil())
    }

    fn spoil(&mut self) -> Result<(), Error> {
        let results = self.layout.values.end;
        if self.spoiled.is_none() {
            self.spoiled = Some(self.slice::<T>(0..results).to_vec()?);
        }
        self.device.write(&mut self.memory, 0, bytemuck::cast_slice(&vec![T::nan(); results]))
    }

    fn run(&mut self, inputs: &[Source<'_, D>]) -> Result<(), Error> {
        if let Some(results) = &self.spoiled {
            self.device.write(&mut self.memory, 0, bytemuck::cast_slice(results))?;
            self.spoiled = None;
        }
        self.device.run(&mut self.program, inputs, &mut [&mut self.memory])?;
        if !self.failures.is_empty() {
            let offset = self.layout.failures.start * size_of::<T>();
            self.device.read(&self.memory, offset, bytemuck::cast_slice_mut(&mut self.failures))?;
        }
        match self.failures.iter().position(|count| !count.is_zero()).map(|check| self.sites.get(check)) {
            None => Ok(()),
            Some(Some(location)) => Err(Error::NotCompilable {
                reason: "a decision on values has come out otherwise than when it was recorded",
                location,
            }),
            Some(None) => Err(self.first_break()?),
        }
    }

    fn first_break(&self) -> Result<Error, Error> {
        let breaks = self.slice::<T>(self.layout.breaks.clone()).to_vec()?;
        let (entry, matrix) =
            (breaks.iter().position(|flag| !flag.is_zero()).unwrap_or(0), self.matrix::<T>());
        let row = matrix.row_offsets.to_vec()?.partition_point(|&first| first as usize <= entry) - 1;
        Ok(Error::NotHolomorphic { row, column: matrix.columns.to_vec()?[entry] as usize })
    }

    fn slice<E>(&self, reals: Range<usize>) -> DeviceSlice<'_, E, D> {
        let [offset, bytes] = [reals.start, reals.len()].map(|count| count * size_of::<T>());
        DeviceSlice::new(&self.device, &self.memory, offset, bytes / size_of::<E>())
    }

    pub(super) fn value<E>(&self) -> DeviceSlice<'_, E, D> {
        self.slice(self.layout.values.clone())
    }

    pub(super) fn matrix<E>(&self) -> DeviceMatrix<'_, E, D> {
        let offsets = self.shape.0 + 1;
        DeviceMatrix {
            cols: self.shape.1,
            row_offsets: DeviceSlice::new(&self.device, &self.structure, 0, offsets),
            columns: DeviceSlice::new(&self.device, &self.structure, offsets * size_of::<i32>(), self.nnz),
            values: self.slice(self.layout.entries.clone()),
        }
    }

    /// The bytes that it holds on the device.
    pub(super) fn bytes(&self) -> usize {
        self.layout.length * size_of::<T>()
            + (self.shape.0 + 1 + self.nnz) * size_of::<i32>()
            + self.summary.bytes
    }
}
