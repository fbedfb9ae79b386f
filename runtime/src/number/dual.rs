//! Dual numbers: one lane of partial derivatives, and one tag, for each color of a pass.

use std::fmt::Debug;
use std::marker::PhantomData;

use super::real::Packed;
use super::{Mode, Real};

/// Lanes come in blocks of this many.
pub(crate) const BLOCK: usize = 4;
/// The widest duals have this many blocks.
pub(crate) const MAX_BLOCKS: usize = 4;

/// The mode with `N` blocks of lanes, whose products are formed by `P`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Duals<const N: usize, P>(PhantomData<P>);

/// The tangent of a dual number.
#[derive(Clone, Copy)]
pub(crate) struct Dual<T: Real, const N: usize> {
    pub(crate) partials: [T::Block; N],
    /// For each lane, the union of the tags of the columns that have reached it.
    pub(crate) tags: [<u32 as Packed>::Block; N],
    /// The union of the [marks](crate::run::fresh_mark) of the runs whose inputs have reached it.
    /// That would slow a release build down.
    #[cfg(debug_assertions)]
    pub(crate) runs: u64,
}

impl<T: Real, const N: usize> Dual<T, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_lane(&mut self, lane: usize, partial: T, tag: u32) {
        bytemuck::must_cast_slice_mut(&mut self.partials)[lane] = partial;
        bytemuck::must_cast_slice_mut(&mut self.tags)[lane] = tag;
    }
}

/// How a slope multiplies the lanes.
pub(crate) trait Products: Copy + Default + PartialOrd + Debug + 'static {
    const COMPACT: bool;
    fn scale<T: Real, const N: usize>(dual: Dual<T, N>, slope: T) -> Dual<T, N>;
    fn vectorize<R>(body: impl FnOnce() -> R) -> R;
}

/// Plain products. They equal the [`Careful`] ones unless a NaN comes out.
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

impl Products for Fast {
    const COMPACT: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale<T: Real, const N: usize>(mut dual: Dual<T, N>, slope: T) -> Dual<T, N> {
        each_block::<N>(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |k| {
                let [a, b, c, d] = T::unpack(dual.partials[k]);
                dual.partials[k] = T::pack([a * slope, b * slope, c * slope, d * slope]);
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

/// Products in which a zero factor wins, even against infinity or NaN. A zero slope passes no tags.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Careful;

impl Products for Careful {
    const COMPACT: bool = true;

    #[inline]
    fn scale<T: Real, const N: usize>(dual: Dual<T, N>, slope: T) -> Dual<T, N> {
        #[cold]
        fn by_special<T: Real, const N: usize>(mut dual: Dual<T, N>, slope: T) -> Dual<T, N> {
            if slope.is_zero() {
                return Duals::<N, Careful>::zero();
            }
            let partials: &mut [T] = bytemuck::must_cast_slice_mut(&mut dual.partials);
            partials.iter_mut().filter(|partial| !partial.is_zero()).for_each(|partial| *partial *= slope);
            dual
        }
        if slope.is_finite() && !slope.is_zero() { Fast::scale(dual, slope) } else { by_special(dual, slope) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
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

impl<const N: usize, P: Products> Mode for Duals<N, P> {
    type Tangent<T: Real> = Dual<T, N>;

    const COMPACT: bool = P::COMPACT;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zero<T: Real>() -> Dual<T, N> {
        Dual {
            partials: [T::pack([T::zero(); BLOCK]); N],
            tags: [u32::pack([0; BLOCK]); N],
            #[cfg(debug_assertions)]
            runs: 0,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_constant<T: Real>(dual: &Dual<T, N>) -> bool {
        bytemuck::must_cast_slice::<_, u32>(&dual.tags).iter().fold(0, |any, tag| any | tag) == 0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale<T: Real>(dual: Dual<T, N>, slope: T) -> Dual<T, N> {
        P::scale(dual, slope)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Real>(mut sum: Dual<T, N>, other: Dual<T, N>) -> Dual<T, N> {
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

    #[inline]
    fn convert<T: Real, U: Real>(dual: Dual<T, N>) -> Dual<U, N> {
        let convert = |block| U::pack(T::unpack(block).map(|partial| U::of(partial.widened())));
        Dual {
            partials: dual.partials.map(convert),
            tags: dual.tags,
            #[cfg(debug_assertions)]
            runs: dual.runs,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        P::vectorize(body)
    }
}
