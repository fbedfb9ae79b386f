//! Tells when two references surely lead to the same constant, so that a plan needs one copy of it.
//!
//! An address alone does not: a loop may build one value after another in the same place. But what a twin has been
//! given by shared reference stays as it is while that twin runs. So twins list those arguments as *lenders*.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::outliner::with_outliner;
use crate::active::Mode;

/// The addresses of `value`.
pub(super) fn extent<T: ?Sized>(value: &T) -> Range<usize> {
    let start = std::ptr::from_ref(value).addr();
    start..start + size_of_val(value)
}

#[derive(Default)]
pub(super) struct Loans {
    /// Memory that cannot change, with a number that lasts as long as that holds. The outermost come first.
    extents: Vec<(Range<usize>, u64)>,
    numbers: u64,
    frames: usize,
    /// The helpers whose `Err` or `None` the function hands on with `?`.
    pub(super) propagated: &'static [&'static str],
}

impl Loans {
    /// Adds a value, and what it owns on the heap. That lasts as long as the value does.
    fn add(&mut self, parts @ [own, _]: &[Range<usize>; 2]) {
        self.numbers += 1;
        let number = self.covering(own).unwrap_or(self.numbers);
        self.extents.extend(parts.iter().filter(|part| !part.is_empty()).map(|part| (part.clone(), number)));
    }

    /// The number of the outermost loan that covers `place`.
    pub(super) fn covering(&self, place: &Range<usize>) -> Option<u64> {
        let covers =
            |(extent, _): &&(Range<usize>, u64)| extent.start <= place.start && place.end <= extent.end;
        self.extents.iter().find(covers).map(|&(_, number)| number)
    }
}

/// Held by a twin that may call helpers.
pub struct Lenders<M: Mode>(usize, PhantomData<M>);

impl<M: Mode> Lenders<M> {
    /// An entry point names the helpers whose every call it follows with `?`.
    pub fn enter(propagated: &'static [&'static str]) -> Self {
        let extents = with_outliner(|outliner| {
            let loans = &mut outliner.loans;
            loans.propagated = if loans.frames == 0 { propagated } else { loans.propagated };
            loans.frames += 1;
            loans.extents.len()
        });
        Self(extents.unwrap_or(0), PhantomData)
    }

    pub fn add(&self, values: &[[Range<usize>; 2]]) {
        with_outliner(|outliner| values.iter().for_each(|value| outliner.loans.add(value)));
    }
}

impl<M: Mode> Drop for Lenders<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if M::OUTLINES {
            with_outliner(|outliner| {
                outliner.loans.extents.truncate(self.0);
                outliner.loans.frames = outliner.loans.frames.saturating_sub(1);
            });
        }
    }
}

/// `Lender(&v).extents()` is the memory of `v` and of its contents, unless it may hold a `Cell`.
pub struct Lender<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Lender<'_, T> {
    /// For a value that is known to hold only numbers.
    pub fn numbers(self) -> [Range<usize>; 2] {
        [extent(self.0), 0..0]
    }
}

pub trait Container {
    fn contents(&self) -> Range<usize>;
}

macro_rules! containers {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> Container for $type {
            fn contents(&self) -> Range<usize> {
                extent(&**self)
            }
        }
    )*};
}

containers! { [T] Vec<T>; [T: ?Sized] Box<T>; [T: ?Sized] Arc<T>; [T: ?Sized] &T; }

impl<T: Container + Sync> Lender<'_, T> {
    pub fn extents(self) -> [Range<usize>; 2] {
        [extent(self.0), self.0.contents()]
    }
}

pub mod fallbacks {
    use super::{Lender, Range};

    pub trait NoContainer {
        fn extents(self) -> [Range<usize>; 2];
    }

    impl<T: Sync + ?Sized> NoContainer for Lender<'_, T> {
        fn extents(self) -> [Range<usize>; 2] {
            self.numbers()
        }
    }

    pub trait MayChange: Sized {
        fn extents(self) -> [Range<usize>; 2] {
            [0..0, 0..0]
        }
    }

    impl<T: ?Sized> MayChange for &Lender<'_, T> {}
}
