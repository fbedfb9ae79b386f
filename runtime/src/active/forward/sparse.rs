//! Sparse duals: a list of partial derivatives, which costs next to nothing while it is empty.
//!
//! The lists lie in a thread-local pool that is never freed during a run, so a number stays `Copy`.
//! Each run numbers the pool's places from an origin of its own, so a list from another run lies outside the pool.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::active::{Active, Mode, Tangent};
use crate::base::run::{OnExit, check_thread};
use crate::base::{Error, memory};
use crate::ops::Real;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct SparsePartial {
    pub(crate) column: u32,
    /// Single precision is stored widened, which loses nothing.
    pub(crate) value: f64,
}

// SAFETY: zeros are valid for both fields.
unsafe impl bytemuck::Zeroable for SparsePartial {}

/// The tangent of a sparse dual: a range of the pool, sorted by column.
#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    start: u32,
    len: u32,
}

impl Tangent for List {
    const ZERO: Self = Self { start: 0, len: 0 };
}

/// An arena for the lists of one run, with a fixed capacity.
#[derive(Default)]
pub(crate) struct Pool {
    partials: Vec<SparsePartial>,
    /// How many of them are written.
    len: usize,
    /// How many of the first partials are the lists of inputs.
    seeds: usize,
    /// The `start` of the pool's first place in this run. Positions count from it, and wrap around.
    origin: u32,
    /// Whether a list did not fit, so that the run's results are invalid.
    overflowed: bool,
}

thread_local! {
    /// The pool of the run in progress. It is empty between runs.
    static POOL: RefCell<Pool> =
        const { RefCell::new(Pool { partials: Vec::new(), len: 0, seeds: 0, origin: 0, overflowed: false }) };
}

impl Pool {
    /// A pool whose first lists, which [`Self::restart`] gives, each hold a 1 for one of `columns`.
    pub(crate) fn new(columns: &[u32], room: usize) -> Result<Self, Error> {
        let size = columns.len().saturating_add(room).min(u32::MAX as usize);
        // Pages of zeros cost nothing until they are touched.
        let mut partials =
            bytemuck::try_zeroed_vec(size).map_err(|()| memory::out_of_memory::<SparsePartial>(size))?;
        partials
            .iter_mut()
            .zip(columns)
            .for_each(|(seed, &column)| *seed = SparsePartial { column, value: 1.0 });
        Ok(Self { partials, seeds: columns.len(), ..Self::default() })
    }

    pub(crate) fn memory(&self) -> usize {
        self.partials.capacity() * size_of::<SparsePartial>()
    }

    /// Empties the pool for a new run, and gives each of its columns with the list for that input.
    pub(crate) fn restart(&mut self) -> impl Iterator<Item = (usize, List)> {
        static NEXT_ORIGIN: AtomicU32 = AtomicU32::new(0);
        self.len = self.seeds;
        self.origin = NEXT_ORIGIN.fetch_add(self.partials.len() as u32, Ordering::Relaxed);
        self.partials[..self.seeds]
            .iter()
            .enumerate()
            .map(|(index, seed)| (seed.column as usize, self.list(index..index + 1)))
    }

    /// Runs `twin` on this pool. `None` if it overflows.
    pub(crate) fn serve<R>(&mut self, twin: impl FnOnce() -> R) -> Option<R> {
        let mut swap = || POOL.with_borrow_mut(|current| std::mem::swap(current, self));
        swap();
        let result = (OnExit(swap), twin()).1;
        (!self.overflowed).then_some(result)
    }

    /// `None` if the list, or one that it was computed from, belongs to another run.
    #[inline]
    pub(crate) fn get(&self, list: List) -> Option<&[SparsePartial]> {
        if list.len == 0 { Some(&[]) } else { Some(&self.partials[self.range(list)?]) }
    }

    #[inline]
    fn list(&self, range: Range<usize>) -> List {
        List { start: self.origin.wrapping_add(range.start as u32), len: (range.end - range.start) as u32 }
    }

    /// The range of `list` in the pool, or `None` if it belongs to another run.
    #[inline]
    fn range(&self, list: List) -> Option<Range<usize>> {
        let start = u64::from(list.start.wrapping_sub(self.origin));
        let end = start + u64::from(list.len);
        (end <= self.len as u64).then_some(start as usize..end as usize)
    }

