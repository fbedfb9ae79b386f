//! Solves that succeed, against published and derived optima.

use std::ops::ControlFlow;

use sparse_jacobian::nlp::{NonlinearProgram, Optimizer, Status};
use sparse_jacobian::prelude::*;

use crate::oracle::{assert_close, differences};
use crate::{INFINITY, Outcome, foreign_cosh, hs71, on_each_route, projection, with_every_solver};

with_every_solver! {
    the_published_optimum_and_its_multipliers,
    a_warm_start_saves_iterations,
    new_parameters_give_a_new_optimum,
    each_iteration_is_shown,
    programs_that_lack_a_part,
    a_quasi_newton_method_needs_no_hessian,
    a_start_that_needs_restoration,
    solves_may_nest_and_run_side_by_side,
}

pub fn bounded_hs71() -> impl Iterator<Item = NonlinearProgram<'static>> {
    on_each_route(hs71::bind(), &[1.0, 5.0, 5.0, 1.0]).into_iter().map(|mut program| {
        program.set_bounds(vec![1.0..=5.0; 4]).unwrap();
        program.set_constraint_bounds([25.0..=INFINITY, 40.0..=40.0]).unwrap();
        program
    })
}

fn the_published_optimum_and_its_multipliers(optimizer: Optimizer) -> Outcome {
    for mut program in bounded_hs71() {
        let optimum = optimizer.solve(&mut program)?;
        assert_eq!((optimum.status, &optimum.rejection), (Status::Optimal, &None));
        assert_close(&[&optimum.x], &[[1.0, 4.742_999_4, 3.821_150_3, 1.379_408_2]], 1e-6);
        assert_close(
            &[&[optimum.objective][..], &optimum.constraints],
            &[&[17.014_017_3][..], &[25.0, 40.0]],
            1e-6,
        );
        assert!(optimum.x[0] >= 1.0 && !optimum.evaluation_time.is_zero());

        let (slopes, dual) = (differences(&|x: &[f64]| hs71(x).to_vec(), &optimum.x), optimum.multipliers);
        for i in 0..4 {
            let pull = dual.constraints[0] * slopes[1][i] + dual.constraints[1] * slopes[2][i];
            assert!((slopes[0][i] + pull - dual.lower[i] + dual.upper[i]).abs() < 1e-5);
        }
        assert!(dual.lower[0] > 1.0);
    }
    Ok(())
}

fn a_warm_start_saves_iterations(optimizer: Optimizer) -> Outcome {
    for mut program in bounded_hs71() {
        let first = optimizer.solve(&mut program)?;
        program.set_constraint_bounds([25.0..=INFINITY, 40.01..=40.01])?;
        program.set_warm_start(&first.x, &first.multipliers)?;
        let warm = optimizer.solve(&mut program)?;
        program.set_start(&first.x)?;
        let cold = optimizer.solve(&mut program)?;
        assert!(warm.iterations <= 3 && warm.iterations < cold.iterations, "{warm:?} {cold:?}");
        assert_close(&[warm.x], &[cold.x], 1e-6);
        let fall = (first.objective - warm.objective) / 0.01;
        assert!((fall - first.multipliers.constraints[1]).abs() < 1e-3);
    }
    Ok(())
}

fn new_parameters_give_a_new_optimum(optimizer: Optimizer) -> Outcome {
    for mut program in on_each_route(projection::bind([0.0, 0.0], 2.0), &[0.0; 2]) {
        assert_close(&[optimizer.solve(&mut program)?.x], &[[1.0, 1.0]], 1e-7);
        program.set_parameters(([4.0, 0.0], 6.0))?;
        program.set_start(&[1.0, 1.0])?;
        assert_close(&[optimizer.solve(&mut program)?.x], &[[5.0, 1.0]], 1e-7);
    }
    Ok(())
}

