//! Every row of the operation table, and the rules for zeros and kinks.

use sparse_jacobian::array::{Array, zip};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Device, freeze};

use crate::oracle::{assert_close, dense, differences};
use crate::{Outcome, joined, on_each_device, vector};

on_each_device!(rows_in_double_precision rows_in_single_precision zeros_and_kinks);

/// Defines `$arrays`, which maps each expression over pairs, and `$plain`, which is that on the host.
macro_rules! pairwise {
    ($arrays:ident, $plain:ident, $float:ty, |$a:ident, $b:ident| $($row:expr),* $(,)?) => {
        #[allow(unused_variables)]
        #[sparse_jacobian]
        fn $arrays<D: Device>(x: &Array<$float, D>) -> Array<$float, D> {
            let pairs = zip((x.slice(0, ..1), x.slice(0, 1..)));
            joined(&[$(pairs.map(|($a, $b)| $row)),*])
        }

        fn $plain(x: &[$float]) -> Vec<$float> {
            let ($a, $b) = (x[0], x[1]);
            vec![$($row),*]
        }
    };
}

macro_rules! table {
    ($arrays:ident, $plain:ident, $float:ty) => {
        pairwise! { $arrays, $plain, $float, |a, b|
            a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.sinh(), a.cosh(), a.tanh(), b.tanh(),
            a.asinh(), b.acosh(), a.atanh(), a.exp(), a.exp2(), a.exp_m1(), b.ln(), a.ln_1p(), b.log2(), b.log10(),
            b.sqrt(), a.cbrt(), a.recip(), a.abs(), b.fract(), a.to_degrees(), a.to_radians(), b.floor(), b.ceil(),
            b.round(), b.trunc(), a.signum(), a.next_up(), a.next_down(), b.round_ties_even(), -a, a.powi(5),
            b.powi(-2), b.powf(a), b.log(b + a), a.hypot(b), a.atan2(b), a.max(b), a.min(b), b.copysign(a),
            a.midpoint(b), b.rem_euclid(a), b.div_euclid(a), a + b, a - b, a * b, a / b, b % a, a.mul_add(b, a),
            b.clamp(0.0, 2.5), if a < b { a } else { b }, if a >= 0.0 { a } else { b }, if a == b { a } else { b },
        }
    };
}

table!(double, double_on_host, f64);
table!(single, single_on_host, f32);

const POINTS: [[f64; 2]; 2] = [[0.375, 1.75], [-0.625, 3.25]];

fn rows_in_double_precision<D: Device>(device: &D) -> Outcome {
    let mut plan = double::bind().compile(device, vector(device, &[0.5, 2.0]))?;
    for x in POINTS {
        plan.evaluate(vector(device, &x))?;
        for (row, (found, expected)) in plan.value().to_vec()?.into_iter().zip(double_on_host(&x)).enumerate()
        {
            assert!(
                (found - expected).abs() <= 4.0 * f64::EPSILON * expected.abs(),
                "row {row}: {found}, {expected}"
            );
        }
        assert_close(&dense(plan.jacobian().to_sprs()?.view()), &differences(&double_on_host, &x), 1e-8);
    }
    Ok(())
}

fn rows_in_single_precision<D: Device>(device: &D) -> Outcome {
    let mut plan = single::bind().compile(device, vector(device, &[0.5, 2.0]))?;
    for wide in POINTS {
        let x = wide.map(|x| x as f32);
        plan.evaluate(vector(device, &x))?;
        for (row, (found, expected)) in plan.value().to_vec()?.into_iter().zip(single_on_host(&x)).enumerate()
        {
            assert!(
                (found - expected).abs() <= 8.0 * f32::EPSILON * expected.abs(),
                "row {row}: {found}, {expected}"
            );
        }
        assert_close(&dense(plan.jacobian().to_sprs()?.view()), &differences(&double_on_host, &wide), 1e-5);
    }
    Ok(())
}

pairwise! { kinks, kinks_on_host, f64, |zero, one|
    zero.abs(),
    zero.hypot(zero),
    zero.max(one - 1.0),
    zero.min(one - 1.0),
    one.clamp(0.0, 1.0),
    zero.sqrt() + one,
    zero.sqrt() * 0.0 + one,
    (zero * zero).sqrt(),
    if one > 2.0 { (zero - one).ln() } else { one },
    freeze(one) * one,
}

fn zeros_and_kinks<D: Device>(device: &D) -> Outcome {
    let x = [0.0, 1.0];
    let plan = kinks::bind().compile(device, vector(device, &x))?;
    let (zeros, halves, second) = ([0.0, 0.0], [0.5, 0.5], [0.0, 1.0]);
    let expected =
        [zeros, zeros, halves, halves, second, [f64::INFINITY, 1.0], second, zeros, second, second];
    assert_eq!(plan.value().to_vec()?, kinks_on_host(&x));
    assert_eq!(dense(plan.jacobian().to_sprs()?.view()), expected);
    Ok(())
}
