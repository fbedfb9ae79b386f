//! One solve by POUNCE.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::rc::Rc;

use pounce_rs::pounce_algorithm::application::{
    default_backend_factory, feral_config_from_options, ma57_config_from_options,
};
use pounce_rs::pounce_restoration::resto_alg_builder::RestoAlgorithmBuilder;
use pounce_rs::pounce_restoration::resto_inner_solver::make_default_restoration_factory_provider;
use pounce_rs::{
    AlgorithmMode, BoundsInfo, IndexStyle, IpoptApplication, IpoptCq, IpoptData, IterStats, NlpInfo,
};
use pounce_rs::{Solution, SparsityRequest, StartingPoint, TNLP};

use super::session::{Sizes, Trial};
use super::{Iterate, OptimizeError, OptionValue, Session, Settings, Status};
use crate::nlp::LagrangeMultipliers;

pub(super) fn solve(session: &mut Session<'_, '_>, settings: &Settings) -> Result<Status, OptimizeError> {
    let mut application = IpoptApplication::new();
    let options = application.options_mut();
    settings.apply(|name, value| {
        let outcome = match value {
            &OptionValue::Integer(value) => options.set_integer_value(name, value, true, true),
            &OptionValue::Number(value) => options.set_numeric_value(name, value, true, true),
            OptionValue::Text(text) => options.set_string_value(name, text, true, true),
        };
        outcome.is_ok()
    })?;
    application.initialize().map_err(|error| OptimizeError::Solver { message: error.message })?;
    add_restoration(&mut application);

    let loan = Loan(Rc::new(RefCell::new(LentSession(Some(NonNull::from(session).cast())))));
    Ok(Status::from_code(application.optimize_tnlp(loan.0.clone()).as_int()))
}

/// A bare application has no restoration phase, and gives up where the line search fails.
fn add_restoration(application: &mut IpoptApplication) {
    let options = application.options();
    let linear_solvers = (feral_config_from_options(options), ma57_config_from_options(options, "resto."));
    let outer = application.algorithm_builder_from_options();
    let provider =
        make_default_restoration_factory_provider(RestoAlgorithmBuilder::new(), outer, move || {
            let (feral, ma57) = linear_solvers.clone();
            Box::new(move || default_backend_factory(feral.clone(), ma57.clone()))
        });
    application.set_restoration_factory_provider(provider);
}

/// The session without its lifetimes, since POUNCE takes only a `'static` problem.
struct LentSession(Option<NonNull<Session<'static, 'static>>>);

/// Takes the session back when the solve returns or unwinds, even if POUNCE has kept the problem.
struct Loan(Rc<RefCell<LentSession>>);

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.borrow_mut().0 = None;
    }
}

impl LentSession {
    fn session(&mut self) -> &mut Session<'static, 'static> {
        // SAFETY: the pointer is there only while `solve` has the session's only borrow and does not use it. The
        // methods below keep no reference that they get from it, and put none into it.
        unsafe { self.0.expect("POUNCE calls back only during a solve").as_mut() }
    }
}

/// Points are compared, so nothing rests on the flag for a new one in each of POUNCE's algorithms.
impl TNLP for LentSession {
    fn get_nlp_info(&mut self) -> Option<NlpInfo> {
        let Sizes { unknowns: n, constraints: m, jacobian, hessian } = self.session().sizes;
        Some(NlpInfo { n, m, nnz_jac_g: jacobian, nnz_h_lag: hessian, index_style: IndexStyle::C })
    }

    fn get_bounds_info(&mut self, bounds: BoundsInfo<'_>) -> bool {
        let program = &self.session().program;
        write_ends(program.bounds(), bounds.x_l, bounds.x_u);
        write_ends(program.constraint_bounds(), bounds.g_l, bounds.g_u);
        true
    }

    fn get_starting_point(&mut self, start: StartingPoint<'_>) -> bool {
        let program = &self.session().program;
        if start.init_x {
            start.x.copy_from_slice(program.start());
        }
        let Some(multipliers) = program.start_multipliers() else {
            return !start.init_z && !start.init_lambda;
        };
        if start.init_z {
            start.z_l.copy_from_slice(&multipliers.lower);
            start.z_u.copy_from_slice(&multipliers.upper);
        }
        if start.init_lambda {
            start.lambda.copy_from_slice(&multipliers.constraints);
        }
        true
    }

    fn eval_f(&mut self, x: &[f64], _: bool) -> Option<f64> {
        let mut objective = None;
        self.session()
            .evaluate(Trial::Unknown(x), |program| program.objective().map(|value| objective = Some(value)));
        objective
    }

    fn eval_grad_f(&mut self, x: &[f64], _: bool, gradient: &mut [f64]) -> bool {
        self.session().evaluate(Trial::Unknown(x), |program| program.gradient(gradient))
    }

    fn eval_g(&mut self, x: &[f64], _: bool, values: &mut [f64]) -> bool {
        self.session().evaluate(Trial::Unknown(x), |program| program.constraints(values))
    }

    fn eval_jac_g(&mut self, x: Option<&[f64]>, _: bool, request: SparsityRequest<'_>) -> bool {
        match request {
            SparsityRequest::Structure { irow, jcol } => self.session().jacobian_places(irow, jcol),
            SparsityRequest::Values { values } => self
                .session()
                .evaluate(x.map_or(Trial::Same, Trial::Unknown), |program| program.jacobian(values)),
        }
    }

    fn eval_h(
        &mut self,
        x: Option<&[f64]>,
        _: bool,
        factor: f64,
        multipliers: Option<&[f64]>,
        _: bool,
        request: SparsityRequest<'_>,
    ) -> bool {
        match request {
            SparsityRequest::Structure { irow, jcol } => self.session().hessian_places(irow, jcol),
            SparsityRequest::Values { values } => {
                self.session().evaluate(x.map_or(Trial::Same, Trial::Unknown), |program| {
                    program.hessian(factor, multipliers.unwrap_or_default(), values)
                })
            }
        }
    }

    fn intermediate_callback(&mut self, stats: IterStats, _: &IpoptData, _: &IpoptCq) -> bool {
        self.session().show(Iterate {
            iteration: stats.iter as usize,
            objective: stats.obj_value,
            primal_infeasibility: stats.inf_pr,
            dual_infeasibility: stats.inf_du,
            barrier: stats.mu,
            step_length: stats.alpha_pr,
            is_restoring: stats.mode == AlgorithmMode::RestorationPhaseMode,
        })
    }

    fn finalize_solution(&mut self, result: Solution<'_>, _: &IpoptData, _: &IpoptCq) {
        let report = &mut self.session().report;
        (report.x, report.objective, report.constraints) =
            (result.x.into(), result.obj_value, result.g.into());
        report.multipliers = LagrangeMultipliers {
            constraints: result.lambda.into(),
            lower: result.z_l.into(),
            upper: result.z_u.into(),
        };
    }
}

fn write_ends(ranges: &[RangeInclusive<f64>], lower: &mut [f64], upper: &mut [f64]) {
    for (range, ends) in ranges.iter().zip(lower.iter_mut().zip(upper)) {
        (*ends.0, *ends.1) = range.clone().into_inner();
    }
}
