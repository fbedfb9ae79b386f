//! What a program gives to a solver.

use std::cell::Cell;

use sparse_jacobian::nlp::{LagrangeMultipliers, NonlinearProgram, constrained};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::allocations::allocations;
use crate::oracle::{self, Dense, assert_close, differences};
use crate::{INFINITY, Outcome, fallible, foreign_cosh, hs71, on_each_route, projection};

fn dense(rows: usize, columns: usize, places: &[(usize, usize)], entries: &[f64]) -> Dense {
    assert!(places.is_sorted_by(|a, b| a < b));
    let mut matrix = vec![vec![0.0; columns]; rows];
    places.iter().zip(entries).for_each(|(&(row, column), &entry)| matrix[row][column] = entry);
    matrix
}

/// Compares all that `program` gives at `x` with `plain` and its differences.
#[track_caller]
fn is_right(program: &mut NonlinearProgram<'_>, plain: impl Fn(&[f64]) -> Vec<f64>, x: &[f64]) -> Outcome {
    let (n, m) = (x.len(), plain(x).len() - 1);
    let weights = oracle::points(1, 1 + m, -2.0, 2.0).remove(0);
    let blank = |length| vec![f64::NAN; length];
    let (mut values, mut gradient) = (blank(1 + m), blank(n));
    let (mut jacobian, mut hessian) =
        (blank(program.jacobian_places().len()), blank(program.hessian_places()?.len()));
    program.move_to(x)?;
    program.hessian(weights[0], &weights[1..], &mut hessian)?;
    values[0] = program.objective()?;
    program.jacobian(&mut jacobian)?;
    program.constraints(&mut values[1..])?;
    program.gradient(&mut gradient)?;

    assert_close(&[values], &[plain(x)], 1e-13);
    let first = [vec![gradient], dense(m, n, program.jacobian_places(), &jacobian)].concat();
    assert_close(&first, &differences(&plain, x), 1e-6);
    let lagrangian = |x: &[f64]| vec![plain(x).iter().zip(&weights).map(|(y, weight)| y * weight).sum()];
    let mut second = differences(&|x: &[f64]| differences(&lagrangian, x).remove(0), x);
    second.iter_mut().enumerate().for_each(|(row, entries)| entries[row + 1..].fill(0.0));
    assert_close(&dense(n, n, program.hessian_places()?, &hessian), &second, 1e-4);
    Ok(())
}

#[sparse_jacobian(parameters(scale))]
fn ends(x: &[f64], scale: f64) -> f64 {
    scale * x[0].exp() * x[x.len() - 1]
}

#[sparse_jacobian(parameters(lengths))]
fn links(x: &[f64], y: &mut [f64], lengths: &[f64]) {
    for (i, length) in lengths.iter().enumerate() {
        y[i] += (x[i + 1] - x[i]).sin() * length;
    }
}

#[test]
fn all_matches_differences() -> Outcome {
    for mut program in on_each_route(hs71::bind(), &[1.0; 4]) {
        for x in oracle::points(3, 4, -2.0, 2.0) {
            is_right(&mut program, |x| hs71(x).to_vec(), &x)?;
        }
    }
    for mut program in on_each_route(ends::bind(2.0), &[0.0; 5]) {
        assert_eq!(program.hessian_places()?, [(0, 0), (4, 0)]);
        is_right(&mut program, |x| vec![ends(x, 2.0)], &[0.3, 1.0, 2.0, 3.0, -0.7])?;
    }
    Ok(())
}

fn on_a_device(device: &impl Device) -> Result<(), Error> {
    let f = constrained(ends::bind(2.0), hs71::bind());
    let mut program = NonlinearProgram::compile(device, f, &[1.0; 4])?;
    program.set_parameters(0.5)?;
    is_right(&mut program, |x| [&[ends(x, 0.5)][..], &hs71(x)].concat(), &[0.1, 0.7, -0.4, 1.2]).unwrap();
    Ok(())
}

#[test]
fn on_the_interpreter() -> Result<(), Error> {
    on_a_device(&Cpu::default().interpreted())
}

crate::cuda::cuda_test!(on_cuda, on_a_device);

#[test]
fn an_objective_and_constraints_may_be_two_functions() -> Outcome {
    let plain = |scale, lengths: [f64; 3]| {
        move |x: &[f64]| {
            let mut y = vec![ends(x, scale), 0.0, 0.0, 0.0];
            links(x, &mut y[1..], &lengths);
            y
        }
    };
    let x = [0.1, 0.7, -0.4, 1.2];
    let f = constrained(ends::bind(2.0), links::bind(&[1.0, 2.0, 3.0]).outputs(3));
    for mut program in on_each_route(f, &[0.0; 4]) {
        is_right(&mut program, plain(2.0, [1.0, 2.0, 3.0]), &x)?;
        program.set_parameters((-1.0, [0.0, 5.0, 4.0]))?;
        is_right(&mut program, plain(-1.0, [0.0, 5.0, 4.0]), &x)?;
    }
    let swapped = NonlinearProgram::prepare(constrained(hs71::bind(), ends::bind(1.0)), &x);
    assert!(matches!(swapped, Err(Error::NotScalar { outputs: 3, .. })));
    Ok(())
}

