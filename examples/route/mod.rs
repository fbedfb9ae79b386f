//! Either kind of plan, for the examples that take `--compile`.

use std::fmt;

use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Compiled, Cpu, Error, Function, Plan, Signature};

pub const FLAG: &str = "--compile";

pub enum Route<S: Signature> {
    Prepared(Box<Plan<S>>),
    Compiled(Box<Compiled<S, Cpu>>),
}

impl<S: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64>> Route<S> {
    /// Compiles if the command line says so, and else prepares.
    pub fn new(f: &impl Function<S>, x: &[f64]) -> Result<Self, Error> {
        Ok(match std::env::args_os().any(|argument| argument == FLAG) {
            true => Self::Compiled(f.compile(&Cpu::default(), x)?.into()),
            false => Self::Prepared(f.prepare(x)?.into()),
        })
    }

    /// The value and the Jacobian's entries at `x`.
    pub fn evaluate(&mut self, f: &impl Function<S>, x: &[f64]) -> Result<(&[f64], &[f64]), Error> {
        match self {
            Self::Prepared(plan) => {
                plan.evaluate(f, x).map(|()| (plan.value(), plan.jacobian().into_raw_storage().2))
            }
            Self::Compiled(plan) => {
                plan.evaluate(x).map(|()| (plan.value().as_slice(), plan.jacobian().values().as_slice()))
            }
        }
    }

    pub fn jacobian(&self) -> Result<CsMat<f64>, Error> {
        match self {
            Self::Prepared(plan) => Ok(plan.jacobian().to_owned()),
            Self::Compiled(plan) => plan.jacobian().to_sprs(),
        }
    }
}

impl<S: Signature> fmt::Display for Route<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prepared(plan) => plan.fmt(f),
            Self::Compiled(plan) => plan.fmt(f),
        }
    }
}
