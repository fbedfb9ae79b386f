//! Time steps and recurrences, where few inputs reach many operations.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::oracle::{assert_close, dense, differences, points};
use crate::{is_right, on_every_device};

/// Two fields with fixed ends, driven by the last unknown. It returns every `period`th step, and an unknown and a constant.
#[sparse_jacobian]
fn waves(x: &[f64], steps: usize, period: usize) -> Vec<f64> {
    let n = x.len() / 2;
    let (mut u, mut v, mut seen) = (x[..n].to_vec(), x[n..2 * n].to_vec(), vec![x[3], 1.0]);
    for step in 1..=steps {
        for i in 1..n - 1 {
            v[i] += 0.3 * (u[i - 1] - 2.0 * u[i] + u[i + 1]) - 0.01 * x[2 * n] * u[i].sin();
        }
        for i in 1..n - 1 {
            u[i] += 0.5 * v[i];
        }
        if step % period == 0 {
            seen.extend_from_slice(&u);
        }
    }
    seen
}

/// Diffusion on a graph whose degrees differ.
#[sparse_jacobian]
fn mixing(x: &[f64], steps: usize) -> Vec<f64> {
    let (n, mut u) = (x.len(), x.to_vec());
    for _ in 0..steps {
        let old = u.clone();
        for edge in 0..2 * n {
            let (from, to) = (edge % n, (edge * edge + 7 * edge + 1) / 3 % n);
            let flow = 0.05 * (old[from] - old[to]).tanh();
            u[from] -= flow;
            u[to] += flow;
        }
    }
    u
}

/// Finite volumes, whose fluxes share what is derived from each cell's state.
#[sparse_jacobian]
fn shocks(x: &[f64], steps: usize) -> Vec<f64> {
    let mut u = x.to_vec();
    for _ in 0..steps {
        let old = u.clone();
        for i in 1..u.len() {
            let (a, b) = (old[i - 1], old[i]);
            let flux = 0.05 * (a * a + b * b) - 0.1 * (a.cos() + b.cos()) * (b - a);
            u[i - 1] -= flux;
            u[i] += flux;
        }
    }
    u
}

#[test]
fn time_steps() -> Result<(), Error> {
    let device = &Cpu::default();
    let at = points(2, 121, -1.0, 1.0);
    for period in [20, 7] {
        let mut plan = waves::bind(20, period).compile(device, &at[0])?;
        is_right(&mut plan, |x| waves(x, 20, period), &at[1])?;
        let prepared = waves::bind(20, period).jacobian(&at[1])?;
        assert_eq!(plan.jacobian().to_sprs()?.indices(), prepared.indices());
    }
    let at = points(2, 70, -1.0, 1.0);
    is_right(&mut shocks::bind(26).compile(device, &at[0])?, |x| shocks(x, 26), &at[1])?;
    is_right(&mut mixing::bind(10).compile(device, &at[0])?, |x| mixing(x, 10), &at[1])
}

/// A ring of states, each of which reads the next. The last state is not read by the others, and the forcing varies.
#[sparse_jacobian]
fn orbit(x: &[f64], steps: usize) -> Vec<f64> {
    let (n, mut u) = (x.len() - 1, x.to_vec());
    for step in 0..steps {
        let old = u.clone();
        for i in 0..n {
            u[i] += 1e-2 * (old[(i + 1) % n] * old[i].abs() - old[i] * old[i] * old[i] + 1e-3 * step as f64);
        }
        u[n] = 0.999 * old[n] + 1e-2 * old[0] * old[n];
    }
    u
}

#[test]
fn recurrences() -> Result<(), Error> {
    let device = &Cpu::default();
    for (n, steps) in [(2, 500), (4, 200), (30, 40)] {
        let at = points(2, n, 0.5, 1.0);
        let mut plan = orbit::bind(steps).compile(device, &at[0])?;
        is_right(&mut plan, |x| orbit(x, steps), &at[1])?;
        assert_eq!(plan.jacobian().to_sprs()?.indices(), orbit::bind(steps).jacobian(&at[1])?.indices());
    }
    Ok(())
}

