//! A call may search a table of parameters of any length, unless the plan differentiates by them.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use super::is_followed;
use crate::allocations::allocations;
use crate::is_right;
use crate::oracle::{assert_close, points};

#[differentiable]
fn searched(knots: &[f64], values: &[f64], t: f64) -> f64 {
    let k = knots.partition_point(|&knot| knot <= t) - 1;
    values[k] + (values[k + 1] - values[k]) * ((t - knots[k]) / (knots[k + 1] - knots[k])).powi(2)
}

#[sparse_jacobian(parameters(values, knots))]
fn curves(x: &[f64], knots: &[f64], values: &[f64]) -> Vec<f64> {
    let both = |&t: &f64| searched(knots, values, t) * searched(knots, &values[1..], t);
    x.iter().map(both).chain([searched(knots, values, 1.5)]).collect()
}

/// Knots from 0 to beyond 3, and one value more.
fn table(len: u32, power: f64) -> [Vec<f64>; 2] {
    let knots = (0..len).map(|k| 3.1 * (f64::from(k) / f64::from(len - 1)).powf(power)).collect();
    [knots, (0..=len).map(|k| (power * f64::from(k) / f64::from(len)).exp()).collect()]
}

#[test]
fn long_tables_are_searched_at_any_point_and_can_be_set_anew() -> Result<(), Error> {
    let x = points(3, 5, 0.1, 3.0);
    for len in [31, 32, 128, 255, 400] {
        let [[knots, values], [new_knots, new_values]] = [1.0, 1.3].map(|power| table(len, power));
        let mut plan = is_followed(&curves::bind(&knots, &values), |x| curves(x, &knots, &values), &x)?;
        let work = || {
            plan.set_parameters((&new_values, &new_knots)).unwrap();
            plan.evaluate(&x[0]).unwrap();
        };
        assert_eq!(allocations(work), 0);
        is_right(&mut plan, |x| curves(x, &new_knots, &new_values), &x[1])?;
    }
    Ok(())
}

#[test]
fn every_thread_and_the_second_partials_see_new_parameters() -> Result<(), Error> {
    let ([old, new], x) = ([1.0, 1.3].map(|power| table(300, power)), points(1, 2000, 0.1, 3.0).remove(0));
    let (cpu, weights) = (Cpu::with_threads(2), vec![1.0; 2001]);
    let mut plan =
        curves::bind(&old[0], &old[1]).compile_lagrangian(&cpu, &x, &weights, Default::default())?;
    plan.set_parameters((&new[1], &new[0]))?;
    plan.evaluate_lagrangian(&x[..], &weights[..])?;
    let expected = curves::bind(&new[0], &new[1]).prepare_lagrangian(&x, &weights, Default::default())?;
    assert_close(&[plan.hessian().to_sprs()?.data()], &[expected.hessian().data()], 1e-10);
    Ok(())
}

#[differentiable]
#[derive(Clone)]
struct Material {
    scale: f64,
    steps: Vec<f64>,
}

#[differentiable]
impl Material {
    fn at(&self, t: f64) -> f64 {
        self.scale * self.steps[(100.0 * t) as usize] * t * t
    }
}

#[sparse_jacobian(parameters(material))]
fn heated(x: &[f64], material: &Material) -> Vec<f64> {
    let warmer = Material { scale: x[0], steps: material.steps.clone() };
    x.iter().map(|&t| material.at(t) + warmer.at(t)).collect()
}

#[test]
fn a_struct_may_hold_a_long_table_beside_unknowns() -> Result<(), Error> {
    let [old, new] = [1.0, 1.3].map(|scale| Material { scale, steps: table(400, scale)[1].clone() });
    let x = points(3, 4, 0.1, 3.0);
    let mut plan = is_followed(&heated::bind(&old), |x| heated(x, &old), &x)?;
    plan.set_parameters(&new)?;
    is_right(&mut plan, |x| heated(x, &new), &x[1])
}

const LINE: u32 = line!();
#[differentiable]
fn stepped(steps: &[f64], t: f64) -> f64 {
    steps[t as usize] * t
}

#[sparse_jacobian(parameters(steps))]
fn stairs(x: &[f64], steps: &[f64]) -> f64 {
    stepped(steps, x[0])
}

#[test]
fn a_plan_by_a_long_table_lists_the_helper_before_it_reads_elsewhere() -> Result<(), Error> {
    let mut plan =
        stairs::bind(&[2.0; 300]).compile_parameter_jacobian(&Cpu::default(), &[7.5], Default::default())?;
    assert_eq!(Vec::from_iter(plan.value_dependent_lines().iter().map(|site| site.line())), [LINE + 2]);
    assert!(plan.to_string().contains("pass it a short array"), "{plan}");
    plan.evaluate(&[7.25])?;
    assert_eq!(Vec::from_iter(plan.jacobian().to_sprs()?.iter()), [(&7.25, (0, 7))]);
    let Err(Error::NotCompilable { location, .. }) = plan.evaluate(&[8.5]) else { panic!("{plan}") };
    assert_eq!(location.line(), LINE + 2);
    Ok(())
}
