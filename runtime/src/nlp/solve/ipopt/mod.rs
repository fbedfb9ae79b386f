//! One solve by Ipopt.

mod callbacks;
mod library;

use std::ffi::CString;
use std::ops::RangeInclusive;

use callbacks::{Caller, Turn, take_turn};
pub(super) use library::Ipopt;
use library::Opaque;

use super::session::Sizes;
use super::{OptimizeError, OptionValue, Session, Settings, Status};
use crate::nlp::LagrangeMultipliers;

impl Ipopt {
    pub(super) fn solve(
        &self,
        session: &mut Session<'_, '_>,
        settings: &Settings,
    ) -> Result<Status, OptimizeError> {
        let mut problem = IpoptProblem::new(self, session)?;
        // MUMPS can crash on a matrix that is not finite.
        problem.set_option("check_derivatives_for_naninf", &true.into());
        settings.apply(|name, value| problem.set_option(name, value))?;
        Ok(problem.run(session))
    }
}

struct IpoptProblem<'i> {
    ipopt: &'i Ipopt,
    handle: Opaque,
    /// It is absent only inside a callback.
    turn: Option<Turn>,
}

impl<'i> IpoptProblem<'i> {
    fn new(ipopt: &'i Ipopt, session: &Session<'_, '_>) -> Result<Self, OptimizeError> {
        let ends = |ranges: &[RangeInclusive<f64>]| -> (Vec<f64>, Vec<f64>) {
            ranges.iter().cloned().map(RangeInclusive::into_inner).unzip()
        };
        let (x, g) = (ends(session.program.bounds()), ends(session.program.constraint_bounds()));
        let Sizes { unknowns, constraints, jacobian, hessian } = session.sizes;
        let (turn, first_index) = (Some(take_turn()), 0);
        // SAFETY: the bounds have the lengths that are given with them, and Ipopt copies them.
        let handle = unsafe {
            (ipopt.create)(
                unknowns,
                x.0.as_ptr(),
                x.1.as_ptr(),
                constraints,
                g.0.as_ptr(),
                g.1.as_ptr(),
                jacobian,
                hessian,
                first_index,
                callbacks::objective,
                callbacks::constraints,
                callbacks::gradient,
                callbacks::jacobian,
                callbacks::hessian,
            )
        };
        if handle.is_null() {
            let message =
                "Ipopt did not accept the problem's sizes; check that it is built with 32-bit indices";
            return Err(OptimizeError::Solver { message: message.into() });
        }
        Ok(Self { ipopt, handle, turn })
    }

    /// Whether Ipopt has taken it.
    fn set_option(&mut self, name: &str, value: &OptionValue) -> bool {
        let (Self { ipopt, handle, .. }, Ok(name)) = (self, CString::new(name)) else { return false };
        // SAFETY: the problem is alive, and Ipopt copies the strings.
        unsafe {
            match value {
                &OptionValue::Integer(value) => (ipopt.set_integer)(*handle, name.as_ptr(), value) != 0,
                &OptionValue::Number(value) => (ipopt.set_number)(*handle, name.as_ptr(), value) != 0,
                OptionValue::Text(text) => CString::new(text.as_str())
                    .is_ok_and(|text| (ipopt.set_text)(*handle, name.as_ptr(), text.as_ptr()) != 0),
            }
        }
    }

    fn run(&mut self, session: &mut Session<'_, '_>) -> Status {
        // The callbacks borrow the session, so Ipopt cannot write to the report that lies in it.
        let mut result = session.report.clone();
        let LagrangeMultipliers { constraints, lower, upper } = &mut result.multipliers;
        let mut caller = Caller { session, turn: &mut self.turn };
        // SAFETY: the problem is alive, each array has a number for each unknown or constraint, and `caller` is
        // what the callbacks take it for.
        let code = unsafe {
            (self.ipopt.set_watcher)(self.handle, callbacks::iterate);
            (self.ipopt.run)(
                self.handle,
                result.x.as_mut_ptr(),
                result.constraints.as_mut_ptr(),
                &mut result.objective,
                constraints.as_mut_ptr(),
                lower.as_mut_ptr(),
                upper.as_mut_ptr(),
                (&raw mut caller).cast(),
            )
        };
        let report = &mut session.report;
        (report.x, report.objective) = (result.x, result.objective);
        (report.constraints, report.multipliers) = (result.constraints, result.multipliers);
        Status::from_code(code)
    }
}

impl Drop for IpoptProblem<'_> {
    fn drop(&mut self) {
        // SAFETY: the problem came from this library, and is not used again.
        unsafe { (self.ipopt.free)(self.handle) }
    }
}
