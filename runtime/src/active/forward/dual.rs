//! Dual numbers: one lane of partial derivatives, and one tag, for each color of a pass.
//!
//! A *lane* holds the derivative along one seed vector, and lanes come in blocks of four. A lane's *tag* is a bit set
//! that tells which columns have contributed to it, by which a plan detects entries outside its pattern.

use std::fmt::Debug;
use std::marker::PhantomData;

use crate::active::{Active, Mode, Tangent};
use crate::ops::{Packed, Real};

/// The widest duals have this many blocks.
pub(crate) const MAX_BLOCKS: usize = 4;

/// A loop that is unrolled from the start, which is quicker to compile than one the optimizer unrolls.
macro_rules! each_block {
    ($blocks:ident, |$k:ident| $body:expr) => {
        const { assert!(1 <= $blocks && $blocks <= MAX_BLOCKS) };
        each_block!($blocks, $k, $body, 0 1 2 3);
    };
    ($blocks:ident, $k:ident, $body:expr, $($index:literal)*) => {
        $(if const { $blocks > $index } {
            let $k = $index;
            $body;
        })*
    };
}

/// The mode with `N` blocks of lanes, whose products are formed by `P`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Duals<const N: usize, P>(PhantomData<P>);

/// The tangent of a dual number.
#[derive(Clone, Copy)]
pub(crate) struct DualTangent<T: Real, const N: usize, P: LaneArithmetic> {
    pub(crate) partials: [T::Block; N],
    /// For each lane, the union of the tags of the columns that have reached it.
    pub(crate) tags: [<u32 as Packed>::Block; N],
    pub(super) exponents: P::Exponents,
    /// The union of the [marks](crate::base::run::fresh_mark) of the runs whose inputs have reached it. Only debug
    /// builds check this, since it costs time.
    #[cfg(debug_assertions)]
    pub(crate) runs: u64,
}

impl<T: Real, const N: usize, P: LaneArithmetic> Tangent for DualTangent<T, N, P> {
    const ZERO: Self = Self {
        partials: bytemuck::zeroed(),
        tags: bytemuck::zeroed(),
        exponents: bytemuck::zeroed(),
        #[cfg(debug_assertions)]
        runs: 0,
    };
}

impl<T: Real, const N: usize, P: LaneArithmetic> DualTangent<T, N, P> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_lane(&mut self, lane: usize, partial: T, tag: u32) {
        bytemuck::must_cast_slice_mut(&mut self.partials)[lane] = partial;
        bytemuck::must_cast_slice_mut(&mut self.tags)[lane] = tag;
    }
}

/// The arithmetic of the lanes.
pub(crate) trait LaneArithmetic: Copy + Default + PartialOrd + Debug + 'static {
    /// Extra exponents that extend the lanes' range, or `()`.
    type Exponents: Copy + Default + Send + Sync + bytemuck::Zeroable;

    const COMPACT: bool;
    const KEEPS_RANGE: bool;

    fn scale<T: Real, const N: usize>(dual: &mut DualTangent<T, N, Self>, factor: T);
    fn add<T: Real, const N: usize>(sum: &mut DualTangent<T, N, Self>, term: &DualTangent<T, N, Self>);

    /// Moves the partials' magnitudes into the exponents, so that they fit either precision.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn normalize<T: Real, const N: usize>(_: &mut DualTangent<T, N, Self>) {}

    /// Moves the exponents into the partials.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn round<T: Real, const N: usize>(_: &mut DualTangent<T, N, Self>) {}

    fn vectorize<R>(body: impl FnOnce() -> R) -> R;
}

/// Plain products. They equal the [`StrongZero`](crate::active::StrongZero) ones unless a partial overflows, underflows
/// or is NaN.
///
/// On x86-64 this mode runs AVX2 instructions, so it is used only where [`Fast::is_available`].
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Fast;

impl Fast {
    pub(crate) fn is_available() -> bool {
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("avx2");
        #[cfg(not(target_arch = "x86_64"))]
        return true;
    }
}

impl LaneArithmetic for Fast {
    type Exponents = ();

    const COMPACT: bool = false;
    const KEEPS_RANGE: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Real, const N: usize>(sum: &mut DualTangent<T, N, Self>, term: &DualTangent<T, N, Self>) {
        add_lanes(sum, term);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale<T: Real, const N: usize>(dual: &mut DualTangent<T, N, Self>, factor: T) {
        each_block!(N, |k| T::scale(&mut dual.partials[k], factor));
    }

    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: this type is private to the crate, whose plans and sweeps ask `is_available` first.
        unsafe { with_avx2(body) }
    }

    #[cfg(not(all(target_arch = "x86_64", not(target_feature = "avx2"))))]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

/// Adds the partials, whatever their exponents are, and joins the tags.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn add_lanes<T: Real, const N: usize, P: LaneArithmetic>(
    sum: &mut DualTangent<T, N, P>,
    term: &DualTangent<T, N, P>,
) {
    each_block!(N, |k| T::join(&mut sum.partials[k], &term.partials[k]));
    each_block!(N, |k| u32::join(&mut sum.tags[k], &term.tags[k]));
    #[cfg(debug_assertions)]
    {
        sum.runs |= term.runs;
    }
}

impl<const N: usize, P: LaneArithmetic> Mode for Duals<N, P> {
    type Tangent<T: Real> = DualTangent<T, N, P>;

    const COMPACT: bool = P::COMPACT;
    const KEEPS_RANGE: bool = P::KEEPS_RANGE;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_constant<T: Real>(dual: &DualTangent<T, N, P>) -> bool {
        bytemuck::must_cast_slice::<_, u32>(&dual.tags).iter().fold(0, |any, tag| any | tag) == 0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale<T: Real>(mut dual: DualTangent<T, N, P>, factor: T) -> DualTangent<T, N, P> {
        P::scale(&mut dual, factor);
        dual
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Real>(mut a: DualTangent<T, N, P>, b: DualTangent<T, N, P>) -> DualTangent<T, N, P> {
        P::add(&mut a, &b);
        a
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale_in_place<T: Real>(dual: &mut DualTangent<T, N, P>, factor: T) {
        P::scale(dual, factor);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_in_place<T: Real>(sum: &mut DualTangent<T, N, P>, term: &DualTangent<T, N, P>) {
        P::add(sum, term);
    }

    #[inline]
    fn convert<T: Real, U: Real>(mut dual: DualTangent<T, N, P>) -> DualTangent<U, N, P> {
        P::normalize(&mut dual);
        let convert = |block| U::pack(T::unpack(block).map(|partial| U::of(partial.widened())));
        DualTangent {
            partials: dual.partials.map(convert),
            tags: dual.tags,
            exponents: dual.exponents,
            #[cfg(debug_assertions)]
            runs: dual.runs,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn jacobian_of<T: Real, const K: usize>(
        function: &impl Fn([Active<T, Self>; K]) -> [Active<T, Self>; K],
        point: [Active<T, Self>; K],
        results: [Active<T, Self>; K],
    ) -> [[Active<T, Self>; K]; K] {
        super::inner::jacobian_of(function, point, results)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        P::vectorize(body)
    }
}
