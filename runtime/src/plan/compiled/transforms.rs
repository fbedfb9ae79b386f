//! Each derivative that can be compiled, as a composition of transforms on the loop IR.

use super::storage::Storage;
use crate::autodiff::{self, Csr, SparseEntries, has_kinks, jvp, on_one_side};
use crate::base::Error;
use crate::ir::{Layout, Loops, Positions, Precision, Run, Value, Vector};
use crate::ops::probe_direction;
use crate::plan::Options;
use crate::trace::{OpTape, Rerolled, TraceNode};

/// What a program computes beside the value. With `is_weighted` it takes a multiplier for each output, and without it
/// there is one output.
pub(super) enum Derivative<'a> {
    None,
    Jacobian {
        options: &'a Options,
        is_holomorphic: bool,
    },
    ParameterJacobian {
        options: &'a Options,
    },
    Jvp,
    Vjp {
        is_weighted: bool,
    },
    Hvp {
        is_weighted: bool,
    },
    Hessian {
        options: &'a Options,
        is_weighted: bool,
    },
    /// It takes a weight for the real entry at each of these `places`. The `shape` counts entries of so many `parts`.
    Pullback {
        places: &'a [(usize, usize)],
        shape: (usize, usize),
        parts: usize,
    },
}

impl Derivative<'_> {
    /// How many times the function is differentiated.
    pub(super) fn order(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Jacobian { .. } | Self::ParameterJacobian { .. } | Self::Jvp | Self::Vjp { .. } => 1,
            Self::Hvp { .. } | Self::Hessian { .. } | Self::Pullback { .. } => 2,
        }
    }

    pub(super) fn is_by_parameters(&self) -> bool {
        matches!(self, Self::ParameterJacobian { .. } | Self::Pullback { .. })
    }

    /// Those of a matrix.
    pub(super) fn options(&self) -> Option<&Options> {
        match self {
            Self::Jacobian { options, .. }
            | Self::ParameterJacobian { options }
            | Self::Hessian { options, .. } => Some(options),
            _ => None,
        }
    }

    /// Fails if a Jacobian cannot honor its options.
    pub(super) fn check_options(&self) -> Result<(), Error> {
        match self {
            Self::Jacobian { options, .. } | Self::ParameterJacobian { options } => {
                options.check_for_compiling().and(options.check_for_jacobian())
            }
            _ => Ok(()),
        }
    }

    /// Fails if it does not fit the function, or is far too large.
    pub(super) fn check(&self, tape: &OpTape, outputs: &[TraceNode]) -> Result<(), Error> {
        match self {
            Self::Jacobian { .. } => tape.check_density(outputs),
            &Self::Pullback { shape: (rows, cols), parts, .. } => {
                Error::check_vector("a column of the weights", outputs.len() / parts, rows)?;
                Error::check_vector("a row of the weights", tape.inputs / parts, cols)?;
                tape.check_density(outputs)
            }
            Self::Vjp { is_weighted: false }
            | Self::Hvp { is_weighted: false }
            | Self::Hessian { is_weighted: false, .. } => Error::check_scalar(outputs.len()),
            _ => Ok(()),
        }
    }
}

pub(super) struct Transformed {
    /// In the order that `pipeline.rs` numbers them.
    pub(super) outputs: Vec<Vector>,
    pub(super) pattern: Option<Csr>,
}

/// Appends `derivative` to `function`, and the vectors that it takes to the inputs.
pub(super) fn transform(
    function: &mut Rerolled,
    derivative: &Derivative<'_>,
    precision: Precision,
) -> Result<Transformed, Error> {
    let Rerolled { loops, inputs, value, failures, .. } = function;
    let (mut unknowns, value, failures) = (inputs.clone(), *value, *failures);
    let parameters = unknowns.split_off(unknowns.len() - 1);
    let mut graph = Transforms { loops, inputs, precision, unknowns, value, failures };
    match *derivative {
        Derivative::None => {
            let nothing = (graph.loops.constant(0.0), 0);
            Ok(Transformed { outputs: vec![nothing, value, failures], pattern: None })
        }
        Derivative::Jacobian { options, is_holomorphic } => graph.jacobian(options, is_holomorphic),
        Derivative::ParameterJacobian { options } => {
            Transforms { unknowns: parameters, ..graph }.jacobian(options, false)
        }
        Derivative::Jvp => {
            let product = graph.jvp(value)?;
            Ok(graph.finish(product, None))
        }
        Derivative::Vjp { is_weighted } => {
            let weights = graph.weights(is_weighted);
            let product = graph.vjp(value.0, weights, &[]);
            Ok(graph.finish(product, None))
        }
        Derivative::Hvp { is_weighted } => graph.hvp(is_weighted),
        Derivative::Hessian { options, is_weighted } => graph.hessian(options, is_weighted),
        Derivative::Pullback { places, .. } => graph.pullback(places, &parameters),
    }
}

struct Transforms<'a> {
    loops: &'a mut Loops,
    inputs: &'a mut Vec<Vector>,
    precision: Precision,
    /// The inputs to differentiate by.
    unknowns: Vec<Vector>,
    value: Vector,
    failures: Vector,
}

