//! The partials of a closure by its own arguments, on duals whose lanes all belong to the function's inputs.
//!
//! An argument borrows a lane. Its seed there is a large power of two, so that the rounding errors of what the lane
//! carries anyway are far below the partial's last digit.

use std::array::from_fn;

use super::dual::{DualTangent, Duals, LaneArithmetic};
use crate::active::{Active, Mode, Tangent};
use crate::ops::{BLOCK, Real};

type InnerDual<T, const N: usize, P> = Active<T, Duals<N, P>>;

/// The Jacobian of `function` at `point`. A partial that plain products cannot resolve is NaN, which makes the plan run
/// again with strong-zero duals.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn jacobian_of<T: Real, const N: usize, P: LaneArithmetic, const K: usize>(
    function: &impl Fn([InnerDual<T, N, P>; K]) -> [InnerDual<T, N, P>; K],
    point: [InnerDual<T, N, P>; K],
    results: [InnerDual<T, N, P>; K],
) -> [[InnerDual<T, N, P>; K]; K] {
    let size =
        |lane: usize| results.iter().fold(T::zero(), |sum, result| sum + read(result.tangent, lane).abs());
    let (lane, _) = (0..BLOCK).fold((0, T::infinity()), |least, lane| match size(lane) {
        size if size < least.1 => (lane, size),
        _ => least,
    });
    // The seed is `factor` to the power of `times`. Lanes with exponents of their own can hold one beyond all floats.
    let (factor, times) =
        (T::of(2.0).powi(if size_of::<T>() == 4 { 32 } else { 128 }), if P::KEEPS_RANGE { 16 } else { 1 });
    let scaled = |tangent, factor: T| {
        (0..times).fold(tangent, |tangent, _| Duals::<N, P>::scale::<T>(tangent, factor))
    };
    let mut unit = DualTangent::ZERO;
    unit.set_lane(lane, T::one(), 1);

    let mut jacobian = [[Active::default(); K]; K];
    for column in 0..K {
        let seeded = function(from_fn(|k| match k == column {
            true => Active { tangent: scaled(unit, factor), ..point[k] },
            false => point[k],
        }));
        for ((row, seeded), unseeded) in jacobian.iter_mut().zip(seeded).zip(results) {
            let rise = Duals::add(seeded.tangent, Duals::<N, P>::scale::<T>(unseeded.tangent, -T::one()));
            let (whole, rest) = (read(rise, lane).abs(), read(unseeded.tangent, lane).abs());
            let is_clear = P::KEEPS_RANGE || whole.is_zero() || (rest <= whole && whole.is_finite());
            row[column].value = if is_clear { read(scaled(rise, factor.recip()), lane) } else { T::nan() };
        }
    }
    jacobian
}

/// A lane of the first block.
#[cfg_attr(not(debug_assertions), inline(always))]
fn read<T: Real, const N: usize, P: LaneArithmetic>(mut tangent: DualTangent<T, N, P>, lane: usize) -> T {
    P::round(&mut tangent);
    T::unpack(tangent.partials[0])[lane]
}
