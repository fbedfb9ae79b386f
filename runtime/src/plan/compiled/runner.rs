//! What all compiled plans have in common: a program on its device, its parameters, and the checks of each run.

use std::fmt;
use std::sync::Arc;

use num_traits::Zero;
use smallvec::SmallVec;

use super::pipeline::{self, COMPANION, DERIVATIVE, FAILURES};
use super::point::Sources;
use super::recorded::RecordedLines;
use super::transforms::Derivative;
use crate::active::Element;
use crate::backend::{Device, DeviceMatrix, DevicePattern, DeviceSlice, Executable, Source};
use crate::base::Error;
use crate::calls::LinkedParameters;
use crate::ir::Precision;
use crate::ops::Primitive;
use crate::plan::{ParameterLengths, Parameters, Runs, Signature, Slices, Snapshot, lengths, trace};

/// A vector that a derivative takes.
pub(super) struct VectorArgument<'a, D: Device> {
    /// How an error calls it.
    what: &'static str,
    source: Source<'a, D>,
    /// In reals.
    len: usize,
}

impl<'a, D: Device> VectorArgument<'a, D> {
    pub(super) fn on_host<T: bytemuck::Pod>(what: &'static str, reals: &'a [T]) -> Self {
        Self { what, source: Source::Host(bytemuck::cast_slice(reals)), len: reals.len() }
    }
}

pub(super) struct Runner<S: Signature, D: Device> {
    pub(super) executable: Executable<D>,
    /// If the derivative is a matrix.
    pattern: Option<DevicePattern<D>>,
    /// Of each input, in elements.
    lengths: Vec<usize>,
    /// Of each vector that the derivative takes, in reals.
    vector_lengths: Vec<usize>,
    /// The parameters, end to end, and the reals in each.
    parameters: D::Memory,
    parameter_lengths: ParameterLengths,
    /// The same numbers on the host, if a call reads them there.
    linked: Option<Arc<LinkedParameters>>,
    /// What else there is to those parameters that are structs.
    snapshot: Snapshot,
    /// The failure that has left the parameters half written.
    torn: Option<Error>,
    /// The decisions that the tape has fixed, and room for the output [`FAILURES`].
    pub(super) lines: RecordedLines,
    failures: Vec<S::Real>,
}

impl<S: Signature, D: Device> Runner<S, D> {
    /// Compiles `derivative` of `f`, and runs it at `x` with these `vectors`.
    pub(super) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        derivative: &Derivative<'_>,
        vectors: &[VectorArgument<'_, D>],
    ) -> Result<Self, Error> {
        derivative.check_options()?;
        let _span = tracing::info_span!("compile").entered();
        let linked = (!derivative.is_by_parameters()).then(Arc::<LinkedParameters>::default);
        let traced = tracing::info_span!("trace")
            .in_scope(|| trace(f, x, derivative.order(), D::RUNS_CALLS, linked.as_ref()))?;
        let reals: Vec<usize> = x.reals().map(|(values, _)| values.len()).collect();
        let target = device.target(Precision::of::<S::Real>());
        let (lowered, csr, sites) = pipeline::compile(traced, &reals, derivative, target)?;
        let is_csc = derivative.options().is_some_and(|options| options.csc);
        let pattern =
            csr.map(|csr| DevicePattern::new(device, csr.cols, &csr.row_offsets, &csr.columns, is_csc));

        let mut values = Vec::new();
        f.list_parameters(&mut |reals| values.extend_from_slice(reals));
        let mut parameters = device.allocate(size_of_val(&values[..]))?;
        device.write(&mut parameters, 0, bytemuck::cast_slice(&values))?;
        let linked = linked.filter(|linked| Arc::strong_count(linked) > 1);
        if let Some(linked) = &linked {
            linked.set(|wide| wide.extend(values.iter().map(|value| value.widened())));
        }
        let mut runner = Self {
            failures: vec![S::Real::zero(); lowered.outputs[FAILURES].len()],
            vector_lengths: lowered.program.inputs[reals.len() + 1..].to_vec(),
            executable: Executable::new(device, lowered)?,
            pattern: pattern.transpose()?,
            lengths: lengths(f, x)?,
            parameters,
            parameter_lengths: ParameterLengths::of(f),
            linked,
            snapshot: Snapshot::of(f),
            torn: None,
            lines: RecordedLines::new(sites, D::RUNS_CALLS),
        };
        let inputs: Vec<_> =
            x.reals().map(|(values, _)| Source::Host(bytemuck::cast_slice(values))).collect();
        runner.run(&inputs, vectors)?;
        Ok(runner)
    }