/// The derivatives.
impl Transforms<'_> {
    fn jacobian(self, options: &Options, is_holomorphic: bool) -> Result<Transformed, Error> {
        let Self { loops, precision, .. } = self;
        let (matrix, results) =
            autodiff::jacobian(loops, precision, &self.unknowns, &[self.value, self.failures])?;
        let (value, failures) = (unless_matrix_only(loops, results[0], options), results[1]);
        if !is_holomorphic {
            let storage = Storage::new(matrix.pattern, options, false)?;
            return Ok(Transformed {
                outputs: vec![storage.place(loops, matrix.entries, 1), value, failures],
                pattern: Some(storage.pattern),
            });
        }
        let (matrix, flags) = autodiff::holomorphic(loops, &matrix, precision);
        let total = loops.sum(flags.0, &Positions::listed([0, flags.1]));
        let failures = (loops.concat([failures, (total, 1)]), failures.1 + 1);
        let storage = Storage::new(matrix.pattern, options, false)?;
        let outputs =
            vec![storage.place(loops, matrix.entries, 2), value, failures, storage.place(loops, flags, 1)];
        Ok(Transformed { outputs, pattern: Some(storage.pattern) })
    }

    fn hvp(mut self, is_weighted: bool) -> Result<Transformed, Error> {
        let (weights, smooth) = (self.weights(is_weighted), self.smooth()?);
        let gradient = self.vjp(self.value.0, weights, &[]);
        let differentiated = smooth.map_or(gradient, |smooth| self.vjp(smooth, weights, &[]));
        let product = self.jvp(differentiated)?;
        Ok(self.finish(product, Some(gradient)))
    }

    fn hessian(mut self, options: &Options, is_weighted: bool) -> Result<Transformed, Error> {
        let (weights, smooth) = (self.weights(is_weighted), self.smooth()?);
        // At a kink the gradient follows the conventions, and not the side that the Hessian takes.
        let gradient = smooth.map(|_| self.vjp(self.value.0, weights, &[]));
        let others: Vec<Vector> = [self.value, self.failures].into_iter().chain(gradient).collect();
        let weighted = (smooth.unwrap_or(self.value.0), weights);
        let (matrix, results) =
            autodiff::hessian(self.loops, self.precision, &self.unknowns, weighted, &others)?;
        let storage = Storage::new(matrix.pattern, options, true)?;
        let gradient = *results.get(3).unwrap_or(&results[0]);
        let value = unless_matrix_only(self.loops, results[1], options);
        let mut outputs = vec![storage.place(self.loops, matrix.entries, 1), value, results[2]];
        outputs.extend((!options.matrix_only).then_some(gradient));
        Ok(Transformed { outputs, pattern: Some(storage.pattern) })
    }

    fn pullback(mut self, places: &[(usize, usize)], parameters: &[Vector]) -> Result<Transformed, Error> {
        let (weights, smooth) = (self.input(places.len()), self.smooth()?);
        let results = [(smooth.unwrap_or(self.value.0), self.value.1), self.value, self.failures];
        let (SparseEntries { pattern, entries }, results) =
            autodiff::jacobian(self.loops, self.precision, &self.unknowns, &results)?;
        (self.value, self.failures) = (results[1], results[2]);
        let position =
            |&(row, column): &(usize, usize)| pattern.position(row, column).map_or(u32::MAX, |at| at as u32);
        let weighed = self.loops.gather(
            entries.0,
            entries.1,
            &Positions::from_table(places.iter().map(position).collect()),
        );
        let gradient = self.vjp(weighed, weights, parameters);
        Ok(self.finish(gradient, None))
    }
}

/// What they are made of.
impl Transforms<'_> {
    /// One more input of the program.
    fn input(&mut self, len: usize) -> Value {
        let input = self.loops.input(self.inputs.len(), Layout::reals_of(len))[0];
        self.inputs.push((input, len));
        input
    }

    fn weights(&mut self, is_weighted: bool) -> Value {
        if is_weighted { self.input(self.value.1) } else { self.loops.constant(1.0) }
    }

    fn columns(&self) -> usize {
        self.unknowns.iter().map(|&(_, len)| len).sum()
    }

    /// Each unknown with its part of `direction`.
    fn seeds(&mut self, direction: Value) -> Vec<(Value, Vec<Value>)> {
        let (columns, mut end) = (self.columns(), 0);
        let seed = |&(unknown, len): &Vector| {
            end += len;
            (unknown, vec![self.loops.gather(direction, columns, &Run::over(end - len..end).into())])
        };
        self.unknowns.iter().map(seed).collect()
    }

    /// The derivative of `result` along a new input.
    fn jvp(&mut self, (result, len): Vector) -> Result<Vector, Error> {
        let direction = self.input(self.columns());
        let seeds = self.seeds(direction);
        Ok((jvp(self.loops, &seeds, &[result], 1, 1)?[0][0], len))
    }

    /// The gradient of the sum of `result` times `weights`, by the unknowns and then by `others`.
    fn vjp(&mut self, result: Value, weights: Value, others: &[Vector]) -> Vector {
        autodiff::gradient(self.loops, (result, weights), &[&self.unknowns, others].concat())
    }

    /// The value on one side of each kink, if it has any.
    fn smooth(&mut self) -> Result<Option<Value>, Error> {
        if !has_kinks(self.loops, &[self.value.0]) {
            return Ok(None);
        }
        let direction = self.loops.table((0..self.columns()).map(probe_direction).collect());
        let seeds = self.seeds(direction);
        Ok(Some(on_one_side(self.loops, &seeds, &[self.value.0])?[0]))
    }

    /// The outputs of a program whose derivative is a vector.
    fn finish(self, derivative: Vector, companion: Option<Vector>) -> Transformed {
        let mut outputs: Vec<Vector> =
            [derivative, self.value, self.failures].into_iter().chain(companion).collect();
        _ = self.loops.fuse_siblings(&mut outputs);
        Transformed { outputs, pattern: None }
    }
}

/// The function's `value`, or an empty vector if only the matrix is wanted.
fn unless_matrix_only(loops: &mut Loops, value: Vector, options: &Options) -> Vector {
    if options.matrix_only { (loops.constant(0.0), 0) } else { value }
}
