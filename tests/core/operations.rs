//! Every numeric method, in both precisions, against differences of the double-precision function.

use num_traits::Float;
use sparse_jacobian::Signature;
use sparse_jacobian::prelude::*;

use crate::oracle::*;

/// Each method is called on `x[0]` in (-1, 1), on `x[1]` of any size and sign, or on `x[2] > 1`.
macro_rules! operations {
    (small: $($small:ident)*; any: $($any:ident)*; above_one: $($large:ident)*; binary: $($binary:ident)*;) => {
        const COVERED: &[&str] = &[
            $(stringify!($small),)* $(stringify!($any),)* $(stringify!($large),)* $(stringify!($binary),)*
        ];
        operations!(double f64 [$($small)*] [$($any)*] [$($large)*] [$($binary)*]);
        operations!(single f32 [$($small)*] [$($any)*] [$($large)*] [$($binary)*]);
    };
    ($module:ident $t:ident [$($small:ident)*] [$($any:ident)*] [$($large:ident)*] [$($binary:ident)*]) => {
        mod $module {
            use sparse_jacobian::prelude::*;

            #[sparse_jacobian]
            pub fn unary(x: &[$t]) -> Vec<$t> {
                vec![$(x[0].$small(),)* $(x[1].$any(),)* $(x[2].$large(),)*]
            }

            #[sparse_jacobian]
            pub fn binary(x: &[$t], k: $t) -> Vec<$t> {
                let (a, b) = (x[0], x[1]);
                vec![$(a.$binary(b), a.$binary(k), k.$binary(b), $t::$binary(1.75, b),)*]
            }

            #[sparse_jacobian]
            #[allow(clippy::op_ref, reason = "the operators on references are under test")]
            pub fn others(x: &[$t], k: $t) -> Vec<$t> {
                let (a, b, c) = (x[0], x[1], x[2]);
                let (sine, cosine) = a.sin_cos();
                let mut updated = k;
                updated += a;
                updated *= b;
                updated -= k;
                updated /= c;
                updated %= 0.75;
                vec![
                    -a, a + b, a + k, k + b, a - b, a - k, k - b, a * b, a * k, k * b, a / b, a / k, k / b,
                    a % b, a % k, k % b, &a * &b, &k - b, a / &k, updated, sine, cosine,
                    a.powi(0), a.powi(1), a.powi(5), a.powi(-3), a.powf(3.0),
                    a.mul_add(b, c), k.mul_add(b, c), a.mul_add(k, k), k.mul_add(k, c),
                    a.clamp(-0.5, 0.5), a.clamp(-c, c), k.clamp(-c, c),
                    a.copysign(b), a.atan2(b), a.hypot(b), a.rem_euclid(b), a.div_euclid(b),
                    x.iter().sum(), x.iter().product(),
                ]
            }

            #[sparse_jacobian]
            pub fn generic(x: &[$t]) -> Vec<$t> {
                super::through_the_trait(x[0], x[1], x[2])
            }
        }
    };
}

operations! {
    small: asin acos atanh ln_1p tan;
    any: sin cos atan sinh cosh tanh asinh exp exp2 exp_m1 cbrt recip abs fract to_degrees to_radians
        floor ceil round trunc signum next_up next_down round_ties_even;
    above_one: acosh ln log2 log10 sqrt;
    binary: powf log hypot atan2 max min copysign midpoint rem_euclid div_euclid;
}

#[rustfmt::skip]
fn through_the_trait<T: Float>(small: T, any: T, large: T) -> Vec<T> {
    let (two, (sine, cosine)) = (T::from(2.0).unwrap(), any.sin_cos());
    vec![
        small.asin(), small.acos(), small.atanh(), small.ln_1p(), small.tan(),
        any.sin(), any.cos(), any.atan(), any.sinh(), any.cosh(), any.tanh(), any.asinh(), sine, cosine,
        any.exp(), any.exp2(), any.exp_m1(), any.cbrt(), any.recip(), any.abs(), any.fract(), any.powi(3),
        any.to_degrees(), any.to_radians(), any.floor(), any.ceil(), any.round(), any.trunc(), any.signum(),
        large.acosh(), large.ln(), large.log2(), large.log10(), large.sqrt(),
        large.powf(any), two.powf(any), any.powf(two), large.log(two), two.log(large),
        any.hypot(small), any.atan2(small), any.max(small), any.min(small), any.copysign(small),
        any.abs_sub(small), any.mul_add(small, large), any.clamp(-large, large),
        -any + small * large - two / any, any % large, T::one() + T::zero() * any,
    ]
}

