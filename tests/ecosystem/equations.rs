//! Mass matrices, compiled routes and events. The reference solutions are those of the Test Set for IVP Solvers,
//! University of Bari.

use std::f64::consts::PI;
use std::panic::catch_unwind;

use diffsol::{DenseMatrix, FaerSparseLU, OdeSolverMethod};
use sparse_jacobian::interop::Ode;
use sparse_jacobian::sprs::{CsMat, TriMat};
use sparse_jacobian::{Cpu, Error, prelude::*};

pub fn routes() -> [Option<Cpu>; 2] {
    [None, Some(Cpu::default())]
}

pub fn matrix(states: usize, entries: &[(usize, usize, f64)]) -> CsMat<f64> {
    let mut matrix = TriMat::new((states, states));
    entries.iter().for_each(|&(row, column, entry)| matrix.add_triplet(row, column, entry));
    matrix.to_csc()
}

#[track_caller]
fn assert_relative(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close =
        found.iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() < tolerance);
    assert!(is_close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[sparse_jacobian]
fn akzo_nobel(y: &[f64]) -> [f64; 6] {
    let r1 = 18.7 * y[0].powi(4) * y[1].sqrt();
    let (r2, r3) = (0.58 * y[2] * y[3], 0.58 / 34.4 * y[0] * y[4]);
    let (r4, r5) = (0.09 * y[0] * y[3] * y[3], 0.42 * y[5] * y[5] * y[1].sqrt());
    let oxygen = 3.3 * (0.9 / 737.0 - y[1]) - 0.5 * r1 - r4 - 0.5 * r5;
    [
        -2.0 * r1 + r2 - r3 - r4,
        oxygen,
        r1 - r2 + r3,
        -r2 + r3 - 2.0 * r4,
        r2 - r3 + r5,
        115.83 * y[0] * y[3] - y[5],
    ]
}

#[test]
fn a_guess_for_an_algebraic_state_is_made_consistent() -> Result<(), Error> {
    const AT_180: [f64; 6] = [
        0.1150794920661702,
        0.1203831471567715e-2,
        0.1611562887407974,
        0.3656156421249283e-3,
        0.1708010885264404e-1,
        0.4873531310307455e-2,
    ];
    let mass = matrix(6, &[0, 1, 2, 3, 4].map(|k| (k, k, 1.0)));
    for route in routes() {
        let ode = Ode::new(|_| akzo_nobel::bind(), 0.0, &[0.444, 0.00123, 0.0, 0.007, 0.0, 5.0])?;
        let trajectory = ode.mass(&mass)?.compiled(&route)?.tolerances(1e-9, 1e-12).solve(&[0.0, 180.0])?;
        assert_relative(&trajectory.at(0)[5..], &[115.83 * 0.444 * 0.007], 1e-8);
        assert_relative(trajectory.at(1), &AT_180, 1e-6);
    }
    Ok(())
}

#[sparse_jacobian(parameters(t))]
fn amplifier(y: &[f64], t: f64) -> [f64; 8] {
    let [first, second] = [y[1] - y[2], y[4] - y[5]].map(|u| 1e-6 * ((u / 0.026).exp() - 1.0));
    [
        (y[0] - 0.1 * (200.0 * PI * t).sin()) / 1000.0,
        (2.0 * y[1] - 6.0) / 9000.0 + 0.01 * first,
        y[2] / 9000.0 - first,
        (y[3] - 6.0) / 9000.0 + 0.99 * first,
        (2.0 * y[4] - 6.0) / 9000.0 + 0.01 * second,
        y[5] / 9000.0 - second,
        (y[6] - 6.0) / 9000.0 + 0.99 * second,
        y[7] / 9000.0,
    ]
}

/// Its mass matrix has rank 5, and no zero on its diagonal.
#[test]
fn the_transistor_amplifier_has_its_published_solution() -> Result<(), Error> {
    const AT_END: [f64; 8] = [
        -0.5562145012262709e-2,
        3.006522471903042,
        2.849958788608128,
        2.926422536206241,
        2.704617865010554,
        2.761837778393145,
        4.770927631616772,
        1.236995868091548,
    ];
    let between = |k: usize, c: f64| [(k, k, -c), (k, k + 1, c), (k + 1, k, c), (k + 1, k + 1, -c)];
    let capacitors =
        [&between(0, 1e-6)[..], &between(3, 3e-6), &between(6, 5e-6), &[(2, 2, -2e-6), (5, 5, -4e-6)]];
    let ode = Ode::new(amplifier::bind, 0.0, &[0.0, 3.0, 3.0, 6.0, 3.0, 3.0, 6.0, 0.0])?;
    let ode = ode.mass(&matrix(8, &capacitors.concat()))?.compiled(&Cpu::default())?.tolerances(1e-7, 1e-7);
    assert_relative(ode.solve(&[0.2])?.values(), &AT_END, 1e-4);
    assert_eq!(ode.evaluations().fallbacks, 0);
    Ok(())
}

#[test]
fn equations_can_be_moved_into_catch_unwind() -> Result<(), Error> {
    let new = || Ode::new(|_| hires::bind(), 0.0, &[1.0; 8]);
    let ode = new()?;
    let caught = catch_unwind(move || ode.solve(&[1.0])).unwrap()?;
    assert_eq!(caught.values(), new()?.solve(&[1.0])?.values());
    Ok(())
}

#[sparse_jacobian]
fn hires(y: &[f64]) -> [f64; 8] {
    let binding = 280.0 * y[5] * y[7];
    [
        -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007,
        1.71 * y[0] - 8.75 * y[1],
        -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4],
        8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3],
        -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6],
        -binding + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6],
        binding - 1.81 * y[6],
        1.81 * y[6] - binding,
    ]
}

