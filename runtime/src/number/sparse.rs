//! Sparse duals: a list of partial derivatives, which costs next to nothing while it is empty.
//!
//! The lists lie in a thread-local pool that is never freed during a run, so a number stays `Copy`.

use std::cell::RefCell;

use super::{Mode, Real};
use crate::{Error, limits};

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
    /// Whether a list did not fit, so that the run's results mean nothing.
    overflowed: bool,
}

thread_local! {
    static POOL: RefCell<Pool> = const { RefCell::new(Pool { partials: Vec::new(), overflowed: false }) };
}

impl Pool {
    /// A pool whose first lists, which [`Self::seed`] gives, each hold a 1 for one of `columns`.
    pub(crate) fn new(columns: &[u32], room: usize) -> Result<Self, Error> {
        let mut partials = limits::with_capacity((columns.len() + room).min(u32::MAX as usize))?;
        partials.extend(columns.iter().map(|&column| Partial { column, value: 1.0 }));
        Ok(Self { partials, overflowed: false })
    }

    pub(crate) fn memory(&self) -> usize {
        self.partials.capacity() * size_of::<Partial>()
    }

    pub(crate) fn seed(index: usize) -> List {
        List { start: index as u32, len: 1 }
    }

    /// Runs `twin` on this pool, emptied of all but its first `seeds` lists. `None` if it overflows.
    pub(crate) fn serve<R>(&mut self, seeds: usize, twin: impl FnOnce() -> R) -> Option<R> {
        struct Lent<'a>(&'a mut Pool);

        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                POOL.with_borrow_mut(|current| std::mem::swap(current, self.0));
            }
        }

        self.partials.truncate(seeds);
        POOL.with_borrow_mut(|current| std::mem::swap(current, self));
        let result = (Lent(self), twin()).1;
        (!self.overflowed).then_some(result)
    }

    #[inline]
    pub(crate) fn get(&self, list: List) -> &[Partial] {
        &self.partials[list.start as usize..][..list.len as usize]
    }

    /// The list of what `fill` pushes, which is at most `most` partials.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_list(most: u32, fill: impl FnOnce(&mut Vec<Partial>)) -> List {
        POOL.with_borrow_mut(|pool| {
            let start = pool.partials.len();
            if pool.partials.capacity().min(u32::MAX as usize) - start < most as usize {
                pool.overflowed = true;
                return List::default();
            }
            fill(&mut pool.partials);
            List { start: start as u32, len: (pool.partials.len() - start) as u32 }
        })
    }
}

impl List {
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    #[cold]
    #[inline(never)]
    fn map<T: Real, U: Real>(self, change: impl Fn(T) -> U) -> Self {
        Pool::push_list(self.len, |partials| {
            for index in self.range() {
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
        Pool::push_list(self.len + other.len, |partials| {
            let (mut left, mut right) = (self.range(), other.range());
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
        list.map(|partial: T| U::of(partial.widened()))
    }
}
