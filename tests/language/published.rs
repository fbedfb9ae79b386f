//! Forms that published crates are written in.

use libm::{erf, sqrt as root_of, sqrtf as sqrt};
use rayon::prelude::*;
use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

#[sparse_jacobian]
fn with_libm(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    let (mantissa, exponent) = libm::frexp(a);
    vec![
        libm::exp(a) * libm::pow(b, a)
            + libm::pow(2.0, b)
            + libm::sincos(a).1
            + libm::fabs(-a) * root_of(2.0),
        erf(a) + libm::erfc(b) + libm::lgamma(a) + libm::tgamma(b) + libm::lgamma_r(a).0,
        libm::fma(a, b, 1.0)
            + libm::fmod(7.1 * a, b)
            + libm::remainder(7.1 * a, b)
            + libm::modf(b).0
            + libm::exp10(a),
        libm::ldexp(mantissa, exponent + 1)
            + libm::log1p(a)
            + libm::fdim(a, b)
            + num_traits::Float::powf(2.0, a),
        libm::j0(a) + libm::jn(2, b) + libm::y1(a),
    ]
}

#[sparse_jacobian]
fn in_single(x: &[f32]) -> f32 {
    sqrt(x[0]) * libm::expf(0.0 * x[0])
}

#[test]
fn the_functions_of_libm_have_twins() {
    let f = with_libm::bind();
    for x in POINTS {
        let plan = f.prepare(&x).unwrap();
        assert_close(&[plan.value()], &[with_libm(&x)], 1e-13);
        assert_close(&dense(plan.jacobian()), &differences(&with_libm, &x), 1e-7);
    }
    assert_eq!(in_single::bind().gradient(&[4.0]).unwrap(), [0.25]);
}

fn exp(x: f64) -> f64 {
    2.0 * x
}

#[sparse_jacobian]
fn not_libm(x: &[f64], index: usize) -> f64 {
    exp([1.0, x[0]][index]) * x[0]
}

#[test]
fn a_function_of_the_same_name_is_not_taken_for_one() {
    assert_eq!(not_libm::bind(0).gradient(&[3.0]).unwrap(), [2.0]);
    assert!(not_libm::bind(1).gradient(&[3.0]).is_err());
}

#[differentiable]
type Law = fn(f64, i32) -> f64;

#[differentiable]
#[allow(non_snake_case)]
fn Psat(t: f64, n: i32) -> f64 {
    t.exp().powi(n)
}

#[differentiable]
fn by_pointer(law: Law, t: f64) -> f64 {
    by_bound(law, t) + law(2.0 * t, 1)
}

#[differentiable]
fn by_bound<F>(law: F, t: f64) -> f64
where
    F: Fn(f64, i32) -> f64,
{
    law(t, 2)
}

#[differentiable]
#[derive(Clone, Copy)]
struct Memory(f64);

#[differentiable]
impl Memory {
    fn recalled(&self, input: f64, earlier: Option<&mut Memory>, other: Option<&Memory>) -> f64 {
        let Some(earlier) = earlier else { return input };
        earlier.0 += input;
        earlier.0 * self.0 * other.map_or(1.0, |other| other.0)
    }

    fn fresh() -> Option<Self> {
        Some(Self(1.0))
    }

    fn fold(&self, a: f64, b: f64) -> f64 {
        self.0 * a * b
    }

