//! How a solve or a fit ends, and what it keeps.

use std::cell::RefCell;
use std::ops::ControlFlow;

use sparse_jacobian::interop::{Convergence, Setback, Solver};
use sparse_jacobian::{Cpu, Error, prelude::*};

/// Bratu's problem `-u'' = λ exp(u)` between zeros.
#[sparse_jacobian]
fn bratu(u: &[f64], lambda: f64) -> Vec<f64> {
    let (n, at) = (u.len(), |k: usize| if k < u.len() { u[k] } else { 0.0 });
    let curvature = |k: usize| (at(k.wrapping_sub(1)) - 2.0 * u[k] + at(k + 1)) * ((n + 1) * (n + 1)) as f64;
    (0..n).map(|k| curvature(k) + lambda * u[k].exp()).collect()
}

#[test]
fn both_routes_take_newtons_steps_to_the_exact_solution() {
    // With θ = 2, the solution for λ = θ² / (2 cosh²(θ / 4)) has the peak 2 ln cosh(θ / 4).
    let (lambda, peak) = (2.0 / 0.5_f64.cosh().powi(2), 2.0 * 0.5_f64.cosh().ln());
    for route in [None, Some(Cpu::default())] {
        let solution = Solver::default().compiled(&route).solve(&bratu::bind(lambda), &[0.0; 1999]).unwrap();
        assert!((solution.x[999] - peak).abs() < 1e-6 && solution.iterations <= 5, "{}", solution.iterations);
        assert_eq!((solution.convergence, solution.statistics.fallbacks), (Convergence::Residual, 0));
    }
}

#[test]
fn a_system_with_no_solution_keeps_its_best_point() {
    let norms = RefCell::new(Vec::new());
    let solver = Solver::default().on_progress(|progress| {
        norms.borrow_mut().push(progress.norm);
        ControlFlow::Continue(())
    });
    let unsolved = solver.solve(&bratu::bind(4.0), &[0.0; 9]).unwrap_err();
    assert!(matches!(unsolved.cause, Setback::Stalled | Setback::IterationLimit), "{unsolved}");
    let norm = bratu(&unsolved.x, 4.0).iter().map(|r| r * r).sum::<f64>().sqrt();
    assert!(norms.borrow().is_sorted_by(|a, b| a > b) && norms.borrow().last() == Some(&unsolved.norm));
    assert!((norm / unsolved.norm - 1.0).abs() < 1e-12);
}

