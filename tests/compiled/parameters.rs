//! What changes under a compiled plan: its inputs, and the declared parameters.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::allocations::allocations;
use crate::oracle::{assert_close, dense, points};
use crate::{is_right, on_every_device};

on_every_device!(
    parameters_change_with_no_new_recording,
    results_can_be_the_next_input,
    several_inputs_and_empty_ones
);

#[sparse_jacobian(parameters(previous, t, mixing))]
fn step(u: &[f64], t: f64, dt: f64, mixing: &[[f64; 2]; 2], previous: &[f64]) -> Vec<f64> {
    let n = u.len();
    let row = |i: usize| {
        let wind = if t > 1.0 { u[(i + 1) % n] } else { t };
        u[i] - previous[i] + dt * u[i] * (t.sin() * previous[i] + wind) + mixing[i % 2][1] * u[n - 1 - i]
    };
    (0..n).map(row).chain([t, previous[0]]).collect()
}

fn parameters_change_with_no_new_recording(device: &impl Device) -> Result<(), Error> {
    let [u, old, new] = &points(3, 40, 0.5, 1.5)[..] else { unreachable!() };
    let mut plan = step::bind(0.0, 0.1, &[[0.0; 2]; 2], old).compile(device, u)?;
    for (previous, t, mixing) in [(new, 0.5, [[1.0, 2.0], [3.0, 4.0]]), (old, 2.0, [[0.0, -1.0], [0.0, 0.5]])]
    {
        plan.set_parameters((previous, t, &mixing))?;
        is_right(&mut plan, |u| step(u, t, 0.1, &mixing, previous), u)?;

        let refusals = [
            (plan.set_parameters((&new[1..], 9.0, &mixing)), "`previous` has 39 reals in place of 40"),
            (plan.set_parameters((new, new, &mixing)), "`t` has 40 reals in place of 1"),
            (plan.set_parameters(new), "1 given for `parameters(previous, t, mixing)`"),
        ];
        for (outcome, words) in refusals {
            assert!(matches!(outcome, Err(Error::ParameterShape { message, .. }) if message.contains(words)));
        }
        assert!(matches!(plan.evaluate(&u[1..]), Err(Error::InputLength { expected: 40, found: 39, .. })));
        is_right(&mut plan, |u| step(u, t, 0.1, &mixing, previous), u)?;
    }
    Ok(())
}

fn forcing(t: f64) -> f64 {
    t * t
}

#[sparse_jacobian(parameters(t))]
fn forced(u: &[f64], t: f64) -> Vec<f64> {
    vec![u[0] * forcing(t)]
}

#[test]
fn a_parameter_that_has_gone_through_a_plain_function_cannot_change() {
    let mut plan = forced::bind(2.0).compile(&Cpu::default(), &[1.0]).unwrap();
    is_right(&mut plan, |u| forced(u, 2.0), &[3.0]).unwrap();
    plan.set_parameters(4.0).unwrap();
    assert!(matches!(plan.evaluate(&[3.0]), Err(Error::NotCompilable { .. })));
}

#[sparse_jacobian]
fn squares(x: &[f64]) -> Vec<f64> {
    x.iter().map(|v| v * v).collect()
}

fn results_can_be_the_next_input(device: &impl Device) -> Result<(), Error> {
    let (first, mut second) =
        (squares::bind().compile(device, &[2.0, 3.0])?, squares::bind().compile(device, &[0.0; 2])?);
    second.evaluate(first.value())?;
    assert_eq!(
        (second.value().to_vec()?, second.jacobian().values().to_vec()?),
        (vec![16.0, 81.0], vec![8.0, 18.0])
    );
    Ok(())
}

#[sparse_jacobian(wrt = (u, v))]
fn coupled(u: &[f64], v: &[f64]) -> Vec<f64> {
    u.iter().map(|u| u * v.iter().sum::<f64>()).chain([v.len() as f64]).collect()
}

fn several_inputs_and_empty_ones(device: &impl Device) -> Result<(), Error> {
    let mut plan = coupled::bind().compile(device, (&[0.0; 2], &[0.0; 2]))?;
    plan.evaluate((&[1.0, 2.0], &vec![3.0, 4.0]))?;
    assert_close(
        &dense(plan.jacobian().to_sprs()?.view()),
        &[[7.0, 0.0, 1.0, 1.0], [0.0, 7.0, 2.0, 2.0], [0.0; 4]],
        0.0,
    );

    let plan = coupled::bind().compile(device, (&[], &[1.0]))?;
    assert_eq!(
        (plan.value().to_vec()?, plan.jacobian().shape(), plan.jacobian().nnz()),
        (vec![1.0], (1, 1), 0)
    );
    assert_eq!(squares::bind().compile(device, &[])?.jacobian().to_sprs()?.shape(), (0, 0));
    Ok(())
}

#[test]
fn an_evaluation_allocates_nothing() {
    let [u, previous] = &points(2, 500, 0.5, 1.5)[..] else { unreachable!() };
    let mut plan = step::bind(0.0, 0.1, &[[0.0; 2]; 2], previous).compile(&Cpu::with_threads(1), u).unwrap();
    let work = || {
        plan.set_parameters((previous, 2.0, [[1.0; 2]; 2])).unwrap();
        plan.evaluate(u).unwrap();
    };
    assert_eq!(allocations(work), 0);
}

fn unmarked_rate(temperature: f64) -> f64 {
    (-1.0 / temperature).exp()
}

#[sparse_jacobian(parameters(temperature))]
fn reaction(x: &[f64], temperature: f64) -> f64 {
    x[0] * unmarked_rate(temperature)
}

#[test]
fn a_parameter_in_an_unmarked_helper_is_told_to_mark_it() -> Result<(), Error> {
    let mut plan = reaction::bind(1.0).compile(&sparse_jacobian::Cpu::default(), &[1.0])?;
    plan.set_parameters(2.0)?;
    let message = plan.evaluate(&[1.0]).unwrap_err().to_string();
    assert!(message.contains("mark that function"), "{message}");
    Ok(())
}