    fn extend(self, by: f64) -> [f64; 2] {
        [self.0, by]
    }

    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

#[sparse_jacobian]
fn forms(x: &[f64]) -> Vec<f64> {
    let (mut total, fixed, t) = (0.0, Memory(2.0), x[0]);
    let mut share;
    for &amount in x {
        if amount > 0.75 {
            share = amount / 3.0;
            share *= amount;
            total += share;
        }
    }
    if x[1] > 1.0 {
        share = x[2];
    } else {
        share = x[0] * x[1];
    }
    let chosen = {
        #[cfg(test)]
        {
            if x[0] > 1.0 { x[1] } else { 0.0 }
        }
        #[cfg(not(test))]
        {
            1.0_f64.exp()
        }
    };
    vec![
        total + share + chosen,
        by_pointer(Psat, x[0]) + by_bound(Psat, x[1]),
        Memory(x[1]).recalled(x[0], Memory::fresh().as_mut(), Some(&fixed)),
        fixed.fold(x[1], t) + Memory(x[2]).extend(1.0)[0] + fixed.max(Memory(3.0 * x[0])).0,
    ]
}

#[test]
fn late_values_function_values_and_common_names() {
    agrees(&forms::bind(), forms, &POINTS);
}

#[differentiable]
macro_rules! horner {
    ($x:expr; $($coefficient:expr),*) => {{
        let mut sum = 0.0;
        $(sum = sum * $x + $coefficient;)*
        sum
    }};
}

#[differentiable]
macro_rules! largest {
    ($only:expr) => { $only };
    ($first:expr, $($rest:expr),+) => {{
        let other = largest!($($rest),+);
        if $first > other { $first } else { other }
    }};
}

#[differentiable]
macro_rules! leak {
    ($name:ident = $from:expr => $to:expr) => {
        let $name = $from.max(0.0);
        if $name > 1.0 {
            $to += $name;
        }
    };
}

#[differentiable]
macro_rules! units {
    ($($(#[$meta:meta])* $name:ident $function:ident $factor:literal;)*) => {$(
        $(#[$meta])*
        struct $name(f64);

        impl $name {
            fn base(&self) -> f64 {
                self.0 * $factor
            }
        }

        fn $function(value: f64) -> f64 {
            $name(value).base()
        }
    )*};
}

units! {
    #[derive(Clone)]
    Inches inches 0.0254;
    Miles miles 1609.0;
}

#[sparse_jacobian]
fn with_macros(x: &[f64]) -> Vec<f64> {
    #[allow(non_snake_case)]
    let T = x[0];
    let mut y = vec![horner!(T; 1.0, x[1], 3.0), largest!(x[0], 0.9, x[2]), inches(x[0]) + miles(x[1])];
    leak!(flow = x[1] => y[0]);
    y[2] *= flow;
    y
}

#[test]
fn a_marked_macro_may_repeat_recurse_declare_and_write_items() {
    agrees(&with_macros::bind(), with_macros, &POINTS);
}

#[sparse_jacobian]
fn in_parallel(x: &[f64], y: &mut [f64]) {
    y.par_iter_mut().zip(x.par_iter()).with_min_len(2).for_each(|(y, x)| *y = x * x);
    y[0] += (0..x.len()).into_par_iter().map(|i| x[i].sin()).sum::<f64>();
    y[1] += x.par_iter().map(|v| v.exp()).reduce(|| 1.0, |a, b| a * b);
    y[2] += x.par_chunks(2).fold(|| 0.0, |sum, pair| sum + pair[0]).sum::<f64>();
    let (a, b) = rayon::join(|| x[0] * x[1], || x[2]);
    y[2] += a * b;
}

#[test]
fn parallel_iterators_run_in_sequence() {
    agrees(&in_parallel::bind().outputs(3), in_place(3, in_parallel), &POINTS);
}

#[differentiable]
#[derive(Debug)]
enum Fault {
    Negative(f64),
}

#[differentiable]
fn checked(value: f64) -> Result<f64, Fault> {
    if value < 0.0 { Err(Fault::Negative(value)) } else { Ok(value.sqrt()) }
}

#[differentiable]
fn widened<T, U: Into<f64>>(a: T, b: U) -> f64
where
    f64: From<T>,
{
    f64::from(a) * b.into()
}

#[sparse_jacobian]
fn fallible(x: &[f64]) -> Result<Vec<f64>, Fault> {
    Ok(vec![checked(2.0)? * checked(x[0])?, widened(x[1], 2) + widened(3.0, x[2])])
}

#[test]
fn errors_and_conversions_may_hold_floats() {
    agrees_or_refuses(&fallible::bind(), |x| fallible(x).unwrap(), &POINTS);
    let Err(Fault::Negative(value)) = fallible(&[-1.0; 3]) else { panic!("the root of -1 was taken") };
    assert!(fallible::bind().jacobian(&[value; 3]).is_err());
}

#[differentiable]
macro_rules! functions {
    (@one $name:ident $function:path) => {
        fn $name(self) -> Self {
            $function(self)
        }
    };
    ($($name:ident = $function:path),*) => { $(functions!(@one $name $function);)* };
}

#[differentiable]
trait Special {
    fn error(self) -> Self;
    fn gamma_of(self) -> Self;
}

#[differentiable]
impl Special for f64 {
    functions!(error = libm::erf, gamma_of = libm::tgamma);
}

struct Student;

#[differentiable]
impl Student {
    fn density<N: Into<f64>>(x: f64, freedom: N, scale: impl Into<f64>) -> f64 {
        (x * x / freedom.into()).ln_1p() * scale.into()
    }
}

#[differentiable]
#[derive(Clone, Copy)]
struct Pair([f64; 2]);

#[differentiable]
impl std::ops::Deref for Pair {
    type Target = [f64; 2];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[differentiable]
impl std::ops::DerefMut for Pair {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[differentiable]
impl std::ops::Mul<f64> for Pair {
    type Output = Self;

    fn mul(self, by: f64) -> Self {
        Self([by * self[0], by * self[1]])
    }
}

#[differentiable]
impl Pair {
    fn sum(&self) -> f64 {
        self[0] + self[1]
    }

    fn mean(&self, weight: f64) -> f64 {
        use std::ops::Mul;
        self.sum() / 2.0 + self.mul(weight).sum()
    }
}

#[sparse_jacobian]
fn in_impls(x: &[f64]) -> Vec<f64> {
    let mut pair = Pair([x[0], 1.0]);
    pair[1] *= x[1];
    vec![
        (x[0] * 0.5).error() + x[1].gamma_of(),
        Student::density(x[0], 5, x[1]) + Student::density(1.0, x[2], 2.0),
        pair.mean(x[2]) + Pair([1.0, 2.0]).mean(x[0]),
    ]
}

#[test]
fn an_impl_may_call_macros_be_generic_and_name_its_operators() {
    agrees(&in_impls::bind(), in_impls, &POINTS);
}

#[differentiable]
fn trimmed(values: &[f64]) -> &[f64] {
    &values[1..]
}

#[differentiable]
fn second(values: &[f64], scale: f64) -> f64 {
    let values = trimmed(values);
    scale * values[0]
}

#[sparse_jacobian]
fn lending(x: &[f64]) -> Vec<f64> {
    vec![second(x, x[0]), second(&[1.0, 2.0], x[2])]
}

#[test]
fn a_result_may_borrow_from_a_slice_that_is_handed_on() {
    agrees(&lending::bind(), lending, &POINTS);
}

#[differentiable]
struct Column {
    rows: usize,
    entries: Vec<f64>,
}

#[differentiable]
impl Column {
    fn blank(rows: usize) -> Self {
        Self { rows, entries: vec![0.0; rows] }
    }

    fn set(&mut self, row: usize, value: f64) -> f64 {
        self.entries[row] += value;
        value
    }

    fn restart(&mut self, value: f64) -> f64 {
        *self = Self::blank(self.rows);
        self.entries.append(&mut vec![1.0; 2]);
        self.set(0, value * value)
    }
}

#[sparse_jacobian]
fn restarted(x: &[f64]) -> Vec<f64> {
    let mut column = Column::blank(2);
    vec![column.restart(x[0]), column.entries[0] * column.entries[3] * x[1]]
}

#[test]
fn a_function_of_integers_is_its_own_twin() {
    agrees(&restarted::bind(), restarted, &POINTS);
}
