//! Compiles a function's tape into kernels that compute its value and its Jacobian.
//!
//! `lower.rs` drives the passes. They find the elements that the user's loops went over, group those of
//! one shape, and differentiate each shape once. No pass knows the function's type or the device.

mod chain;
mod cones;
mod emit;
mod flow;
mod group;
mod holomorphic;
mod known;
mod lists;
mod lower;
mod machine;
mod partition;
mod piece;
mod point;
mod room;
mod shape;
mod summary;
mod sums;
mod survey;
mod tasks;

use std::fmt;

use smallvec::SmallVec;

pub use point::Point;
pub(crate) use point::Sources;
pub(crate) use summary::Summary;

use crate::active::Parts;
use crate::backend::{Device, DeviceMatrix, DeviceSlice, Source};
use crate::base::Error;
use crate::plan::{Parameters, Runs, Signature, Slices, lengths, trace};
use machine::Machine;

/// The function `S` and its Jacobian as kernels on the device `D`, from [`compile`](crate::Function::compile).
///
/// It holds a snapshot of the constants, and never calls the function again. Only the arguments listed in
/// `parameters(..)` can change. Its results stay on the device until they are asked for.
///
/// ```
/// use sparse_jacobian::{Cpu, prelude::*};
///
/// #[sparse_jacobian(parameters(rate))]
/// fn decay(u: &[f64], du: &mut [f64], rate: f64) {
///     for i in 0..u.len() {
///         du[i] = -rate * u[i] * u[i];
///     }
/// }
///
/// let mut plan = decay::bind(1.0).outputs(2).compile(&Cpu::default(), &[1.0, 1.0])?;
/// plan.set_parameters(0.5)?;
/// plan.evaluate(&[2.0, 4.0])?;
/// assert_eq!(plan.value().to_vec()?, [-2.0, -8.0]);
/// assert_eq!(plan.jacobian().to_sprs()?.data(), [-2.0, -4.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct Compiled<S: Signature, D: Device> {
    machine: Machine<S::Real, D>,
    /// Of each input, in elements.
    lengths: Vec<usize>,
    /// Of each parameter, in reals.
    parameters: Vec<usize>,
    /// The failure that has left the parameters half written.
    torn: Option<Error>,
}

impl<S: Signature, D: Device> Compiled<S, D> {
    pub(crate) fn new(f: &impl Runs<S>, device: &D, x: S::Input<'_>) -> Result<Self, Error> {
        let _span = tracing::info_span!("compile").entered();
        let (tape, outputs) = tracing::info_span!("trace").in_scope(|| trace(f, x))?;
        let reals = x.reals().map(|(values, _)| values.len()).collect();
        let mut machine = Machine::new(device, tape, &outputs, reals, S::Entry::PARTS == 2)?;
        let inputs: Vec<_> =
            x.reals().map(|(values, _)| Source::Host(bytemuck::cast_slice(values))).collect();
        machine.evaluate(&inputs)?;
        let mut parameters = Vec::new();
        f.list_parameters(&mut |reals| parameters.push(reals.len()));
        Ok(Self { machine, lengths: lengths(f, x)?, parameters, torn: None })
    }

    /// Computes the value and the Jacobian at `x`, which is on the host or on the plan's device.
    ///
    /// # Errors
    /// If a length differs from the plan's, the device fails, or a decision that the plan had to fix comes
    /// out otherwise. The plan stays usable, and until then holds either its previous results or NaNs.
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        let (mut inputs, mut refusal) = (SmallVec::<[Source<'_, D>; 8]>::new(), self.torn.clone());
        x.sources(&self.machine.device, &mut |source, found| {
            let (input, expected) = (inputs.len(), self.lengths[inputs.len()]);
            if found != expected {
                refusal.get_or_insert(Error::InputLength { input, expected, found });
            }
            inputs.push(source);
        })?;
        refusal.map_or_else(|| self.machine.evaluate(&inputs), Err)
    }

    /// Sets the arguments listed in `parameters(..)` for later evaluations: one bare, or a tuple in that order.
    ///
    /// # Errors
    /// If their number or a length differs from the plan's, and then none is changed. If the device fails,
    /// and then [`evaluate`](Self::evaluate) returns the same error until they have been set.
    pub fn set_parameters(&mut self, values: impl Parameters<S::Real>) -> Result<(), Error> {
        let (mut expected, mut fits) = (self.parameters.iter(), true);
        values.list(&mut |reals| fits &= expected.next() == Some(&reals.len()));
        if !fits || expected.next().is_some() {
            return Err(Error::ParameterShape);
        }
        let mut written = Ok(0);
        values.list(&mut |reals| {
            if let Ok(first) = written {
                written = self.machine.write_parameters(first, reals).map(|()| first + reals.len());
            }
        });
        self.torn = written.err();
        self.torn.clone().map_or(Ok(()), Err)
    }

    /// The function's value at the last point.
    pub fn value(&self) -> DeviceSlice<'_, S::Output, D> {
        self.machine.value()
    }

    /// The Jacobian at the last point. Its structure and its place in memory never change.
    pub fn jacobian(&self) -> DeviceMatrix<'_, S::Entry, D> {
        self.machine.matrix()
    }

    /// How many kernels each evaluation runs.
    pub fn kernels(&self) -> usize {
        self.machine.summary.kernels
    }

    /// The kernels' code, for people to read: CUDA C, or on the CPU a listing. Its form may change.
    pub fn source(&self) -> String {
        D::source(&self.machine.program)
    }
}

/// The shape, entries and memory, and a line for each kernel.
impl<S: Signature, D: Device> fmt::Display for Compiled<S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Machine { shape: (rows, cols), nnz, summary, .. } = &self.machine;
        writeln!(f, "shape    {rows} x {cols}")?;
        writeln!(f, "entries  {nnz}")?;
        writeln!(f, "memory   {} KiB on the device", self.machine.bytes().div_ceil(1024))?;
        summary.fmt(f)
    }
}

impl<S: Signature, D: Device> fmt::Debug for Compiled<S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("function", &std::any::type_name::<S>())
            .field("device", &self.machine.device)
            .field("shape", &self.machine.shape)
            .field("entries", &self.machine.nnz)
            .finish_non_exhaustive()
    }
}
