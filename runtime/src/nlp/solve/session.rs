//! What a solver's callbacks do. None of them unwinds, and each tells whether it has succeeded.

use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use super::{Iterate, OptimizeError, Report, Status};
use crate::base::Error;
use crate::nlp::{LagrangeMultipliers, NonlinearProgram};

/// One solve.
pub(super) struct Session<'s, 'f> {
    pub(super) program: &'s mut NonlinearProgram<'f>,
    pub(super) sizes: Sizes,
    /// It holds the start until the solver writes its result there.
    pub(super) report: Report,
    watch: &'s mut dyn FnMut(&Iterate) -> ControlFlow<()>,
    /// Once this is set, every callback fails at once, so the solver soon returns.
    abort: Option<Abort>,
}

/// In the solvers' type of index.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub(super) unknowns: i32,
    pub(super) constraints: i32,
    pub(super) jacobian: i32,
    pub(super) hessian: i32,
}

/// A callback's point, by what the solver knows of how it compares with the previous one.
#[cfg_attr(not(all(feature = "ipopt", feature = "pounce")), allow(dead_code))]
pub(super) enum Trial<'x> {
    Same,
    New(&'x [f64]),
    Unknown(&'x [f64]),
}

enum Abort {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

impl<'s, 'f> Session<'s, 'f> {
    pub(super) fn new(
        program: &'s mut NonlinearProgram<'f>,
        needs_hessian: bool,
        watch: &'s mut dyn FnMut(&Iterate) -> ControlFlow<()>,
    ) -> Result<Self, OptimizeError> {
        let (unknowns, constraints) = (program.bounds().len(), program.constraint_bounds().len());
        if unknowns == 0 || (constraints > 0 && program.jacobian_places().is_empty()) {
            let message = "there are no unknowns, or no constraint depends on one; \
                           pass a start that is not empty, and leave out constant constraints";
            return Err(OptimizeError::Solver { message: message.into() });
        }
        let sizes = Sizes {
            unknowns: index(unknowns)?,
            constraints: index(constraints)?,
            jacobian: index(program.jacobian_places().len())?,
            hessian: if needs_hessian { index(program.hessian_places()?.len())? } else { 0 },
        };
        let nan = |length| vec![f64::NAN; length];
        let unknown = || LagrangeMultipliers {
            constraints: nan(constraints),
            lower: nan(unknowns),
            upper: nan(unknowns),
        };
        let report = Report {
            status: Status::Interrupted,
            x: program.start().to_vec(),
            objective: f64::NAN,
            constraints: nan(constraints),
            multipliers: program.start_multipliers().cloned().unwrap_or_else(unknown),
            iterations: 0,
            evaluation_time: Duration::ZERO,
            rejection: None,
        };
        Ok(Self { program, sizes, report, watch, abort: None })
    }

    /// Runs `work` on the program, at the point `x`.
    pub(super) fn evaluate(
        &mut self,
        x: Trial<'_>,
        work: impl FnOnce(&mut NonlinearProgram<'f>) -> Result<(), Error>,
    ) -> bool {
        let start = Instant::now();
        let outcome = self.guarded(|session| {
            match x {
                Trial::Same => {}
                Trial::New(x) => session.program.move_to_new(x)?,
                Trial::Unknown(x) => session.program.move_to(x)?,
            }
            work(session.program)
        });
        self.report.evaluation_time += start.elapsed();
        match outcome {
            Some(Ok(())) => return true,
            // Under a compiled plan, the function's own early return is a decision that has flipped.
            Some(Err(error @ (Error::Function { .. } | Error::NotCompilable { .. }))) => {
                self.report.rejection = Some(error);
            }
            Some(Err(error)) => self.abort = Some(Abort::Error(error)),
            None => {}
        }
        false
    }

    pub(super) fn jacobian_places(&mut self, rows: &mut [i32], columns: &mut [i32]) -> bool {
        write_places(self.program.jacobian_places(), rows, columns);
        true
    }

    pub(super) fn hessian_places(&mut self, rows: &mut [i32], columns: &mut [i32]) -> bool {
        rows.is_empty()
            || self.evaluate(Trial::Same, |program| {
                program.hessian_places().map(|places| write_places(places, rows, columns))
            })
    }

    /// Whether the solve is to go on.
    pub(super) fn show(&mut self, iterate: Iterate) -> bool {
        self.report.iterations = iterate.iteration;
        self.guarded(|session| (session.watch)(&iterate)).is_some_and(|flow| flow.is_continue())
    }

    /// Keeps a panic for [`finish`](Self::finish), which resumes it.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.abort.is_some() {
            return None;
        }
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self)));
        outcome.map_err(|payload| self.abort = Some(Abort::Panic(payload))).ok()
    }

    pub(super) fn finish(self, status: Status) -> Result<Report, OptimizeError> {
        let report = Report { status, ..self.report };
        match self.abort {
            Some(Abort::Panic(payload)) => panic::resume_unwind(payload),
            Some(Abort::Error(error)) => Err(error.into()),
            None if status.is_solved() => Ok(report),
            None => Err(OptimizeError::Stopped(report.into())),
        }
    }
}

fn index(count: usize) -> Result<i32, Error> {
    let remedy = "the solver has 32-bit indices, so split the problem";
    count.try_into().map_err(|_| Error::TooLarge { what: "entries", limit: i32::MAX as usize, remedy })
}

/// Each index is less than one of the [`Sizes`], so it fits.
fn write_places(places: &[(usize, usize)], rows: &mut [i32], columns: &mut [i32]) {
    for (&(row, column), place) in places.iter().zip(rows.iter_mut().zip(columns)) {
        (*place.0, *place.1) = (row as i32, column as i32);
    }
}