    /// The argument for `vector`, which is on the host or on the plan's device.
    pub(super) fn argument<'a, E>(
        &self,
        what: &'static str,
        vector: &'a impl Sources<&'static [E], D>,
    ) -> Result<VectorArgument<'a, D>, Error>
    where
        E: 'static,
    {
        let mut argument = VectorArgument::on_host::<S::Real>(what, &[]);
        vector.sources(&self.executable.device, &mut |source, len| {
            argument = VectorArgument { what, source, len: len * size_of::<E>() / size_of::<S::Real>() };
        })?;
        Ok(argument)
    }

    pub(super) fn evaluate(
        &mut self,
        x: &impl Sources<S::Input<'static>, D>,
        vectors: &[VectorArgument<'_, D>],
    ) -> Result<(), Error> {
        let (mut inputs, mut refusal) = (SmallVec::<[Source<'_, D>; 8]>::new(), self.torn.clone());
        x.sources(&self.executable.device, &mut |source, found| {
            let (input, expected) = (inputs.len(), self.lengths[inputs.len()]);
            if found != expected {
                refusal.get_or_insert(Error::InputLength { input, expected, found });
            }
            inputs.push(source);
        })?;
        refusal.map_or_else(|| self.run(&inputs, vectors), Err)
    }

    fn run(&mut self, inputs: &[Source<'_, D>], vectors: &[VectorArgument<'_, D>]) -> Result<(), Error> {
        for (vector, &expected) in vectors.iter().zip(&self.vector_lengths) {
            Error::check_vector(vector.what, expected, vector.len)?;
        }
        let inputs = inputs.iter().copied().chain([Source::Device(&self.parameters, 0)]);
        self.executable.run_whole(inputs.chain(vectors.iter().map(|vector| vector.source)), |executable| {
            if !self.failures.is_empty() {
                executable.output(FAILURES).read(&mut self.failures)?;
            }
            let Some(check) = self.failures.iter().position(|count| !count.is_zero()) else { return Ok(()) };
            match (self.lines.flipped(check), &self.pattern) {
                (Some(error), _) => Err(error),
                (None, Some(pattern)) => {
                    Err(first_violation(pattern.with_values(executable.output::<S::Real>(COMPANION)))?)
                }
                (None, None) => unreachable!("only a Jacobian has a check beyond its sites"),
            }
        })
    }

    pub(super) fn set_parameters(&mut self, values: impl Parameters<S::Real>) -> Result<(), Error> {
        self.parameter_lengths.check(|each| values.list(each))?;
        self.snapshot.check_parameters(&values)?;
        let (mut written, device) = (Ok(0), &self.executable.device);
        values.list(&mut |reals| {
            if let Ok(offset) = written {
                let bytes = bytemuck::cast_slice(reals);
                written = device.write(&mut self.parameters, offset, bytes).map(|()| offset + bytes.len());
            }
        });
        if let Some(linked) = &self.linked {
            linked.set(|wide| values.list(&mut |reals| wide.extend(reals.iter().map(|real| real.widened()))));
        }
        self.torn = written.err();
        self.torn.clone().map_or(Ok(()), Err)
    }

    /// The reals of all parameters.
    pub(super) fn parameter_count(&self) -> usize {
        self.parameter_lengths.total()
    }

    pub(super) fn output<T>(&self, output: usize) -> DeviceSlice<'_, T, D> {
        self.executable.output(output)
    }

    pub(super) fn matrix<T>(&self) -> DeviceMatrix<'_, T, D> {
        self.pattern.as_ref().expect("only the plan of a matrix asks").with_values(self.output(DERIVATIVE))
    }

    pub(super) fn debug(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(name);
        fields.field("function", &std::any::type_name::<S>()).field("device", &self.executable.device);
        if let Some(pattern) = &self.pattern {
            fields.field("shape", &pattern.shape).field("entries", &pattern.nnz);
        }
        fields.finish_non_exhaustive()
    }
}

