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

    fn scale<T: Real, const N: usize>(dual: DualTangent<T, N, Self>, factor: T) -> DualTangent<T, N, Self>;
    fn add<T: Real, const N: usize>(
        a: DualTangent<T, N, Self>,
        b: DualTangent<T, N, Self>,
    ) -> DualTangent<T, N, Self>;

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
    fn add<T: Real, const N: usize>(
        a: DualTangent<T, N, Self>,
        b: DualTangent<T, N, Self>,
    ) -> DualTangent<T, N, Self> {
        lanewise_sum(a, b)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale<T: Real, const N: usize>(
        mut dual: DualTangent<T, N, Self>,
        factor: T,
    ) -> DualTangent<T, N, Self> {
        each_block::<N>(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |k| {
                let [a, b, c, d] = T::unpack(dual.partials[k]);
                dual.partials[k] = T::pack([a * factor, b * factor, c * factor, d * factor]);
            },
        );
        dual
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
pub(super) fn lanewise_sum<T: Real, const N: usize, P: LaneArithmetic>(
    mut sum: DualTangent<T, N, P>,
    other: DualTangent<T, N, P>,
) -> DualTangent<T, N, P> {
    each_block::<N>(
        #[cfg_attr(not(debug_assertions), inline(always))]
        |k| {
            let (a, b) = (T::unpack(sum.partials[k]), T::unpack(other.partials[k]));
            sum.partials[k] = T::pack([a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]);
            let (a, b) = (u32::unpack(sum.tags[k]), u32::unpack(other.tags[k]));
            sum.tags[k] = u32::pack([a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]]);
        },
    );
    #[cfg(debug_assertions)]
    {
        sum.runs |= other.runs;
    }
    sum
}

/// A loop that is unrolled from the start, which is quicker to compile than one the optimizer unrolls.
#[cfg_attr(not(debug_assertions), inline(always))]
fn each_block<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(1 <= N && N <= MAX_BLOCKS) };
    body(0);
    if N > 1 {
        body(1);
    }
    if N > 2 {
        body(2);
    }
    if N > 3 {
        body(3);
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
    fn scale<T: Real>(dual: DualTangent<T, N, P>, factor: T) -> DualTangent<T, N, P> {
        P::scale(dual, factor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Real>(a: DualTangent<T, N, P>, b: DualTangent<T, N, P>) -> DualTangent<T, N, P> {
        P::add(a, b)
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
