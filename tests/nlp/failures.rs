//! Functions that fail, problems with no optimum, and wrong options.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sparse_jacobian::Error;
use sparse_jacobian::nlp::{NonlinearProgram, OptimizeError, Optimizer, OptionValue, Report, Status};
use sparse_jacobian::prelude::*;

use crate::optima::bounded_hs71;
use crate::oracle::assert_close;
use crate::{INFINITY, Outcome, fallible, on_each_route, with_every_solver};

with_every_solver! {
    a_failure_or_a_nan_rejects_the_step,
    a_bad_start_is_reported,
    a_changed_pattern_ends_the_solve,
    an_optimum_past_a_fixed_decision_needs_prepared_plans,
    a_panic_comes_out_of_solve,
    a_stop_short_of_an_optimum_is_an_error,
    a_wrong_option_is_named,
    a_program_with_nothing_to_choose_is_refused,
}

#[track_caller]
fn stopped(outcome: Result<Report, OptimizeError>) -> Report {
    match outcome {
        Err(OptimizeError::Stopped(report)) => *report,
        other => panic!("{other:?}"),
    }
}

fn a_failure_or_a_nan_rejects_the_step(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn unchecked(x: &[f64]) -> f64 {
        x[0] - x[0].ln()
    }
    for mut program in on_each_route(fallible::bind(), &[10.0]) {
        let optimum = optimizer.solve(&mut program)?;
        assert_close(&[optimum.x], &[[1.0]], 1e-6);
        assert!(optimum.rejection.is_some());
    }
    for mut program in on_each_route(unchecked::bind(), &[10.0]) {
        assert_close(&[optimizer.solve(&mut program)?.x], &[[1.0]], 1e-6);
    }
    Ok(())
}

fn a_bad_start_is_reported(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn cusp(x: &[f64]) -> [f64; 2] {
        [x[0] * x[0] + x[1] * x[1], x[0].sqrt() + x[1] - 1.0]
    }
    let mut program = NonlinearProgram::prepare(fallible::bind(), &[10.0])?;
    program.set_start(&[-1.0])?;
    let outcome = optimizer.solve(&mut program);
    assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains("not positive")), "{outcome:?}");
    assert_eq!(stopped(outcome).status, Status::InvalidNumber);

    for mut program in on_each_route(cusp::bind(), &[0.0, 0.0]) {
        assert_eq!(stopped(optimizer.solve(&mut program)).status, Status::InvalidNumber);
    }
    Ok(())
}

fn a_changed_pattern_ends_the_solve(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn problem(x: &[f64]) -> [f64; 2] {
        [(x[0] - 1.5).powi(2) + x[1] * x[1] + x[2] * x[2], x[1 + x[0] as usize] - 1.0]
    }
    let outcome = optimizer.solve(&mut NonlinearProgram::prepare(problem::bind(), &[0.5, 1.0, 2.0])?);
    assert!(matches!(outcome, Err(OptimizeError::Evaluation(Error::PatternChanged { .. }))), "{outcome:?}");
    Ok(())
}

fn an_optimum_past_a_fixed_decision_needs_prepared_plans(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn problem(x: &[f64]) -> f64 {
        let (mut scaled, mut scale) = (x[0] - 5.0, 1.0);
        while scaled.abs() > 2.0 {
            (scaled, scale) = (scaled / 2.0, scale * 2.0);
        }
        (scaled * scale).powi(2)
    }
    let [mut prepared, mut compiled] = on_each_route(problem::bind(), &[0.0]);
    assert_close(&[optimizer.solve(&mut prepared)?.x], &[[5.0]], 1e-6);
    let report = stopped(optimizer.option("max_iter", 20).solve(&mut compiled));
    assert!(matches!(report.rejection, Some(Error::NotCompilable { .. })), "{report:?}");
    Ok(())
}

