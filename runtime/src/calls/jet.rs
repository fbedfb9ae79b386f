//! The duals that a call runs on. A call has no colors and no guard, so they are leaner than a prepared plan's.

use super::UNREAD;
use crate::active::{Active, Mode, Tangent};
use crate::base::run::halt;
use crate::base::{Error, Site};
use crate::ops::Real;

/// The operands that one run differentiates by.
pub(super) const LANES: usize = 4;

/// The mode. Its products are plain ones, so a row with a partial that is not finite has to run again on a tape.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct CallJet;

/// Those of single precision are stored widened.
#[derive(Clone, Copy)]
pub struct JetTangent {
    pub(super) partials: [f64; LANES],
    flags: u64,
}

/// A derivative has reached the number.
const VARIES: u64 = 1;
/// The number stems from an element that the call was not given.
const IS_MISSING: u64 = 2;

impl Tangent for JetTangent {
    const ZERO: Self = Self { partials: [0.0; LANES], flags: 0 };
}

impl JetTangent {
    pub(super) const MISSING: Self = Self { flags: IS_MISSING, ..Self::ZERO };

    /// That of an operand. Without a lane, its derivative is left to another run.
    pub(super) fn seed(lane: Option<usize>) -> Self {
        Self { partials: std::array::from_fn(|own| f64::from(lane == Some(own))), flags: VARIES }
    }

    #[inline(always)]
    pub(super) fn present(self) -> Self {
        Self { flags: self.flags & !IS_MISSING, ..self }
    }

    /// Copies `other`, or only the lanes that so many operands can seed. The others are then dead code in the twin.
    #[inline(always)]
    pub(super) fn set_lanes(&mut self, other: Self, operands: usize) {
        // A lone lane would share a vector with the value, and hold that up.
        let lanes = operands.min(LANES).next_multiple_of(2);
        self.partials[..lanes].copy_from_slice(&other.partials[..lanes]);
        self.flags = other.flags;
    }

    #[inline]
    pub(super) fn is_missing(&self) -> bool {
        self.flags & IS_MISSING != 0
    }
}

impl Mode for CallJet {
    type Tangent<T: Real> = JetTangent;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_constant<T: Real>(tangent: &JetTangent) -> bool {
        tangent.flags & VARIES == 0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale<T: Real>(JetTangent { partials: [a, b, c, d], flags }: JetTangent, factor: T) -> JetTangent {
        let factor = factor.widened();
        JetTangent { partials: [a * factor, b * factor, c * factor, d * factor], flags }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Real>(left: JetTangent, right: JetTangent) -> JetTangent {
        let ([a, b, c, d], [e, f, g, h]) = (left.partials, right.partials);
        JetTangent { partials: [a + e, b + f, c + g, d + h], flags: left.flags | right.flags }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn convert<T: Real, U: Real>(tangent: JetTangent) -> JetTangent {
        tangent
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<T: Real>(tangent: JetTangent) -> JetTangent {
        JetTangent { flags: tangent.flags & IS_MISSING, ..JetTangent::ZERO }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe<T: Real>(tangent: &JetTangent, location: Site) {
        #[cold]
        #[inline(never)]
        fn missing(location: Site) {
            halt(Error::NotCompilable { reason: UNREAD, location });
        }
        if tangent.is_missing() {
            missing(location);
        }
    }

    /// An argument borrows the last lane, which is seldom in use. Its seed is so large that whatever that lane carries
    /// rounds away. Where it does not, the partial is NaN, and the row runs again on a tape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn jacobian_of<T: Real, const N: usize>(
        function: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        point: [Active<T, Self>; N],
        results: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N] {
        const SEED: f64 = (1_u128 << 100) as f64;
        let mut jacobian = [[Active::default(); N]; N];
        for column in 0..N {
            let mut seeded = point;
            seeded[column].tangent = Self::scale(JetTangent::seed(Some(LANES - 1)), SEED);
            for ((row, seeded), unseeded) in jacobian.iter_mut().zip(function(seeded)).zip(results) {
                let [whole, rest] = [seeded, unseeded].map(|result| result.tangent.partials[LANES - 1]);
                let is_clear = whole == rest || (2.0 * rest.abs() <= whole.abs() && whole.is_finite());
                row[column].value = if is_clear { T::of((whole - rest) / SEED) } else { T::nan() };
            }
        }
        jacobian
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn detach_root<T: Real>(root: Active<T, Self>) -> Active<T, Self> {
        Active { tangent: Self::step::<T>(root.tangent), ..root }
    }

    /// Each large twin is a function of its own, since many calls may reach it.
    #[inline]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

/// What stands for an element of a long slice that a call was not given.
pub(super) const MISSING: Active<f64, CallJet> = Active { value: 1.0, tangent: JetTangent::MISSING };
