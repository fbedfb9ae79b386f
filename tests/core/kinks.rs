//! Zero factors, kinks and the ends of the range, against values worked out on paper.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const INFINITY: f64 = f64::INFINITY;

#[sparse_jacobian]
fn at_zero(x: &[f64], zero: f64) -> Vec<f64> {
    let (z, w) = (x[0], x[1]);
    vec![
        z.sqrt() + w,
        zero * z.sqrt() + w,
        z * z.sqrt(),
        (z * z * z * z).sqrt(),
        z.sqrt().max(w),
        if z > 0.0 { z * z.ln() } else { w },
        z.powi(0) + z.powf(zero),
        z.powf(w),
        z.powi(1) + z.powi(2),
        (-w).powf(3.0),
        (z - w).sqrt().max(w),
        z.recip().floor().min(w),
    ]
}

#[test]
fn a_zero_factor_wins_against_infinity_and_nan() {
    let expected = [
        [INFINITY, 1.0],
        [0.0, 1.0],
        [0.0, 0.0],
        [0.0, 0.0],
        [0.0, 1.0],
        [0.0, 1.0],
        [0.0, 0.0],
        [0.0, 0.0],
        [1.0, 0.0],
        [0.0, -12.0],
        [0.0, 1.0],
        [0.0, 1.0],
    ];
    let f = at_zero::bind(0.0);
    for start in [[0.0, 2.0], [3.0, 1.0]] {
        let mut plan = f.prepare(&start).unwrap();
        plan.evaluate(&f, &[0.0, 2.0]).unwrap();
        assert_eq!(dense(plan.jacobian()), expected, "prepared at {start:?}");
    }
}

#[sparse_jacobian]
fn roots(x: &[f64]) -> Vec<f64> {
    x.windows(2).map(|pair| pair[0].sqrt() + 3.0 * pair[1]).collect()
}

#[test]
fn an_infinite_or_nan_slope_stays_in_its_own_entry() {
    let j = roots::bind().jacobian(&[4.0, 0.0, -1.0, 0.25, 1.0]).unwrap();
    assert_eq!(format!("{:?}", j.data()), "[0.25, 3.0, inf, 3.0, NaN, 3.0, 1.0, 3.0]");
}

macro_rules! kinks {
    ($($name:ident: $t:ident),*) => {$(
        #[sparse_jacobian]
        fn $name(x: &[$t]) -> Vec<$t> {
            let (a, b) = (x[0], x[1]);
            vec![
                a.max(b), a.min(b), a.max(1.0), $t::min(1.0, b), a.max(a), (a - b).abs(), (a - 1.0).hypot(b - 1.0),
                a.clamp(1.0, 2.0), a.clamp(0.0, 1.0), a.clamp(b, 2.0), a.clamp(0.0, b), a.max($t::NAN),
            ]
        }
    )*};
}

kinks!(double_kinks: f64, single_kinks: f32);

#[test]
fn kinks_follow_the_conventions() {
    let expected = [
        [0.5, 0.5],
        [0.5, 0.5],
        [0.5, 0.0],
        [0.0, 0.5],
        [1.0, 0.0],
        [0.0, 0.0],
        [0.0, 0.0],
        [1.0, 0.0],
        [1.0, 0.0],
        [1.0, 0.0],
        [1.0, 0.0],
        [1.0, 0.0],
    ];
    assert_eq!(dense(double_kinks::bind().jacobian(&[1.0, 1.0]).unwrap().view()), expected);
    assert_eq!(dense(single_kinks::bind().jacobian(&[1.0, 1.0]).unwrap().view()), expected);
}

#[test]
fn a_pattern_found_at_a_kink_holds_on_both_sides() {
    let f = double_kinks::bind();
    let mut plan = f.prepare(&[1.0, 1.0]).unwrap();
    for x in [[0.3, 1.6], [1.7, 0.4], [2.5, 1.2]] {
        plan.evaluate(&f, &x).unwrap();
        assert_close(&dense(plan.jacobian()), &differences(&double_kinks, &x), 1e-8);
    }
}

#[sparse_jacobian]
fn extremes(x: &[f64]) -> [f64; 6] {
    [x[0].tanh(), x[1].asinh(), x[1].acosh(), x[1].hypot(1.0), x[2].atan2(1e-200), (-x[0]).exp_m1()]
}

#[test]
fn slopes_keep_their_digits_far_from_one() {
    let j = extremes::bind().jacobian(&[30.0, 1e200, 1e-200]).unwrap();
    let expected = [4.0 * f64::exp(-60.0), 1e-200, 1e-200, 1.0, 0.5e200, -f64::exp(-30.0)];
    let ratios: Vec<_> = j.data().iter().zip(expected).map(|(found, expected)| found / expected).collect();
    assert_close(&[ratios], &[[1.0; 6]], 1e-14);
}
