//! The four methods that are timed, behind one interface.

use std::fmt;

use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Compiled, Cpu, Error, Function, Plan, Signature};

use super::models::{bratu, brusselator, bundle, euler, power_flow};
use super::problem::{Constant, Problem};
use super::{Outcome, by_hand};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// The function alone, with no Jacobian.
    Plain,
    ByHand,
    Compile,
    Prepare,
}

/// A method that has been set up for one problem. It keeps the results of its last evaluation.
pub trait Evaluator {
    fn evaluate(&mut self, x: &[f64]) -> Result<(), Error>;

    fn value(&self) -> &[f64];

    fn jacobian(&self) -> Outcome<Option<CsMat<f64>>>;

    fn colors(&self) -> Option<usize> {
        None
    }
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Plain, Self::ByHand, Self::Compile, Self::Prepare];

    /// Does the work that is needed once, with the default options and one thread.
    pub fn set_up(self, problem: &Problem) -> Outcome<Box<dyn Evaluator + '_>> {
        let (x, outputs) = (&problem.x[..], problem.outputs());
        // A macro, because each bound function has a type of its own.
        macro_rules! with_function {
            ($set_up:ident) => {
                match &problem.constant {
                    Constant::Brusselator { n } => {
                        $set_up(brusselator::brusselator::bind(*n).outputs(outputs), x)
                    }
                    Constant::Bratu { n } => $set_up(bratu::bratu::bind(*n).outputs(outputs), x),
                    Constant::PowerFlow(grid) => {
                        $set_up(power_flow::power_flow::bind(grid).outputs(outputs), x)
                    }
                    Constant::Euler { dx } => $set_up(euler::euler::bind(*dx).outputs(outputs), x),
                    Constant::Bundle(scene) => $set_up(bundle::bundle::bind(scene).outputs(outputs), x),
                }
            };
        }
        // Buffers start as NaN, so that a number that is never written fails the check.
        let unwritten = |len| vec![f64::NAN; len];
        match self {
            Self::Plain => Ok(Box::new(Plain { problem, value: unwritten(outputs) })),
            Self::ByHand => {
                let (pattern, evaluate) = by_hand::set_up(problem);
                let (value, entries) = (unwritten(outputs), unwritten(pattern.nnz()));
                Ok(Box::new(ByHand { evaluate, pattern, unknowns: x.len(), value, entries }))
            }
            Self::Compile => with_function!(compile),
            Self::Prepare => with_function!(prepare),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "the plain function",
            Self::ByHand => "by hand",
            Self::Compile => "`compile`",
            Self::Prepare => "`prepare`",
        })
    }
}

struct Plain<'a> {
    problem: &'a Problem,
    value: Vec<f64>,
}

impl Evaluator for Plain<'_> {
    fn evaluate(&mut self, x: &[f64]) -> Result<(), Error> {
        self.problem.call(x, &mut self.value);
        Ok(())
    }

    fn value(&self) -> &[f64] {
        &self.value
    }

    fn jacobian(&self) -> Outcome<Option<CsMat<f64>>> {
        Ok(None)
    }
}

struct ByHand<'a> {
    evaluate: by_hand::Evaluate<'a>,
    pattern: by_hand::Pattern,
    unknowns: usize,
    value: Vec<f64>,
    entries: Vec<f64>,
}

impl Evaluator for ByHand<'_> {
    fn evaluate(&mut self, x: &[f64]) -> Result<(), Error> {
        (self.evaluate)(x, &mut self.value, &mut self.entries);
        Ok(())
    }

    fn value(&self) -> &[f64] {
        &self.value
    }

    fn jacobian(&self) -> Outcome<Option<CsMat<f64>>> {
        let (shape, by_hand::Pattern { row_starts, columns }) =
            ((self.value.len(), self.unknowns), &self.pattern);
        Ok(Some(CsMat::new(shape, row_starts.clone(), columns.clone(), self.entries.clone())))
    }
}

/// The signature of a function from one slice of `f64` to another.
trait Slices: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64> + 'static {}

impl<S: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64> + 'static> Slices for S {}

fn compile<'a, S: Slices>(f: impl Function<S>, x: &[f64]) -> Outcome<Box<dyn Evaluator + 'a>> {
    Ok(Box::new(f.compile(&Cpu::with_threads(1), x)?))
}

impl<S: Slices> Evaluator for Compiled<S, Cpu> {
    fn evaluate(&mut self, x: &[f64]) -> Result<(), Error> {
        Compiled::evaluate(self, x)
    }

    fn value(&self) -> &[f64] {
        Compiled::value(self).as_slice()
    }

    fn jacobian(&self) -> Outcome<Option<CsMat<f64>>> {
        Ok(Some(Compiled::jacobian(self).to_sprs()?))
    }
}

struct Prepared<S: Signature, F> {
    plan: Plan<S>,
    f: F,
}

fn prepare<'a, S: Slices>(f: impl Function<S> + 'a, x: &[f64]) -> Outcome<Box<dyn Evaluator + 'a>> {
    Ok(Box::new(Prepared { plan: f.prepare(x)?, f }))
}

impl<S: Slices, F: Function<S>> Evaluator for Prepared<S, F> {
    fn evaluate(&mut self, x: &[f64]) -> Result<(), Error> {
        self.plan.evaluate(&self.f, x)
    }

    fn value(&self) -> &[f64] {
        self.plan.value()
    }

    fn jacobian(&self) -> Outcome<Option<CsMat<f64>>> {
        Ok(Some(self.plan.jacobian().to_owned()))
    }

    fn colors(&self) -> Option<usize> {
        Some(self.plan.colors())
    }
}