#[test]
fn another_of_diffsols_methods_solves_hires() -> Result<(), Box<dyn std::error::Error>> {
    const AT_END: [f64; 8] = [
        0.7371312573325668e-3,
        0.1442485726316185e-3,
        0.5888729740967575e-4,
        0.1175651343283149e-2,
        0.2386356198831331e-2,
        0.6238968252742796e-2,
        0.2849998395185769e-2,
        0.2850001604814231e-2,
    ];
    let ode = Ode::new(|_| hires::bind(), 0.0, &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057])?;
    let ode = ode.compiled(&Cpu::default())?.tolerances(1e-8, 1e-11);
    let problem = ode.builder().build_from_eqn(ode)?;
    let (states, _) = problem.esdirk34::<FaerSparseLU<f64>>()?.solve_dense(&[321.8122])?;
    assert_relative(&Vec::from_iter((0..8).map(|k| states.get_index(k, 0))), &AT_END, 1e-5);
    Ok(())
}

/// A pendulum on a rod, whose tension is fixed only by the constraint's second derivative.
#[sparse_jacobian]
fn pendulum(y: &[f64]) -> [f64; 5] {
    [y[2], y[3], -y[4] * y[0], -y[4] * y[1] - 9.81, y[0] * y[0] + y[1] * y[1] - 1.0]
}

#[test]
fn a_mass_matrix_that_diffsol_would_misread_is_refused() {
    let refusal = |mass: CsMat<f64>| {
        Ode::new(|_| pendulum::bind(), 0.0, &[1.0, 0.0, 0.0, 0.0, 0.0])
            .unwrap()
            .mass(&mass)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(CsMat::eye(4)).contains("4 x 4, but there are 5 states"));
    assert!(refusal(matrix(5, &[(0, 1, 1.0), (1, 0, 1.0)])).contains("would count as algebraic"));
    assert!(
        refusal(matrix(5, &[(0, 0, 1.0), (0, 1, 1.0), (1, 0, 1.0), (1, 1, 1.0)])).contains("singular even")
    );
    assert!(refusal(matrix(5, &[(0, 0, f64::NAN)])).contains("NaN at (0, 0)"));
    assert!(refusal(matrix(5, &[0, 1, 2, 3].map(|k| (k, k, 1.0)))).contains("index 1"));
}

#[sparse_jacobian]
fn switched(y: &[f64], is_on: bool) -> f64 {
    f64::from(is_on) - y[0]
}

#[test]
fn a_compiled_route_never_runs_on_a_stale_constant() -> Result<(), Error> {
    let ode = Ode::new(|t| switched::bind(t > 1.0), 0.0, &[0.0])?;
    assert_relative(ode.solve(&[2.0])?.values(), &[1.0 - (-1.0_f64).exp()], 1e-4);
    let ode = ode.compiled(&Cpu::default())?;
    assert!(ode.solve(&[2.0]).unwrap_err().to_string().contains("parameters(is_on)"));
    assert!(matches!(ode.solve(&[]), Err(Error::Equations { .. })));
    Ok(())
}

/// The first state is the time. Each whole unit of it adds a term, by a loop whose length kernels cannot follow.
#[sparse_jacobian]
fn stairs(y: &[f64]) -> [f64; 2] {
    let mut rate = -y[1];
    for _ in 0..y[0] as usize {
        rate -= y[1];
    }
    [1.0, rate]
}

#[test]
fn a_prepared_plan_goes_on_where_the_kernels_refuse() -> Result<(), Error> {
    let ode =
        Ode::new(|_| stairs::bind(), 0.0, &[0.0, 1.0])?.compiled(&Cpu::default())?.tolerances(1e-8, 1e-10);
    assert_relative(ode.solve(&[0.5])?.values(), &[0.5, (-0.5_f64).exp()], 1e-6);
    assert_eq!(ode.evaluations().fallbacks, 0);
    assert_relative(ode.solve(&[2.5])?.values(), &[2.5, (-4.5_f64).exp()], 1e-5);
    assert!(ode.evaluations().fallbacks > 0);
    Ok(())
}

#[sparse_jacobian]
fn falling(y: &[f64]) -> [f64; 2] {
    [y[1], -2.0]
}

#[sparse_jacobian]
fn limits(y: &[f64]) -> [f64; 2] {
    [y[1] + 10.0, y[0]]
}

#[test]
fn an_event_ends_a_solve() -> Result<(), Error> {
    let ode = Ode::new(|_| falling::bind(), 1.0, &[4.0, 0.0])?.events(|_| limits::bind())?;
    let trajectory = ode.solve(&[2.0, 4.0, 5.0])?;
    assert_eq!((trajectory.event(), ode.solve(&[2.0])?.event()), (Some(1), None));
    assert_relative(trajectory.times(), &[2.0, 3.0], 1e-5);
    assert_relative(&[trajectory.at(0)[0], trajectory.at(1)[1]], &[3.0, -4.0], 1e-5);
    for times in [&[0.5, 2.0][..], &[3.0, 2.0], &[1.0], &[f64::NAN], &[2.0, f64::INFINITY]] {
        assert!(ode.solve(times).unwrap_err().to_string().contains("increasing order"));
    }
    Ok(())
}
