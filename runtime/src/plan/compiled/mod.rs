//! Compiled plans of functions of slices. `pipeline.rs` drives the compiler.

mod pipeline;
mod point;

use std::fmt;

use num_traits::Zero;
use smallvec::SmallVec;

pub use point::Point;
pub(crate) use point::Sources;

use super::{Parameters, Runs, Signature, Slices, lengths, trace};
use crate::active::Parts;
use crate::backend::{Device, DeviceMatrix, DevicePattern, DeviceSlice, Executable, Source};
use crate::base::{Error, Site};
use crate::ir::Precision;
use pipeline::{ENTRIES, FAILURES, VALUE, VIOLATIONS};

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
    executable: Executable<D>,
    pattern: DevicePattern<D>,
    /// Of each input, in elements.
    lengths: Vec<usize>,
    /// The parameters, end to end, and the reals in each.
    parameters: D::Memory,
    parameter_lengths: Vec<usize>,
    /// The failure that has left the parameters half written.
    torn: Option<Error>,
    /// The decisions that the tape has fixed, and room for the output [`FAILURES`].
    sites: Vec<Site>,
    failures: Vec<S::Real>,
}

impl<S: Signature, D: Device> Compiled<S, D> {
    pub(crate) fn new(f: &impl Runs<S>, device: &D, x: S::Input<'_>) -> Result<Self, Error> {
        let _span = tracing::info_span!("compile").entered();
        let traced = tracing::info_span!("trace").in_scope(|| trace(f, x))?;
        let reals: Vec<usize> = x.reals().map(|(values, _)| values.len()).collect();
        let target = D::target(Precision::of::<S::Real>());
        let (lowered, csr, sites) = pipeline::compile(traced, &reals, S::Entry::PARTS == 2, target)?;

        let (mut values, mut parameter_lengths) = (Vec::new(), Vec::new());
        f.list_parameters(&mut |reals| {
            values.extend_from_slice(reals);
            parameter_lengths.push(reals.len());
        });
        let mut parameters = device.allocate(size_of_val(&values[..]))?;
        device.write(&mut parameters, 0, bytemuck::cast_slice(&values))?;
        let mut plan = Self {
            failures: vec![S::Real::zero(); lowered.outputs[FAILURES].len()],
            executable: Executable::new(device, lowered)?,
            pattern: DevicePattern::new(device, csr.cols, &csr.row_offsets, &csr.columns)?,
            lengths: lengths(f, x)?,
            parameters,
            parameter_lengths,
            torn: None,
            sites,
        };
        plan.run(x.reals().map(|(values, _)| Source::Host(bytemuck::cast_slice(values))).collect())?;
        Ok(plan)
    }

    fn run(&mut self, inputs: SmallVec<[Source<'_, D>; 8]>) -> Result<(), Error> {
        let inputs = inputs.iter().copied().chain([Source::Device(&self.parameters, 0)]);
        self.executable.run_whole(inputs, |executable| {
            if !self.failures.is_empty() {
                executable.output(FAILURES).read(&mut self.failures)?;
            }
            match self.failures.iter().position(|count| !count.is_zero()).map(|check| self.sites.get(check)) {
                None => Ok(()),
                Some(Some(location)) => Err(Error::NotCompilable {
                    reason: "a decision on values has come out otherwise than when it was recorded",
                    location,
                }),
                Some(None) => Err(Self::first_violation(executable, &self.pattern)?),
            }
        })
    }

    /// The error for the first entry that breaks the Cauchy-Riemann equations.
    fn first_violation(executable: &Executable<D>, pattern: &DevicePattern<D>) -> Result<Error, Error> {
        let flags = pattern.with_values(executable.output::<S::Real>(VIOLATIONS));
        let entry = flags.values().to_vec()?.iter().position(|flag| !flag.is_zero()).unwrap_or(0);
        let row = flags.row_offsets().to_vec()?.partition_point(|&first| first as usize <= entry) - 1;
        Ok(Error::NotHolomorphic { row, column: flags.columns().to_vec()?[entry] as usize })
    }

    /// Computes the value and the Jacobian at `x`, which is on the host or on the plan's device.
    ///
    /// # Errors
    /// If a length differs from the plan's, the device fails, or a decision that the plan had to fix comes
    /// out otherwise. The plan stays usable, and until then holds either its previous results or NaNs.
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        let (mut inputs, mut refusal) = (SmallVec::<[Source<'_, D>; 8]>::new(), self.torn.clone());
        x.sources(&self.executable.device, &mut |source, found| {
            let (input, expected) = (inputs.len(), self.lengths[inputs.len()]);
            if found != expected {
                refusal.get_or_insert(Error::InputLength { input, expected, found });
            }
            inputs.push(source);
        })?;
        refusal.map_or_else(|| self.run(inputs), Err)
    }

    /// Sets the arguments listed in `parameters(..)` for later evaluations: one bare, or a tuple in that order.
    ///
    /// # Errors
    /// If their number or a length differs from the plan's, and then none is changed. If the device fails,
    /// and then [`evaluate`](Self::evaluate) returns the same error until they have been set.
    pub fn set_parameters(&mut self, values: impl Parameters<S::Real>) -> Result<(), Error> {
        let (mut expected, mut fits) = (self.parameter_lengths.iter(), true);
        values.list(&mut |reals| fits &= expected.next() == Some(&reals.len()));
        if !fits || expected.next().is_some() {
            return Err(Error::ParameterShape);
        }
        let mut written = Ok(0);
        values.list(&mut |reals| {
            if let Ok(offset) = written {
                let bytes = bytemuck::cast_slice(reals);
                written = self
                    .executable
                    .device
                    .write(&mut self.parameters, offset, bytes)
                    .map(|()| offset + bytes.len());
            }
        });
        self.torn = written.err();
        self.torn.clone().map_or(Ok(()), Err)
    }

    /// The function's value at the last point.
    pub fn value(&self) -> DeviceSlice<'_, S::Output, D> {
        self.executable.output(VALUE)
    }

    /// The Jacobian at the last point. Its structure and its place in memory never change.
    pub fn jacobian(&self) -> DeviceMatrix<'_, S::Entry, D> {
        self.pattern.with_values(self.executable.output(ENTRIES))
    }

    /// How many kernels each evaluation runs.
    pub fn kernels(&self) -> usize {
        self.executable.summary.kernels
    }

    /// The kernels' code, for people to read: CUDA C, or on the CPU a listing. Its form may change.
    pub fn source(&self) -> String {
        self.executable.source()
    }
}

/// The shape, entries and memory, and a line for each kernel.
impl<S: Signature, D: Device> fmt::Display for Compiled<S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (DevicePattern { shape: (rows, cols), nnz, .. }, Executable { summary, bytes, .. }) =
            (&self.pattern, &self.executable);
        let parameters = self.parameter_lengths.iter().sum::<usize>() * size_of::<S::Real>();
        writeln!(f, "shape    {rows} x {cols}")?;
        writeln!(f, "entries  {nnz}")?;
        writeln!(
            f,
            "memory   {} KiB on the device",
            (bytes + self.pattern.bytes() + parameters).div_ceil(1024)
        )?;
        summary.fmt(f)
    }
}

impl<S: Signature, D: Device> fmt::Debug for Compiled<S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("function", &std::any::type_name::<S>())
            .field("device", &self.executable.device)
            .field("shape", &self.pattern.shape)
            .field("entries", &self.pattern.nnz)
            .finish_non_exhaustive()
    }
}