/// Exact in single precision, and away from every step and kink.
const MIXED: [[f64; 3]; 4] = [
    [0.3125, 0.8125, 1.375],
    [-0.6875, -2.3125, 1.8125],
    [0.84375, 3.625, 2.6875],
    [-0.21875, -0.359375, 4.125],
];
const POSITIVE: [[f64; 2]; 3] = [[2.3125, 0.671875], [0.40625, 1.5625], [3.6875, 2.84375]];
const K: f64 = 1.21875;

fn check_double<S: Real>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) {
    let mut plan = agrees(f, &plain, points);
    for x in points.iter().map(AsRef::as_ref) {
        plan.evaluate(f, x).unwrap();
        assert_eq!(plan.value(), plain(x), "at {x:?}");
    }
}

fn check_single<S: for<'a> Signature<Input<'a> = &'a [f32], Output = f32, Entry = f32>>(
    f: &impl Function<S>,
    plain: impl Fn(&[f32]) -> Vec<f32>,
    double: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) {
    let narrow = |x: &[f64]| x.iter().map(|&v| v as f32).collect::<Vec<_>>();
    let mut plan = f.prepare(&narrow(points[0].as_ref())).unwrap();
    for x in points.iter().map(AsRef::as_ref) {
        plan.evaluate(f, &narrow(x)).unwrap();
        assert_eq!(plan.value(), plain(&narrow(x)), "at {x:?}");
        assert_close(&dense(plan.jacobian()), &differences(&double, x), 2e-6);
    }
}

#[test]
fn methods_of_one_number() {
    check_double(&double::unary::bind(), double::unary, &MIXED);
    check_single(&single::unary::bind(), single::unary, double::unary, &MIXED);
}

#[test]
fn methods_of_two_numbers_with_the_variable_on_either_side() {
    let plain = |x: &[f64]| double::binary(x, K);
    check_double(&double::binary::bind(K), plain, &POSITIVE);
    check_single(&single::binary::bind(K as f32), |x| single::binary(x, K as f32), plain, &POSITIVE);
}

#[test]
fn operators_and_the_other_methods() {
    let plain = |x: &[f64]| double::others(x, K);
    check_double(&double::others::bind(K), plain, &MIXED);
    check_single(&single::others::bind(K as f32), |x| single::others(x, K as f32), plain, &MIXED);
}

#[test]
fn code_that_is_generic_over_float() {
    check_double(&double::generic::bind(), double::generic, &MIXED);
    check_single(&single::generic::bind(), single::generic, double::generic, &MIXED);
}

#[test]
fn only_step_functions_have_empty_rows() {
    let j = double::unary::bind().jacobian(&MIXED[0]).unwrap();
    let empty: Vec<_> = (0..j.rows()).filter(|&row| j.outer_view(row).unwrap().nnz() == 0).collect();
    let names: Vec<_> = empty.iter().map(|&row| COVERED[row]).collect();
    assert_eq!(names, ["floor", "ceil", "round", "trunc", "signum", "round_ties_even"]);
}

#[test]
fn no_row_of_the_table_is_left_out() {
    let source = include_str!("../../runtime/src/ops/table.rs");
    let (_, tables) = source.split_once("macro_rules! unary_table").unwrap();
    let (tables, _) = tables.split_once("pub(crate) use").unwrap();
    let methods =
        tables.split("macro_rules!").flat_map(|table| table.lines().take_while(|line| line.trim() != "---"));
    let heads = methods.filter_map(|line| Some(line.trim().split_once(" => ")?.0));
    let mut rows: Vec<_> = heads.filter(|head| head.starts_with(char::is_lowercase)).collect();
    let mut covered = COVERED.to_vec();
    rows.sort_unstable();
    covered.sort_unstable();
    assert_eq!(rows, covered);
}

#[differentiable]
trait Peek {
    fn peek(self) -> f64;
}

#[differentiable]
impl Peek for f64 {
    fn peek(self) -> f64 {
        2.0 * self
    }
}

#[sparse_jacobian]
fn peeks(x: &[f64]) -> f64 {
    x[0].peek() * x[1]
}

#[test]
fn a_method_of_the_user_is_not_taken_for_one_that_lets_a_float_out() {
    assert_eq!(peeks::bind().jacobian(&[3.0, 5.0]).unwrap().data(), [10.0, 6.0]);
}
