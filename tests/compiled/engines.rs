//! Machine code, the interpreter and any number of threads give the same bits.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Signature};

use crate::networks::{model, stages};
use crate::oracle::points;

/// Prints tell all floats apart but NaNs.
fn results<T, S>(f: &impl Function<S>, cpu: Cpu, x: &[T]) -> Vec<String>
where
    T: sparse_jacobian::Element,
    S: for<'a> Signature<Input<'a> = &'a [T], Output = T, Entry = T>,
{
    let plan = f.compile(&cpu, x).unwrap();
    plan.value()
        .as_slice()
        .iter()
        .chain(plan.jacobian().values().as_slice())
        .map(|v| format!("{v:?}"))
        .collect()
}

macro_rules! instructions {
    ($name:ident: $t:ident) => {
        #[sparse_jacobian]
        #[rustfmt::skip]
        fn $name(x: &[$t]) -> Vec<$t> {
            let mut y = Vec::new();
            for pair in x.chunks(2) {
                let (a, b) = (pair[0], pair[1]);
                let shared = a / b;
                y.extend([
                    shared + a, shared - b, shared * a, -shared, shared.abs(), shared.sqrt(), shared.recip(), shared.signum(),
                    shared.floor(), shared.ceil(), shared.trunc(), shared.round_ties_even(), shared.round(),
                    shared.max(a) + 0.0, shared.min(b) + 0.0, shared.exp() * a.sin() * a.cos(), shared.powf(2.5),
                    shared.fract(), shared.copysign(b), shared.ln(), (shared as f32 * 3.0) as $t,
                    if shared <= b { a } else { 0.0 }, if shared == a || b < a { 0.0 } else { shared.mul_add(a, b) },
                ]);
            }
            y
        }

        let special = [0.0, -0.0, 1.0, -1.0, 2.5, -3.5, 1e-30, $t::INFINITY, $t::NEG_INFINITY, $t::NAN, 0.3];
        let x: Vec<$t> = special.iter().flat_map(|&a| special.iter().flat_map(move |&b| [a, b])).collect();
        assert_eq!(results(&$name::bind(), Cpu::default(), &x), results(&$name::bind(), Cpu::default().interpreted(), &x));
    };
}

#[test]
fn on_special_values_in_both_precisions() {
    instructions!(double: f64);
    instructions!(single: f32);
}

#[test]
fn on_random_models() {
    for seed in 0..12 {
        let (stages, x) = (stages(seed, 90), &points(1, 90, -1.0, 1.0)[0]);
        let f = model::bind(&stages);
        assert!(
            results(&f, Cpu::default(), x) == results(&f, Cpu::default().interpreted(), x),
            "seed {seed}"
        );
    }
}

#[sparse_jacobian]
fn wide(x: &[f64]) -> Vec<f64> {
    let steps = |mut v: f64| {
        (0..12).for_each(|_| v = (v * v + 0.1).sqrt() * v.sin());
        v
    };
    let mut y: Vec<f64> = x.windows(2).map(|w| steps(w[0] - w[1]) + w[0].sqrt().max(w[1])).collect();
    y.push(y.iter().sum());
    y
}

#[test]
fn on_any_number_of_threads() {
    let x = &points(1, 6000, -1.0, 1.0)[0];
    let alone = results(&wide::bind(), Cpu::with_threads(1), x);
    assert!([2, 5].into_iter().all(|threads| results(&wide::bind(), Cpu::with_threads(threads), x) == alone));
}

#[differentiable]
fn halved(mut share: f64) -> f64 {
    assert!((0.0..=1.0).contains(&share));
    while share > 0.1 {
        share *= 0.5;
    }
    share
}

#[sparse_jacobian]
fn decays(x: &[f64]) -> Vec<f64> {
    x.iter().map(|&x| halved((-x).exp())).collect()
}

#[test]
fn a_helper_gets_the_exponential_of_an_extreme_number() -> Result<(), sparse_jacobian::Error> {
    let mut x = vec![1.0; 100];
    let mut plan = decays::bind().compile(&Cpu::default(), &x)?;
    (x[40], x[70]) = (800.0, 710.0);
    plan.evaluate(&x)?;
    crate::oracle::assert_close(&[plan.value().as_slice()], &[decays(&x)], 1e-14);
    Ok(())
}