#[test]
fn a_limit_or_an_observer_ends_a_solve() {
    let f = bratu::bind(3.0);
    let limited = Solver::default().max_iterations(2).fit(&f, &[0.0; 9]).unwrap_err();
    assert_eq!((limited.cause, limited.iterations), (Setback::IterationLimit, 2));
    let impatient = Solver::default().on_progress(|progress| {
        if progress.iterations < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let interrupted = impatient.solve(&f, &[0.0; 9]).unwrap_err();
    assert!(interrupted.cause == Setback::Interrupted && interrupted.norm < 1.0);
}

#[sparse_jacobian]
fn awkward(x: &[f64], case: &str) -> Option<Vec<f64>> {
    Some(match case {
        "parallel" => vec![x[0] + x[1] - 1.0, x[0] + x[1] - 2.0],
        "unused" => vec![x[0] - 1.0, x[0] - 2.0],
        "logarithm" => vec![x[0].ln() + 3.0],
        "root" => vec![x[0].sqrt() - 1.0],
        "guarded" if x[0] <= 0.0 => return None,
        "guarded" => vec![x[0].ln() + 3.0],
        "edge" => vec![if x[0] > 1.0 { f64::NAN } else { x[0] - 2.0 }],
        "bowl" => vec![x[0] * x[0] + 1.0, x[1] - 1.0],
        "tiny" => vec![1e-14 * (x[0] * x[0] - 2.0)],
        "units" => vec![(1e-12 * x[0]).powi(2) - 2.0, 1e9 * x[1] * (1e-12 * x[0]) - 1.0],
        "flat start" => vec![x[0] * x[1] - 2.0, x[0] - 1.0],
        _ => vec![x[x[0] as usize + 1] - 5.0, x[0] - 1.5, x[1] * x[1] + x[2] - 34.0],
    })
}

#[test]
fn each_failure_has_its_cause() {
    let cause = |case, start: &[f64]| Solver::default().solve(&awkward::bind(case), start).unwrap_err().cause;
    assert_eq!(cause("parallel", &[0.0, 0.0]), Setback::Singular);
    assert_eq!(cause("tiny", &[0.0]), Setback::Flat);
    assert_eq!(cause("unused", &[0.0, 0.0]), Setback::Singular);
    assert!(matches!(cause("logarithm", &[-1.0]), Setback::NotFinite { row: 0, column: None, .. }));
    assert!(matches!(cause("root", &[0.0]), Setback::NotFinite { row: 0, column: Some(0), .. }));
    assert!(
        matches!(cause("guarded", &[-1.0]), Setback::Error(error) if matches!(*error, Error::Function { .. }))
    );
    assert!(cause("unused", &[0.0]).to_string().contains("2 equations for 1 unknowns"));

    // The way to the minimum ends at a wall of NaN, which is no convergence.
    for outcome in [
        Solver::default().solve(&awkward::bind("edge"), &[0.0]),
        Solver::default().fit(&awkward::bind("edge"), &[0.0]),
    ] {
        let unsolved = outcome.unwrap_err();
        assert!(
            matches!(unsolved.cause, Setback::NotFinite { .. }) && (unsolved.x[0] - 1.0).abs() < 1e-6,
            "{unsolved}"
        );
    }
}

#[test]
fn awkward_systems_are_solved_all_the_same() {
    let root = 2.0_f64.sqrt();
    let cases: [(&str, &[f64], &[f64]); 6] = [
        ("logarithm", &[10.0], &[(-3.0_f64).exp()]),
        ("guarded", &[10.0], &[(-3.0_f64).exp()]),
        ("tiny", &[1.0], &[root]),
        ("units", &[1e13, 1e-7], &[1e12 * root, 1e-9 / root]),
        ("flat start", &[0.0, 0.0], &[1.0, 2.0]),
        ("moving index", &[0.5, 4.0, 4.0], &[1.5, 29_f64.sqrt(), 5.0]),
    ];
    for (case, start, expected) in cases {
        for route in [None, Some(Cpu::default())] {
            let (solver, f) = (Solver::default().compiled(&route), awkward::bind(case));
            for solution in [solver.solve(&f, start), solver.fit(&f, start)] {
                let x = solution.unwrap_or_else(|error| panic!("{case}: {error}")).x;
                assert!(
                    x.iter().zip(expected).all(|(x, expected)| (x / expected - 1.0).abs() < 1e-8),
                    "{case}: {x:?}"
                );
            }
        }
    }
}

#[test]
fn a_fit_leaves_alone_what_the_data_do_not_fix() {
    let fit = Solver::default().fit(&awkward::bind("unused"), &[0.0, 7.0]).unwrap();
    assert!((fit.x[0] - 1.5).abs() < 1e-12 && fit.x[1] == 7.0);
    let fit = Solver::default().fit(&awkward::bind("parallel"), &[0.0, 0.0]).unwrap();
    assert!((fit.x[0] + fit.x[1] - 1.5).abs() < 1e-12 && fit.x[0].abs() < 2.0);
    assert!(Solver::default().fit(&awkward::bind("bowl"), &[3.0, 0.0]).unwrap().x[0].abs() < 1e-4);
    assert!(Solver::default().solve(&bratu::bind(1.0), &[]).unwrap().x.is_empty());
    assert_eq!(Solver::default().fit(&constant::bind(), &[]).unwrap().norm, 2.0);
}

#[sparse_jacobian]
fn constant(_x: &[f64]) -> f64 {
    2.0
}
