//! Marked macros, and marked items that a macro writes.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod returning_macros {
    use super::*;

    #[differentiable]
    macro_rules! leave_if {
        ($test:expr, $otherwise:expr) => {
            if $test {
                return $otherwise;
            }
        };
    }

    #[differentiable]
    macro_rules! should {
        ($test:expr) => {
            debug_assert!($test)
        };
    }

    #[differentiable]
    fn logarithm(a: f64) -> f64 {
        should!((0.0..=9.0).contains(&a));
        leave_if!(a < 1.0, 0.0);
        leave_if!(a > 1.5, a * a);
        a.ln()
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        x.iter().map(|&a| logarithm(a) + a).collect()
    }

    #[test]
    fn a_marked_macro_may_return() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod fragments {
    use super::*;

    macro_rules! unit {
        ($name:ident, $size:expr, $least:expr) => {
            #[differentiable]
            fn $name(a: f64) -> Vec<f64> {
                let (quotient, square) = (a / $size, $least.powi(2));
                vec![quotient, a / $size, square * a]
            }
        };
    }

    unit!(in_sixes, 2.0 * 3.0, -2.0_f64);

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        in_sixes(x[0])
    }

    #[test]
    fn an_expression_that_a_macro_puts_in_stays_whole() {
        assert_eq!(in_sixes(12.0), [2.0, 2.0, 48.0]);
        agrees(&model::bind(), model, &POINTS);
    }
}

/// Each `$fragment` is in the arguments of another macro, and has the lower precedence there.
#[allow(clippy::overly_complex_bool_expr, clippy::nonminimal_bool, reason = "the fragments are under test")]
mod fragments_in_macro_calls {
    use super::*;

    macro_rules! doubled {
        ($($tokens:tt)*) => { 2.0 * $($tokens)* };
    }

    macro_rules! literal {
        ($value:literal) => {
            $value
        };
    }

    macro_rules! repeated {
        ($value:expr; $count:expr) => {
            $value * $count as f64
        };
    }

    struct Gain {
        of: fn(f64) -> f64,
    }

    impl Gain {
        #[allow(dead_code, reason = "only a call that has lost its precedence reaches it")]
        fn of(&self, _: f64) -> f64 {
            0.0
        }
    }

    const GAIN: Gain = Gain { of: |a| a + 1.0 };

    macro_rules! scaled {
        ($bits:expr, $either:expr, $sum:expr, $field:expr, $negative:literal) => {
            #[sparse_jacobian]
            fn model(x: &[f64]) -> Vec<f64> {
                let factors = vec![
                    f64::from($bits << 2),
                    f64::from(64 >> $bits),
                    f64::from(u8::from($either == false)),
                    f64::from(u8::from(false == $either)),
                    doubled!($sum),
                    repeated!(1.0; $bits << 2),
                    $field(2.0),
                    literal!($negative),
                    stringify!($sum * 2.0).matches('(').count() as f64,
                ];
                let mut y: Vec<f64> = factors.iter().map(|factor| factor * x[0]).collect();
                y.push($field(3.0) * x[1]);
                y
            }
        };
    }

    scaled!(1 | 2, true || cfg!(test), 1.0 + 2.0, GAIN.of, -2.0);

    #[test]
    fn the_plain_function_and_its_twin_keep_the_precedence() {
        assert_eq!(model(&[1.0, 1.0]), [12.0, 8.0, 0.0, 0.0, 6.0, 12.0, 3.0, -2.0, 0.0, 4.0]);
        agrees(&model::bind(), model, &POINTS);
    }

    macro_rules! sized {
        ($size:expr) => {
            #[differentiable(slope(a) = 2.0 * a / $size)]
            fn shrunk(a: f64) -> f64 {
                a * a / $size
            }

            #[differentiable]
            macro_rules! shifted {
                () => {
                    f64::from(($size) as u8) / $size
                };
            }
        };
    }

    sized!(2.0 * 3.0);

    #[sparse_jacobian]
    fn stated(x: &[f64]) -> Vec<f64> {
        vec![shrunk(x[0]), x[1] * shifted!()]
    }

    #[test]
    fn a_stated_slope_and_a_marked_macro_keep_the_precedence() {
        assert_eq!(stated(&[6.0, 1.0]), [6.0, 1.0]);
        agrees(&stated::bind(), stated, &POINTS);
    }
}
