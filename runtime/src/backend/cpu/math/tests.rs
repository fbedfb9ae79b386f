//! The functions against std, whose own error is little more than half an ULP. So a result that is std's
//! or next to it is within 2 ULP of the truth.

use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;

use super::{LANES, Math};

const SAMPLES: u32 = 8192;

/// Points that fill the interval evenly, in an order that mixes the lanes (a Weyl sequence).
fn spread(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    (1..=SAMPLES).map(move |i| low + (high - low) * (f64::from(i) * step).fract())
}

fn between(low: f64, high: f64) -> impl Iterator<Item = f64> {
    spread(low, high, 2f64.sqrt())
}

/// The second coordinates for the points of [`between`].
fn across(low: f64, high: f64) -> impl Iterator<Item = f64> {
    spread(low, high, 3f64.sqrt())
}

macro_rules! suite {
    ($module:ident, $float:ty) => {
        mod $module {
            use super::*;

            type F = $float;
            type LaneOp = [F; LANES];

            /// A little beyond the logarithm of every finite number, subnormal ones included.
            const REACH: f64 = 0.85 * F::MAX_EXP as f64;

            /// The edges of the type and of the formulas, with their neighbors and in both signs.
            fn special() -> Vec<f64> {
                let tiny = F::from_bits(1);
                let logarithms = [F::MAX.ln(), F::MIN_POSITIVE.ln(), tiny.ln(), tiny.ln() - F::ln(2.0)];
                [0.0, tiny, F::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, 87.0, 708.0, 268_435_456.0, 1e22]
                    .into_iter()
                    .chain([1.0 / F::EPSILON, 2.0 / F::EPSILON, F::MAX, F::INFINITY, F::NAN])
                    .chain(logarithms)
                    .flat_map(|x| [x.next_down(), x, x.next_up()])
                    .flat_map(|x| [x as f64, -x as f64])
                    .collect()
            }

            fn identical(a: F, b: F) -> bool {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }

            /// Compares each point with std, and with the same point in all lanes.
            fn check_pairs(
                ours: impl Fn(LaneOp, LaneOp) -> LaneOp,
                oracle: impl Fn(F, F) -> F,
                points: impl Iterator<Item = (f64, f64)>,
            ) {
                let points: Vec<_> = points.map(|(a, b)| (a as F, b as F)).collect();
                for chunk in points.chunks(LANES) {
                    let lanes: [_; LANES] = from_fn(|i| chunk[i % chunk.len()]);
                    let results = ours(lanes.map(|point| point.0), lanes.map(|point| point.1));
                    for ((a, b), y) in lanes.into_iter().zip(results) {
                        let expected = oracle(a, b);
                        let close = expected.is_normal() && y.to_bits().abs_diff(expected.to_bits()) == 1;
                        assert!(close || identical(y, expected), "({a:e}, {b:e}): {y:e} for {expected:e}");
                        let alone = ours([a; LANES], [b; LANES])[0];
                        assert!(identical(y, alone), "({a:e}, {b:e}): {y:e}, but {alone:e} alone");
                    }
                }
            }

            fn check(ours: fn(LaneOp) -> LaneOp, oracle: fn(F) -> F, points: impl Iterator<Item = f64>) {
                check_pairs(|x, _| ours(x), |x, _| oracle(x), points.chain(special()).map(|x| (x, 0.0)));
            }

            fn angles() -> impl Iterator<Item = f64> {
                let near_zeros = between(0.0, 20.0).map(|e| e.exp().round() * FRAC_PI_2);
                between(-10.0, 10.0).chain(between(-30.0, 30.0).map(f64::exp)).chain(near_zeros)
            }

            #[test]
            fn exp_matches_std() {
                check(F::exp_lanes, F::exp, between(-2.0, 2.0).chain(between(-REACH, REACH)));
            }

            #[test]
            fn ln_matches_std() {
                let near_one = between(-30.0, 0.0).flat_map(|e| [1.0 - e.exp(), 1.0 + e.exp()]);
                let all = between(-REACH, REACH).map(f64::exp);
                check(F::ln_lanes, F::ln, between(-1.0, 3.0).chain(near_one).chain(all));
            }

            #[test]
            fn sin_and_cos_match_std() {
                check(F::sin_lanes, F::sin, angles());
                check(F::cos_lanes, F::cos, angles());
            }

            #[test]
            fn sin_cos_gives_the_bits_of_sin_and_cos() {
                let angles: Vec<F> = special().into_iter().chain(angles()).map(|x| x as F).collect();
                for &x in angles.as_chunks().0 {
                    let (sin, cos) = F::sin_cos_lanes(x);
                    assert_eq!(sin.map(F::to_bits), F::sin_lanes(x).map(F::to_bits), "{x:?}");
                    assert_eq!(cos.map(F::to_bits), F::cos_lanes(x).map(F::to_bits), "{x:?}");
                }
            }

            #[test]
            fn powf_matches_std() {
                let plain = between(0.0, 10.0).zip(across(-5.0, 5.0));
                let negative = between(-3.0, 0.0).zip(across(-90.0, 90.0).map(|b| b.round() / 2.0));
                check_pairs(F::powf_lanes, F::powf, plain.chain(negative));
            }

            #[test]
            fn powf_matches_std_up_to_overflow_and_underflow() {
                let bases = between(0.6, 1.5).chain(between(-REACH, REACH).map(f64::exp));
                let logarithms = across(-REACH, REACH).chain(across(-REACH, REACH));
                check_pairs(F::powf_lanes, F::powf, bases.zip(logarithms).map(|(a, ln)| (a, ln / a.ln())));
            }

            #[test]
            fn powf_matches_std_on_special_pairs() {
                let pairs = special().into_iter().flat_map(|a| special().into_iter().map(move |b| (a, b)));
                check_pairs(F::powf_lanes, F::powf, pairs);
            }

            #[test]
            fn exact_results_are_exact() {
                assert_eq!(F::exp_lanes([0.0; LANES]), [1.0; LANES]);
                assert_eq!(F::cos_lanes([0.0; LANES]), [1.0; LANES]);
                for base in -10i32..=10 {
                    let powers: LaneOp = from_fn(|i| base.pow(i as u32) as F);
                    assert_eq!(F::powf_lanes([base as F; LANES], from_fn(|i| i as F)), powers);
                }
                for x in between(-80.0, 80.0).map(|e| [e.exp() as F; LANES]) {
                    assert_eq!(F::powf_lanes(x, [1.0; LANES]), x);
                }
            }
        }
    };
}

suite!(double, f64);
suite!(single, f32);
