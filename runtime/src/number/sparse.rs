//! Sparse duals: a list of partial derivatives, which costs next to nothing while it is empty.
//!
//! The lists lie in a thread-local pool that is never freed during a run, so a number stays `Copy`.
//! Each run numbers the pool's places from an origin of its own, so a list from another run lies outside the pool.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Mode, Real};
use crate::run::{OnExit, check_thread};
use crate::{Error, memory};

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct Partial {
    pub(crate) column: u32,
    /// Single precision is stored widened, which loses nothing.
    pub(crate) value: f64,
}

/// A run of the pool, sorted by column.
#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    start: u32,
    len: u32,
}

/// Room for a fixed number of partials.
#[derive(Default)]
pub(crate) struct Pool {
    partials: Vec<Partial>,
    /// How many of the first partials are the lists of inputs.
    seeds: usize,
    /// The `start` of the first list. It wraps around.
    origin: u32,
    /// Whether a list did not fit, so that the run's results mean nothing.
    overflowed: bool,
}

thread_local! {
    /// It is empty between runs.
    static POOL: RefCell<Pool> =
        const { RefCell::new(Pool { partials: Vec::new(), seeds: 0, origin: 0, overflowed: false }) };
}

impl Pool {
    /// A pool whose first lists, which [`Self::restart`] gives, each hold a 1 for one of `columns`.
    pub(crate) fn new(columns: &[u32], room: usize) -> Result<Self, Error> {
        let mut partials = memory::with_capacity((columns.len() + room).min(u32::MAX as usize))?;
        partials.extend(columns.iter().map(|&column| Partial { column, value: 1.0 }));
        Ok(Self { partials, seeds: columns.len(), origin: 0, overflowed: false })
    }

    pub(crate) fn memory(&self) -> usize {
        self.partials.capacity() * size_of::<Partial>()
    }

    /// Empties the pool for a new run, and gives each of its columns with the list for that input.
    pub(crate) fn restart(&mut self) -> impl Iterator<Item = (usize, List)> {
        static NEXT_ORIGIN: AtomicU32 = AtomicU32::new(0);
        self.partials.truncate(self.seeds);
        self.origin = NEXT_ORIGIN.fetch_add(self.room() as u32, Ordering::Relaxed);
        self.partials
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
    pub(crate) fn get(&self, list: List) -> Option<&[Partial]> {
        if list.len == 0 { Some(&[]) } else { self.partials.get(self.range(list)) }
    }

    #[inline]
    fn room(&self) -> usize {
        self.partials.capacity().min(u32::MAX as usize)
    }

    #[inline]
    fn list(&self, range: Range<usize>) -> List {
        List { start: self.origin.wrapping_add(range.start as u32), len: (range.end - range.start) as u32 }
    }

    #[inline]
    fn range(&self, list: List) -> Range<usize> {
        let start = list.start.wrapping_sub(self.origin) as usize;
        start..start.saturating_add(list.len as usize)
    }

    /// The list of what `fill` pushes, given the places of `sources`. None of these is empty,
    /// and it pushes no more than they hold.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_list<const N: usize>(
        sources: [List; N],
        fill: impl FnOnce(&mut Vec<Partial>, [Range<usize>; N]),
    ) -> List {
        POOL.with_borrow_mut(|pool| {
            let (start, ranges) = (pool.partials.len(), sources.map(|list| pool.range(list)));
            if ranges.iter().any(|range| range.end > start) {
                check_thread(start > 0);
                return List::FOREIGN;
            }
            if pool.room() - start < sources.iter().map(|list| list.len as usize).sum() {
                pool.overflowed = true;
                return List::default();
            }
            fill(&mut pool.partials, ranges);
            pool.list(start..pool.partials.len())
        })
    }
}

impl List {
    /// What comes of another run's list. It lies in no pool, so it fails whichever run it reaches an output of.
    const FOREIGN: Self = Self { start: 0, len: u32::MAX };

    #[cold]
    #[inline(never)]
    fn map<T: Real, U: Real>(self, change: impl Fn(T) -> U) -> Self {
        Pool::push_list([self], |partials, [range]| {
            for index in range {
                let Partial { column, value } = partials[index];
                partials.push(Partial { column, value: change(T::of(value)).widened() });
            }
        })
    }

    #[cold]
    #[inline(never)]
    fn sum<T: Real>(self, other: Self) -> Self {
        if self.len == 0 || other.len == 0 {
            return if self.len == 0 { other } else { self };
        }
        Pool::push_list([self, other], |partials, [mut left, mut right]| {
            while !left.is_empty() && !right.is_empty() {
                let (a, b) = (partials[left.start], partials[right.start]);
                let both = Partial { value: (T::of(a.value) + T::of(b.value)).widened(), ..a };
                partials.push(if a.column == b.column {
                    both
                } else if a.column < b.column {
                    a
                } else {
                    b
                });
                left.start += usize::from(a.column <= b.column);
                right.start += usize::from(b.column <= a.column);
            }
            left.chain(right).for_each(|index| partials.push(partials[index]));
        })
    }
}

/// The mode of sparse duals. Its products are plain, so it agrees with the fast duals to the bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Sparse;

impl Mode for Sparse {
    type Tangent<T: Real> = List;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zero<T: Real>() -> List {
        List::default()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_constant<T: Real>(list: &List) -> bool {
        list.len == 0
    }

    #[inline]
    fn scale<T: Real>(list: List, slope: T) -> List {
        if list.len == 0 || slope.is_one() { list } else { list.map(move |partial: T| partial * slope) }
    }

    #[inline]
    fn add<T: Real>(a: List, b: List) -> List {
        if a.len | b.len == 0 { a } else { a.sum::<T>(b) }
    }

    #[inline]
    fn convert<T: Real, U: Real>(list: List) -> List {
        if list.len == 0 { list } else { list.map(|partial: T| U::of(partial.widened())) }
    }
}