fn a_panic_comes_out_of_solve(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn asserting(x: &[f64]) -> f64 {
        assert!(x[0] > 0.0, "not positive");
        x[0] - x[0].ln()
    }
    let mut program = NonlinearProgram::prepare(asserting::bind(), &[10.0])?;
    let payload = catch_unwind(AssertUnwindSafe(|| optimizer.solve(&mut program))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"not positive"));

    program.set_start(&[1.2])?;
    let watch = || optimizer.solve_watching(&mut program, |_| panic!("seen enough"));
    assert_eq!(catch_unwind(AssertUnwindSafe(watch)).unwrap_err().downcast_ref(), Some(&"seen enough"));
    assert_close(&[optimizer.solve(&mut program)?.x], &[[1.0]], 1e-6);
    Ok(())
}

fn a_stop_short_of_an_optimum_is_an_error(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn downhill(x: &[f64]) -> f64 {
        -x[0] * x[0]
    }
    #[sparse_jacobian]
    fn overdetermined(x: &[f64]) -> [f64; 3] {
        [x[0], x[0] - 1.0, x[0] - 2.0]
    }
    let mut program = bounded_hs71().next().unwrap();
    let report = stopped(optimizer.clone().option("max_iter", 2).solve(&mut program));
    assert_eq!((report.status, report.iterations), (Status::IterationLimit, 2));
    assert!(report.x != program.start() && (report.objective - crate::hs71(&report.x)[0]).abs() < 1e-9);

    let stop_at_3 =
        |iteration| if iteration == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let report = stopped(optimizer.solve_watching(&mut program, |iterate| stop_at_3(iterate.iteration)));
    assert_eq!((report.status, report.iterations), (Status::Interrupted, 3));

    program.set_constraint_bounds([25.0..=INFINITY, 200.0..=200.0])?;
    assert_eq!(stopped(optimizer.solve(&mut program)).status, Status::Infeasible);
    program.set_bounds(vec![2.0..=2.0; 4])?;
    stopped(optimizer.solve(&mut program));

    let report = stopped(optimizer.solve(&mut NonlinearProgram::prepare(downhill::bind(), &[1.0])?));
    assert_eq!(report.status, Status::Diverging);
    let report = stopped(optimizer.solve(&mut NonlinearProgram::prepare(overdetermined::bind(), &[0.0])?));
    assert_eq!(report.status, Status::TooManyEquations);
    Ok(())
}

fn a_wrong_option_is_named(optimizer: Optimizer) -> Outcome {
    let mut program = bounded_hs71().next().unwrap();
    let options: [(_, OptionValue); 6] = [
        ("tolerance", 1e-6.into()),
        ("tol", (-1.0).into()),
        ("max_iter", 10.0.into()),
        ("mu_strategy", "quick".into()),
        ("mu_strategy", "adaptive\0".into()),
        ("sb\0", true.into()),
    ];
    for (wrong, value) in options {
        let outcome = optimizer.clone().option(wrong, value).solve(&mut program);
        assert!(matches!(&outcome, Err(OptimizeError::Option { name, .. }) if name == wrong), "{outcome:?}");
    }
    let no_multipliers = optimizer.option("warm_start_init_point", true).solve(&mut program);
    assert!(matches!(no_multipliers, Err(OptimizeError::Solver { .. })), "{no_multipliers:?}");
    Ok(())
}

fn a_program_with_nothing_to_choose_is_refused(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn constant_constraint(x: &[f64]) -> [f64; 2] {
        [x.iter().sum(), 1.0]
    }
    for start in [&[][..], &[1.0]] {
        let outcome = optimizer.solve(&mut NonlinearProgram::prepare(constant_constraint::bind(), start)?);
        assert!(matches!(outcome, Err(OptimizeError::Solver { .. })), "{outcome:?}");
    }
    Ok(())
}

#[test]
#[cfg(feature = "ipopt")]
fn a_missing_ipopt_says_how_to_install_it() {
    // SAFETY: there is no such file.
    let message = unsafe { Optimizer::ipopt_at("/no/such/libipopt.so") }.unwrap_err().to_string();
    assert!(message.contains("/no/such/libipopt.so") && message.contains("coinor-libipopt-dev"), "{message}");
}
