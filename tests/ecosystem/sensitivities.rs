//! Forward and adjoint sensitivities against differences of whole solves, and fits.

use diffsol::{DenseMatrix, FaerSparseLU, Op, SensitivitiesOdeSolverMethod};
use sparse_jacobian::interop::{Ode, Trajectory};
use sparse_jacobian::{Cpu, Error, ParameterSet, prelude::*};

use crate::equations::{matrix, routes};
use crate::oracle::assert_close;

#[differentiable]
#[derive(Clone, Copy)]
struct Kinetics {
    rate: f64,
    orders: [f64; 2],
}

#[differentiable]
#[derive(Clone, Copy)]
struct Reactor {
    kinetics: Kinetics,
    power: i32,
    charge: f64,
    gain: f64,
}

const REACTOR: Reactor =
    Reactor { kinetics: Kinetics { rate: 1.3, orders: [0.7, 1.6] }, power: 3, charge: 0.9, gain: 2.0 };
const TIMES: [f64; 3] = [0.3, 1.0, 2.0];

/// The middle state is algebraic.
#[sparse_jacobian(parameters(reactor, t))]
fn reaction(y: &[f64], t: f64, reactor: &Reactor) -> [f64; 3] {
    let Kinetics { rate, orders } = reactor.kinetics;
    let flow = rate * y[0].powf(orders[0]) * y[1];
    [(t * rate).cos() - flow, y[1] + y[1].powi(reactor.power) - orders[1] * y[0], flow - y[2]]
}

#[sparse_jacobian(parameters(gain))]
fn sensors(y: &[f64], gain: f64) -> [f64; 2] {
    [gain * y[1] * y[2], y[0]]
}

#[sparse_jacobian(parameters(charge))]
fn charged(y: &[f64], charge: f64) -> [f64; 3] {
    [charge * charge * y[0], y[1], y[2]]
}

/// The reactor's equations with every part, as a macro because their type has no name.
macro_rules! reactor {
    ($reactor:expr) => {
        Ode::with_parameters(reaction::bind, 0.0, &[1.0, 0.5, 0.2], $reactor)?
            .mass(&matrix(3, &[(0, 0, 2.0), (0, 2, 0.5), (2, 2, 1.5)]))?
            .output(|_, reactor| sensors::bind(reactor.gain))?
            .start(|_, reactor| charged::bind(reactor.charge))?
            .tolerances(1e-9, 1e-11)
    };
}

/// For each parameter, the central differences of the values of whole solves.
fn differences(numbers: &[f64], solve: impl Fn(&[f64]) -> Result<Trajectory, Error>) -> Vec<Vec<f64>> {
    let moved = |k: usize, step: f64| {
        solve(&Vec::from_iter(numbers.iter().enumerate().map(|(j, p)| if j == k { p + step } else { *p })))
            .unwrap()
    };
    let column = |k| {
        moved(k, 1e-3).values().iter().zip(moved(k, -1e-3).values()).map(|(a, b)| (a - b) / 2e-3).collect()
    };
    (0..numbers.len()).map(column).collect()
}

fn columns(trajectory: &Trajectory, parameters: usize) -> Vec<Vec<f64>> {
    let times = || 0..trajectory.times().len();
    (0..parameters)
        .map(|k| times().flat_map(|time| trajectory.sensitivity(time, k)).copied().collect())
        .collect()
}

/// Half the sum of the squares of the values has these weights, and the gradient that follows.
fn loss_gradient(columns: &[Vec<f64>], values: &[f64]) -> Vec<f64> {
    columns.iter().map(|column| column.iter().zip(values).map(|(d, value)| d * value).sum()).collect()
}

#[test]
fn a_dae_has_the_sensitivities_of_whole_solves() -> Result<(), Error> {
    let expected = differences(&REACTOR.numbers(), |p| {
        let reactor = Reactor {
            kinetics: Kinetics { rate: p[0], orders: [p[1], p[2]] },
            charge: p[3],
            gain: p[4],
            ..REACTOR
        };
        reactor!(&reactor).solve(&TIMES)
    });
    for route in routes() {
        let ode = reactor!(&REACTOR).compiled(&route)?;
        let trajectory = ode.sensitivities(&TIMES)?;
        assert_close(&columns(&trajectory, 5), &expected, 2e-5);
        let gradient = ode.gradient(&TIMES, |trajectory| trajectory.values().to_vec())?;
        assert_close(&[gradient], &[loss_gradient(&expected, trajectory.values())], 2e-5);
        assert!(matches!(ode.gradient(&TIMES, |_| vec![1.0]), Err(Error::VectorLength { expected: 6, .. })));
    }
    Ok(())
}

