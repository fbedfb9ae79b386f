//! Lets an arm that is not taken read and change the vectors and matrices of other crates.

use super::effect::Guarded;
use crate::active::Mode;
use crate::support::{Entries, Leaves, Peel, Place, Scope};

/// `Update::<ADDS, _, _>(&v, &right).allows(scope)` tells whether a compound assignment to `v` can run.
pub struct Update<'a, const ADDS: bool, V: ?Sized, R>(pub &'a V, pub &'a R);

/// A compound assignment that changes its target only by those of active numbers, which merge arms.
pub trait Merges<const ADDS: bool, R> {}

impl<const ADDS: bool, V: Guarded + ?Sized, R> Merges<ADDS, R> for V {}

impl<const ADDS: bool, V: Merges<ADDS, R> + ?Sized, R> Update<'_, ADDS, V, R> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn allows<M>(self, _: Scope<M>) -> bool {
        true
    }
}

impl<V: Entries> Peel<'_, V> {
    /// Whether the receiver is a matrix, so that a method named like one of a matrix's readers really only reads.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_matrix(self) -> bool {
        true
    }
}

impl<T> Peel<'_, num_complex::Complex<T>> {
    /// Whether the receiver is a plain complex number, for the same purpose.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_complex(self) -> bool {
        true
    }
}

/// A matrix whose entries can be written one by one, in a fixed order.
pub trait Rewritable {
    type Entry: Leaves + Copy;
    fn entries(&self) -> impl Iterator<Item = &Self::Entry>;
    fn entries_mut(&mut self) -> impl Iterator<Item = &mut Self::Entry>;
}

impl<V: Rewritable> Rewritable for &mut V {
    type Entry = V::Entry;

    fn entries(&self) -> impl Iterator<Item = &V::Entry> {
        V::entries(self)
    }

    fn entries_mut(&mut self) -> impl Iterator<Item = &mut V::Entry> {
        V::entries_mut(self)
    }
}

/// `Change(&v).saved(scope)` comes before a method that rewrites `v`, and `merge` after it.
pub struct Change<'a, V: ?Sized>(pub &'a V);

impl<V: Rewritable> Change<'_, V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn saved<M: Mode>(self, scope: Scope<M>) -> Saved<M, V::Entry> {
        Saved((M::EXPLORES && !scope.is_current()).then(|| self.0.entries().copied().collect()), scope)
    }
}

/// A matrix's earlier entries, if an arm is running.
pub struct Saved<M, X>(Option<Vec<X>>, Scope<M>);

impl<M: Mode, X: Leaves + Copy> Saved<M, X> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn can_merge(&self) -> bool {
        true
    }

    /// Makes what has been written an assignment by the running arm alone.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn merge(self, matrix: &mut impl Rewritable<Entry = X>) {
        let Some(earlier) = self.0 else { return };
        for (entry, old) in matrix.entries_mut().zip(earlier) {
            let new = std::mem::replace(entry, old);
            Place(entry).set(self.1, new);
        }
    }
}

/// Stands for [`Saved`] where the receiver is no matrix.
pub struct Unsaved;

impl Unsaved {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn can_merge(&self) -> bool {
        false
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn merge<V: ?Sized>(self, _: &mut V) {}
}

pub mod fallbacks {
    use super::{Change, Mode, Peel, Scope, Unsaved, Update};

    pub trait Unmerged: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn allows<M: Mode>(self, scope: Scope<M>) -> bool {
            scope.may_change()
        }
    }

    impl<const ADDS: bool, V: ?Sized, R> Unmerged for Update<'_, ADDS, V, R> {}

    pub trait UnknownReaders: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn is_matrix(self) -> bool {
            false
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn is_complex(self) -> bool {
            false
        }
    }

    impl<V: ?Sized> UnknownReaders for Peel<'_, V> {}

    pub trait NotRewritable: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn saved<M>(self, _: Scope<M>) -> Unsaved {
            Unsaved
        }
    }

    impl<V: ?Sized> NotRewritable for Change<'_, V> {}

    /// Borrows a receiver as a method does, be it a variable, a `&mut` or a temporary view.
    pub trait Borrowed {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn __sj_receiver(&mut self) -> &mut Self {
            self
        }
    }

    impl<V: ?Sized> Borrowed for V {}
}