#[test]
fn parameters_that_are_set_first_reach_the_hessian() -> Outcome {
    for mut program in on_each_route(ends::bind(0.0), &[0.0; 2]) {
        program.set_parameters(3.0)?;
        assert!(matches!(program.set_parameters((1.0, 1.0)), Err(Error::ParameterShape { .. })));
        is_right(&mut program, |x| vec![ends(x, 3.0)], &[0.5, 2.0])?;
    }
    Ok(())
}

#[test]
fn a_point_is_evaluated_once_and_derivatives_only_on_demand() -> Outcome {
    thread_local!(static RUNS: Cell<usize> = const { Cell::new(0) });
    fn count_run() {
        RUNS.set(RUNS.get() + 1);
    }
    #[sparse_jacobian]
    fn problem(x: &[f64]) -> [f64; 2] {
        count_run();
        [x[0] * x[0], x[0]]
    }
    let mut program = NonlinearProgram::prepare(problem::bind(), &[1.0])?;
    RUNS.take();
    for x in [2.0, 2.0, 3.0] {
        program.move_to(&[x])?;
        assert_eq!(program.objective()?, x * x);
        program.constraints(&mut [0.0])?;
    }
    assert_eq!(RUNS.take(), 2);
    program.gradient(&mut [0.0])?;
    assert!(RUNS.take() > 0);
    program.move_to(&[3.0])?;
    program.jacobian(&mut [0.0])?;
    assert_eq!((program.objective()?, RUNS.take()), (9.0, 0));
    Ok(())
}

#[test]
fn an_iteration_allocates_nothing() -> Outcome {
    for mut program in on_each_route(hs71::bind(), &[1.0; 4]) {
        let mut iterate = |x: f64| -> Result<(), Error> {
            program.move_to(&[x; 4])?;
            program.constraints(&mut [0.0; 2])?;
            program.gradient(&mut [0.0; 4])?;
            program.hessian(1.0, &[x; 2], &mut [0.0; 10])
        };
        iterate(2.0)?;
        assert_eq!(allocations(|| iterate(3.0).unwrap()), 0);
    }
    Ok(())
}

#[test]
fn a_failure_is_for_its_point_alone() -> Outcome {
    for mut program in on_each_route(fallible::bind(), &[2.0]) {
        program.move_to(&[-1.0])?;
        assert!(program.objective().is_err() && program.objective().is_err());
        assert!(program.gradient(&mut [0.0]).is_err() && program.hessian(1.0, &[], &mut [0.0]).is_err());
        is_right(&mut program, |x| vec![fallible(x).unwrap()], &[1.5])?;
    }
    Ok(())
}

#[test]
fn first_derivatives_need_no_second() -> Outcome {
    #[sparse_jacobian]
    fn problem(x: &[f64]) -> f64 {
        foreign_cosh(x[0])
    }
    let (mut program, mut gradient) = (NonlinearProgram::prepare(problem::bind(), &[1.0])?, [0.0]);
    assert!(matches!(program.hessian_places(), Err(Error::NoSecondDerivative { .. })));
    program.gradient(&mut gradient)?;
    assert_eq!(gradient, [1.0_f64.sinh()]);
    Ok(())
}

#[test]
fn what_does_not_fit_is_an_error_and_changes_nothing() -> Outcome {
    let mut program = NonlinearProgram::prepare(projection::bind([0.0; 2], 1.0), &[3.0, 4.0])?;
    let multipliers = LagrangeMultipliers { constraints: vec![0.0], lower: vec![0.0; 2], upper: vec![0.0] };
    for outcome in [
        program.set_bounds([0.0..=1.0]),
        program.set_constraint_bounds([0.0..=1.0, 0.0..=1.0]),
        program.set_start(&[1.0]),
        program.set_warm_start(&[1.0; 2], &multipliers),
        program.move_to(&[]),
        program.constraints(&mut [0.0; 2]),
        program.gradient(&mut [0.0; 3]),
        program.jacobian(&mut [0.0]),
        program.hessian(1.0, &[], &mut [0.0; 2]),
        program.hessian(1.0, &[0.0], &mut [0.0; 3]),
    ] {
        assert!(matches!(outcome, Err(Error::VectorLength { .. })), "{outcome:?}");
    }
    for range in [1.0..=0.0, f64::NAN..=1.0, INFINITY..=INFINITY, -INFINITY..=-INFINITY] {
        assert!(matches!(program.set_bounds([0.0..=1.0, range]), Err(Error::EmptyRange { index: 1, .. })));
    }
    assert_eq!(program.bounds(), [-INFINITY..=INFINITY, -INFINITY..=INFINITY]);
    assert_eq!((program.constraint_bounds(), program.start()), (&[0.0..=0.0][..], &[3.0, 4.0][..]));

    let empty = NonlinearProgram::prepare(links::bind(&[]).outputs(0), &[1.0]);
    assert!(matches!(empty, Err(Error::NotScalar { outputs: 0, .. })));
    Ok(())
}