    /// Appends a new list. `fill` gets the partials of both `sources` and space for all of them, and returns the length
    /// that it has written.
    ///
    /// Only the second source may be missing, and neither is empty.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_list(
        sources: (List, Option<List>),
        fill: impl FnOnce(&[SparsePartial], &[SparsePartial], &mut [SparsePartial]) -> usize,
    ) -> List {
        POOL.with_borrow_mut(|pool| {
            let (start, second) = (pool.len, sources.1.map_or(Some(0..0), |list| pool.range(list)));
            let (Some(first), Some(second)) = (pool.range(sources.0), second) else {
                check_thread(start > 0);
                return List::FOREIGN;
            };
            let (written, free) = pool.partials.split_at_mut(start);
            let (first, second) = (&written[first], &written[second]);
            let Some(room) = free.get_mut(..first.len() + second.len()) else {
                pool.overflowed = true;
                return List::default();
            };
            pool.len += fill(first, second, room);
            pool.list(start..pool.len)
        })
    }
}

impl List {
    /// The result of an operation on another run's list. It lies in no pool, so a run fails if it reaches an output.
    const FOREIGN: Self = Self { start: 0, len: u32::MAX };

    /// A list with a 1 for a fresh column, which no input and no other such list has, and that column.
    fn of_new_column() -> (Self, u32) {
        POOL.with_borrow_mut(|pool| {
            let (start, column) = (pool.len, !(pool.len as u32 & i32::MAX as u32));
            let Some(place) = pool.partials.get_mut(start) else {
                pool.overflowed = true;
                return (Self::default(), column);
            };
            (*place, pool.len) = (SparsePartial { column, value: 1.0 }, start + 1);
            (pool.list(start..start + 1), column)
        })
    }

    fn partial_by(self, column: u32) -> f64 {
        let is_it = |partial: &&SparsePartial| partial.column == column;
        POOL.with_borrow(|pool| Some(pool.get(self)?.iter().rfind(is_it)?.value)).unwrap_or(0.0)
    }

    #[cold]
    #[inline(never)]
    fn map<T: Real, U: Real>(self, change: impl Fn(T) -> U) -> Self {
        Pool::push_list((self, None), |partials, _, room| {
            for (place, &SparsePartial { column, value }) in room.iter_mut().zip(partials) {
                *place = SparsePartial { column, value: change(T::of(value)).widened() };
            }
            partials.len()
        })
    }

    #[cold]
    #[inline(never)]
    fn sum<T: Real>(self, other: Self) -> Self {
        if self.len == 0 || other.len == 0 {
            return if self.len == 0 { other } else { self };
        }
        Pool::push_list((self, Some(other)), |left, right, room| {
            let (mut i, mut j, mut len) = (0, 0, 0);
            while let (Some(&a), Some(&b)) = (left.get(i), right.get(j)) {
                let both = SparsePartial { value: (T::of(a.value) + T::of(b.value)).widened(), ..a };
                room[len] = if a.column == b.column {
                    both
                } else if a.column < b.column {
                    a
                } else {
                    b
                };
                i += usize::from(a.column <= b.column);
                j += usize::from(b.column <= a.column);
                len += 1;
            }
            for &partial in if i < left.len() { &left[i..] } else { &right[j..] } {
                room[len] = partial;
                len += 1;
            }
            len
        })
    }
}

/// The mode of sparse duals. Its products are plain, so it agrees with the fast duals to the bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct SparseDuals;

impl Mode for SparseDuals {
    type Tangent<T: Real> = List;

    /// Out of line, the twin gets a codegen unit of its own, and is compiled beside those of the other modes.
    #[inline(never)]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_constant<T: Real>(list: &List) -> bool {
        list.len == 0
    }

    #[inline]
    fn scale<T: Real>(list: List, factor: T) -> List {
        if list.len == 0 || factor.is_one() { list } else { list.map(move |partial: T| partial * factor) }
    }

    #[inline]
    fn add<T: Real>(a: List, b: List) -> List {
        if a.len | b.len == 0 { a } else { a.sum::<T>(b) }
    }

    #[inline]
    fn convert<T: Real, U: Real>(list: List) -> List {
        if list.len == 0 { list } else { list.map(|partial: T| U::of(partial.widened())) }
    }

    #[cold]
    fn jacobian_of<T: Real, const N: usize>(
        function: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        point: [Active<T, Self>; N],
        _: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N] {
        let seeds = [(); N].map(|()| List::of_new_column());
        let results = function(std::array::from_fn(|k| Active { tangent: seeds[k].0, ..point[k] }));
        results
            .map(|result| seeds.map(|(_, column)| Active::constant(T::of(result.tangent.partial_by(column)))))
    }
}