/// Two passes of a wide filter on a ring.
#[sparse_jacobian]
fn blur(x: &[f64]) -> Vec<f64> {
    let (n, mut u) = (x.len(), x.to_vec());
    for _ in 0..2 {
        let old = u.clone();
        for i in 0..n {
            u[i] = (0..26).map(|k| 0.01 * (k + 2) as f64 * old[(i + k) % n]).sum::<f64>().sin();
        }
    }
    u
}

/// The same two ways to a Jacobian as above, in few enough kernels for NVRTC.
fn dense_tangents_and_spread_variables(device: &impl Device) -> Result<(), Error> {
    let at = points(2, 64, 0.5, 1.0);
    is_right(&mut blur::bind().compile(device, &at[0])?, blur, &at[1])?;
    is_right(&mut orbit::bind(10).compile(device, &at[0][..4])?, |x| orbit(x, 10), &at[1][..4])
}

on_every_device!(dense_tangents_and_spread_variables);

#[sparse_jacobian]
fn heat(x: &[f64], steps: usize) -> Vec<f64> {
    let mut u = x.to_vec();
    u[0] = x[0].sqrt();
    for _ in 0..steps {
        let old = u.clone();
        for i in 1..u.len() - 1 {
            u[i] += 0.2 * (old[i - 1] - 2.0 * old[i] + old[i + 1]) - 1e-2 * old[i] * old[i];
        }
    }
    u
}

#[test]
fn a_time_step_costs_a_few_kernels_and_a_tangent_for_each_cell() -> Result<(), Error> {
    let x = &points(1, 64, 0.5, 1.5)[0];
    let [short, long] = [30, 40].map(|steps| heat::bind(steps).compile(&Cpu::default(), x).unwrap());
    assert!(long.kernels() - short.kernels() <= 8 * 10, "{short}\n{long}");
    let bytes = crate::growth::bytes(&long) - crate::growth::bytes(&short);
    assert!(bytes <= 10 * 64 * (64 * 8 + 200), "{bytes}");
    Ok(())
}

#[test]
fn an_infinite_partial_stays_in_its_column() -> Result<(), Error> {
    let mut x = points(1, 64, 0.5, 1.5).remove(0);
    let mut plan = heat::bind(40).compile(&Cpu::default(), &x)?;
    x[0] = 0.0;
    plan.evaluate(&x)?;
    let found = dense(plan.jacobian().to_sprs()?.view());
    assert!(found[..40].iter().all(|row| !row[0].is_finite()));
    let others: Vec<&[f64]> = found.iter().map(|row| &row[1..]).collect();
    assert_close(&others, &differences(&|rest: &[f64]| heat(&[&[0.0], rest].concat(), 40), &x[1..]), 1e-7);
    Ok(())
}

#[sparse_jacobian]
fn final_energy(x: &[f64], steps: usize) -> f64 {
    let mut u = x.to_vec();
    for _ in 0..steps {
        let old = u.clone();
        for i in 0..u.len() {
            u[i] += 0.1 * (old[(i + 1) % u.len()] * old[(i + 2) % u.len()] - old[i] * old[i]);
        }
    }
    let mut energy = 0.0;
    for &value in &u {
        energy += value * value * value;
    }
    energy
}

#[test]
fn second_derivatives_pass_through_time_steps() -> Result<(), Error> {
    for (n, steps) in [(60, 16), (4, 150)] {
        let (f, x) = (final_energy::bind(steps), &points(1, n, 0.5, 1.0)[0]);
        let found = f.compile_hessian(&Cpu::default(), x)?.hessian().to_sprs()?;
        assert_close(&dense(found.view()), &dense(f.hessian(x)?.view()), 1e-10);
    }
    Ok(())
}

#[test]
fn so_does_a_pullback() -> Result<(), Error> {
    let (f, x) = (heat::bind(30), &points(1, 60, 0.5, 1.5)[0]);
    let weights = f.jacobian(x)?;
    let direction = &points(1, 60, -1.0, 1.0)[0];
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let weighed = |step: &[f64]| {
        let moved: Vec<f64> = x.iter().zip(direction).map(|(x, along)| x + step[0] * along).collect();
        vec![dot(f.jacobian(&moved).unwrap().data(), weights.data())]
    };
    let found = f.compile_pullback(&Cpu::default(), x, weights.view())?.input().to_vec()?;
    assert_close(&[[dot(&found, direction)]], &differences(&weighed, &[0.0]), 1e-7);
    Ok(())
}
