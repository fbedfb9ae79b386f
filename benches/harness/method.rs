//! The four methods that are timed, behind one interface.

use std::fmt;

use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Compiled, Cpu, Error, Function, Plan, Signature};

use super::problem::{Problem, Slices, Task};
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
        // Buffers start as NaN, so that a number that is never written fails the check.
        let unwritten = |len| vec![f64::NAN; len];
        match self {
            Self::Plain => Ok(Box::new(Plain { problem, value: unwritten(outputs) })),
            Self::ByHand => {
                let (pattern, evaluate) = by_hand::set_up(problem);
                let (value, entries) = (unwritten(outputs), unwritten(pattern.nnz()));
                Ok(Box::new(ByHand { evaluate, pattern, unknowns: x.len(), value, entries }))
            }
            Self::Compile => problem.with_function(Cpu::with_threads(1)),
            Self::Prepare => problem.with_function(Preparing),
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

/// Compiles for it.
impl<'a> Task<'a> for Cpu {
    type Done = Box<dyn Evaluator + 'a>;

    fn run<S: Slices>(self, f: impl Function<S> + 'a, problem: &'a Problem) -> Outcome<Self::Done> {
        Ok(Box::new(f.compile(&self, &problem.x[..])?))
    }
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

struct Preparing;

impl<'a> Task<'a> for Preparing {
    type Done = Box<dyn Evaluator + 'a>;

    fn run<S: Slices>(self, f: impl Function<S> + 'a, problem: &'a Problem) -> Outcome<Self::Done> {
        Ok(Box::new(Prepared { plan: f.prepare(&problem.x[..])?, f }))
    }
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