#[test]
fn diffsols_own_calls_share_one_jacobian_among_the_products_at_a_point()
-> Result<(), Box<dyn std::error::Error>> {
    let ode = reactor!(&REACTOR);
    let (other, builder) = (Reactor { gain: 3.0, charge: 1.1, ..REACTOR }, ode.builder());
    let problem = builder.p(other.numbers()).build_from_eqn(ode)?;
    let (_, by_parameters, _) = problem.bdf_sens::<FaerSparseLU<f64>>()?.solve_dense_sensitivities(&TIMES)?;
    let expected = reactor!(&other).sensitivities(&TIMES)?.sensitivity(2, 3)[0];
    assert!((by_parameters[3].get_index(0, 2) - expected).abs() < 1e-7);

    // diffsol asks for the Jacobian by the parameters once at each point.
    let (counts, calls) = (problem.eqn.evaluations(), problem.eqn.statistics());
    assert!(
        counts.jacobians <= counts.parameter_jacobians + 2 * calls.number_of_matrix_evals + 10,
        "{counts:?} {calls:?}"
    );
    assert!(counts.jacobians < calls.number_of_jac_muls, "{counts:?} {calls:?}");
    Ok(())
}

#[test]
fn a_fit_finds_the_parameters_of_its_data() -> Result<(), Box<dyn std::error::Error>> {
    let times = Vec::from_iter((1..=8).map(|k| 0.25 * f64::from(k)));
    let mut ode = reactor!(&REACTOR).tolerances(1e-7, 1e-9).compiled(&Cpu::default())?;
    let data = ode.solve(&times)?;
    ode.set_parameters(&Reactor {
        kinetics: Kinetics { rate: 1.0, orders: [1.0; 2] },
        charge: 1.0,
        gain: 1.0,
        ..REACTOR
    })?;
    assert!(ode.fit(&times, &[1.0]).unwrap_err().to_string().contains("the data is 1 where 16"));
    ode.fit(&times, data.values())?;
    assert_close(&[ode.parameters().numbers()], &[REACTOR.numbers()], 1e-3);
    assert!(matches!(
        ode.set_parameters(&Reactor { power: 5, ..REACTOR }),
        Err(Error::ConstantChanged { .. })
    ));
    Ok(())
}

/// The height, the velocity, and a third state that can be algebraic.
#[sparse_jacobian(parameters(gravity))]
fn flight(y: &[f64], gravity: f64, mass: f64) -> [f64; 3] {
    [y[1], -mass * gravity, y[1] * y[1] + gravity * y[0] - y[2]]
}

#[sparse_jacobian(parameters(floor))]
fn height(y: &[f64], floor: f64) -> f64 {
    y[0] - floor
}

/// The ball leaves a little above the floor, so that the event does not fire again at once.
#[sparse_jacobian(parameters(restitution))]
fn bounce(y: &[f64], restitution: f64) -> [f64; 3] {
    [y[0] + 1e-9, -restitution * y[1], y[2]]
}

#[test]
fn sensitivities_pass_through_a_jump() -> Result<(), Error> {
    const BALL: [f64; 3] = [9.81, 0.1, 0.8];
    let ball = |mass: f64, third: f64| {
        let ode = Ode::with_parameters(move |_, p| flight::bind(p[0], mass), 0.0, &[2.0, 0.0, 0.0], &BALL)?;
        let masses = matrix(3, &[(0, 0, 1.0), (1, 1, mass), (2, 2, third)]);
        let ode = if mass == 1.0 { ode } else { ode.mass(&masses)? }.tolerances(1e-9, 1e-10);
        ode.events(|_, p| height::bind(p[1]))?.jump(|_, p| bounce::bind(p[2]))
    };
    let times = [0.3, 1.0, 1.8];
    for (mass, third) in [(1.0, 1.0), (3.0, 0.0)] {
        let expected = differences(&BALL, |p| {
            let mut ode = ball(mass, third)?;
            ode.set_parameters(&[p[0], p[1], p[2]])?;
            ode.solve(&times)
        });
        assert_close(&columns(&ball(mass, third)?.sensitivities(&times)?, 3), &expected, 1e-4);
    }

    // diffsol gets these two wrong.
    let (light, heavy) = (ball(1.0, 1.0)?, ball(3.0, 1.0)?);
    assert!(
        light.gradient(&times, |_| vec![1.0; 9]).unwrap_err().to_string().contains("use `sensitivities`")
    );
    assert!(heavy.sensitivities(&times).unwrap_err().to_string().contains("divide the equations"));
    assert_close(&[heavy.solve(&times)?.values()], &[light.solve(&times)?.values()], 1e-6);
    Ok(())
}

#[test]
fn a_closure_that_would_lose_a_derivative_is_refused() {
    let (y0, p) = ([2.0, 0.0, 0.0], [1.0, 1.0]);
    let computed = Ode::with_parameters(|_, p| flight::bind(p[0] * p[1], 1.0), 0.0, &y0, &p).unwrap_err();
    assert!(computed.to_string().contains("computes the argument `gravity`"), "{computed}");
    let undeclared = Ode::with_parameters(|_, p| flight::bind(p[0], p[1]), 0.0, &y0, &p).unwrap_err();
    assert!(undeclared.to_string().contains("parameters(mass)"), "{undeclared}");

    let later =
        Ode::with_parameters(|t, p| flight::bind(p[usize::from(t > 1.0)], 1.0), 0.0, &y0, &p).unwrap();
    assert!(later.solve(&[2.0]).unwrap_err().to_string().contains("other parameters than at the start"));
    let captured = Ode::with_parameters(|_, _| flight::bind(p[0], 1.0), 0.0, &y0, &p).unwrap();
    assert!(captured.sensitivities(&[2.0]).unwrap_err().to_string().contains("no function gets parameter 0"));
}