/// The error for the first entry that breaks the Cauchy-Riemann equations, given a flag for each.
fn first_violation<T: Element + Zero, D: Device>(flags: DeviceMatrix<'_, T, D>) -> Result<Error, Error> {
    let flags = flags.to_sprs()?;
    let places = flags.iter().filter(|(flag, _)| !flag.is_zero()).map(|(_, place)| place);
    let (row, column) = places.min().unwrap_or_default();
    Ok(Error::NotHolomorphic { row, column })
}

impl<S: Signature, D: Device> fmt::Display for Runner<S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.executable.bytes + self.parameter_count() * size_of::<S::Real>();
        if let Some(pattern @ DevicePattern { shape: (rows, cols), nnz, .. }) = &self.pattern {
            writeln!(f, "shape    {rows} x {cols}\nentries  {nnz}")?;
            bytes += pattern.bytes();
        }
        writeln!(f, "memory   {} KiB on the device", bytes.div_ceil(1024))?;
        write!(f, "{}{}", self.executable.summary, self.lines)
    }
}

/// Gives each of these types, which has a field `runner`, what every compiled plan can do.
macro_rules! compiled_plans {
    ($($plan:ident),*) => {$(
        impl<S: Signature, D: Device> $plan<S, D> {
            /// Sets the arguments listed in `parameters(..)` for later evaluations: one bare, or a tuple in that order.
            ///
            /// # Errors
            /// If their number, a length or a struct's constant field differs from the plan's, and then none is changed.
            /// If the device fails,
            /// and then [`evaluate`](Self::evaluate) returns the same error until they have been set.
            pub fn set_parameters(&mut self, values: impl $crate::plan::Parameters<S::Real>) -> Result<(), Error> {
                self.runner.set_parameters(values)
            }

            /// The function's value at the last point.
            pub fn value(&self) -> $crate::backend::DeviceSlice<'_, S::Output, D> {
                self.runner.output(super::pipeline::VALUE)
            }

            /// How many kernels each evaluation runs.
            pub fn kernels(&self) -> usize {
                self.runner.executable.summary.kernels
            }

            /// The decisions on values that the plan has recorded. If one comes out otherwise, `evaluate` fails.
            ///
            /// The plan's summary gives the reason for each, and the way out. With none, the plan holds wherever the
            /// helpers that it calls return the same variants, lengths and integers.
            pub fn value_dependent_lines(&self) -> &[&'static std::panic::Location<'static>] {
                self.runner.lines.locations()
            }

            /// The kernels' code, for people to read: CUDA C, or on the CPU a listing. Its form may change.
            pub fn source(&self) -> String {
                self.runner.executable.source()
            }
        }

        /// The size of its matrix if it has one, its memory, and a line for each kernel, call and recorded decision.
        impl<S: Signature, D: Device> std::fmt::Display for $plan<S, D> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.runner.fmt(f)
            }
        }

        impl<S: Signature, D: Device> std::fmt::Debug for $plan<S, D> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.runner.debug(stringify!($plan), f)
            }
        }
    )*};
}

pub(super) use compiled_plans;