fn each_iteration_is_shown(optimizer: Optimizer) -> Outcome {
    let mut seen = Vec::new();
    let optimum = optimizer.solve_watching(&mut bounded_hs71().next().unwrap(), |iterate| {
        seen.push(*iterate);
        ControlFlow::Continue(())
    })?;
    assert!(seen.iter().map(|iterate| iterate.iteration).eq(0..=optimum.iterations), "{seen:?}");
    let (first, last) = (seen[0], seen[optimum.iterations]);
    assert!(first.primal_infeasibility > 10.0 && first.barrier == 0.1 && !first.is_restoring, "{first:?}");
    assert!((last.objective - optimum.objective).abs() < 1e-6 && last.step_length > 0.9, "{last:?}");
    assert!(last.primal_infeasibility < 1e-7 && last.dual_infeasibility < 1e-7, "{last:?}");
    Ok(())
}

fn programs_that_lack_a_part(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn linear(x: &[f64]) -> [f64; 3] {
        [-x[0] - 2.0 * x[1], x[0] + x[1], x[0] - x[1]]
    }
    #[sparse_jacobian]
    fn no_objective(x: &[f64]) -> [f64; 2] {
        [0.0, x[0] * x[0] - 4.0]
    }
    for mut program in on_each_route(linear::bind(), &[0.0; 2]) {
        program.set_bounds([0.0..=3.0, 0.0..=3.0])?;
        program.set_constraint_bounds([-INFINITY..=4.0, -INFINITY..=INFINITY])?;
        assert_close(&[optimizer.solve(&mut program)?.x], &[[1.0, 3.0]], 1e-6);
        program.set_bounds([2.0..=2.0, 0.0..=3.0])?;
        assert_close(&[optimizer.solve(&mut program)?.x], &[[2.0, 2.0]], 1e-6);
        program.set_bounds([2.0..=2.0, 1.0..=1.0])?;
        let fixed = optimizer.solve(&mut program)?;
        assert_eq!((fixed.x, fixed.objective), (vec![2.0, 1.0], -4.0));
    }
    for mut program in on_each_route(no_objective::bind(), &[1.0]) {
        assert_close(&[optimizer.solve(&mut program)?.x], &[[2.0]], 1e-6);
    }
    Ok(())
}

fn a_quasi_newton_method_needs_no_hessian(optimizer: Optimizer) -> Outcome {
    #[sparse_jacobian]
    fn problem(x: &[f64]) -> f64 {
        foreign_cosh(x[0] - 1.0) + foreign_cosh(x[1] + x[0])
    }
    let mut program = NonlinearProgram::prepare(problem::bind(), &[0.0; 2])?;
    let optimum = optimizer.option("hessian_approximation", "limited-memory").solve(&mut program)?;
    assert_close(&[optimum.x], &[[1.0, -1.0]], 1e-6);
    assert!(format!("{program:?}").contains("hessian_entries: None"));
    Ok(())
}

fn a_start_that_needs_restoration(optimizer: Optimizer) -> Outcome {
    /// Wächter and Biegler's example, on which a line search alone stalls.
    #[sparse_jacobian]
    fn problem(x: &[f64]) -> [f64; 3] {
        [x[0], x[0] * x[0] - x[1] + 1.0, x[0] - x[2] - 1.0]
    }
    let (mut program, mut has_restored) =
        (NonlinearProgram::prepare(problem::bind(), &[-3.0, 1.0, 1.0])?, false);
    program.set_bounds([-INFINITY..=INFINITY, 0.0..=INFINITY, 0.0..=INFINITY])?;
    let optimum = optimizer.solve_watching(&mut program, |iterate| {
        has_restored |= iterate.is_restoring;
        ControlFlow::Continue(())
    })?;
    assert_close(&[optimum.x], &[[1.0, 2.0, 0.0]], 1e-6);
    assert!(has_restored);
    Ok(())
}

fn solves_may_nest_and_run_side_by_side(optimizer: Optimizer) -> Outcome {
    let solve = |watch: &dyn Fn()| {
        let optimum = optimizer.solve_watching(&mut bounded_hs71().next().unwrap(), |_| {
            watch();
            ControlFlow::Continue(())
        });
        assert!((optimum.unwrap().objective - 17.014_017).abs() < 1e-5);
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| solve(&|| solve(&|| ())))));
    Ok(())
}
