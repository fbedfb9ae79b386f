//! Keeps an arm that is not taken from changing anything that outlives it.

use std::marker::PhantomData;

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;
use crate::support::{Leaves, Walk};
use crate::trace;
use crate::trace::{Recording, current};

/// The arm in which a variable was declared.
#[derive(Clone, Copy)]
pub struct Scope<M> {
    depth: usize,
    mode: PhantomData<M>,
}

impl<M: Mode> Scope<M> {
    /// For what lives outside all arms, or may.
    pub const OUTSIDE: Self = Self { depth: 0, mode: PhantomData };

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn here() -> Self {
        Self {
            depth: if M::EXPLORES { current(|recording| recording.path.len()) } else { 0 },
            ..Self::OUTSIDE
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn is_current(self) -> bool {
        Self::here().depth <= self.depth
    }

    /// Whether the running arm may change a variable of this scope in a way that cannot be merged.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn may_change(self) -> bool {
        !M::EXPLORES || may_change(self.depth)
    }

    /// Records a change to a variable of this scope that cannot be merged.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn note_unmerged(self) {
        self.may_change();
    }

    /// For an effect that cannot be merged. Abandons the running arm unless it is really taken.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn require_taken() {
        if !M::is_taken() {
            trace::abandon();
        }
        if M::TAPES {
            Self::OUTSIDE.note_unmerged();
        }
    }

    /// Charges an iteration of a loop to the budget of the running untaken arm.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn spend(cost: usize) {
        if M::EXPLORES {
            trace::spend(cost);
        }
    }
}

fn may_change(depth: usize) -> bool {
    current(|recording| {
        let mut taken = true;
        for index in depth..recording.path.len() {
            recording.fix_decision(index);
            taken &= !recording.path[index].is_speculative();
        }
        taken
    })
}

/// A type whose operators and methods are twins, and so guard their own effects.
pub trait Guarded {}

impl<T: Real, M: Mode> Guarded for Active<T, M> {}
impl<T: Real, M: Mode> Guarded for ActiveComplex<T, M> {}
impl<T: Guarded + ?Sized> Guarded for &T {}
impl<T: Guarded + ?Sized> Guarded for &mut T {}

/// `Target(&v).allows(scope)` tells whether an operator or method that may change `v` can run.
pub struct Target<'a, T: ?Sized>(pub &'a T);

impl<T: Guarded + ?Sized> Target<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn allows<M>(self, _: Scope<M>) -> bool {
        true
    }
}

/// `Looped(&v).allows(scope)` tells whether `v` can be handed to a loop or a call, which may use up an iterator.
pub struct Looped<'a, T: ?Sized>(pub &'a T);

impl<T: Iterator + ?Sized> Looped<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn allows<M: Mode>(self, scope: Scope<M>) -> bool {
        scope.may_change()
    }
}

/// `Place(&mut p).set(scope, v)` is `p = v` for the running arm alone.
pub struct Place<'a, T>(pub &'a mut T);

impl<T: Leaves> Place<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set<M: Mode>(self, scope: Scope<M>, mut value: T) {
        if M::EXPLORES && !scope.is_current() {
            let (mut old, new) = (Walk::of(self.0), Walk::of(&mut value));
            let mergeable = old.has_shape_of(&new);
            let replaces = old.matches(&new) || scope.may_change();
            if mergeable {
                old.combine(&new, Recording::overwrite);
                old.write_to(if replaces { &mut value } else { self.0 });
            }
            if !replaces {
                return;
            }
        }
        *self.0 = value;
    }

    /// `mem::swap` for the running arm alone.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn swap<M: Mode>(self, scope: Scope<M>, other: &mut T) {
        if M::EXPLORES && !scope.is_current() {
            let (mut a, mut b) = (Walk::of(self.0), Walk::of(other));
            if a.matches(&b) {
                a.combine(&b, Recording::overwrite);
                b.combine(&Walk::of(self.0), Recording::overwrite);
                a.write_to(self.0);
                return b.write_to(other);
            }
        }
        swap(scope, self.0, other);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn swap<M: Mode, T>(scope: Scope<M>, a: &mut T, b: &mut T) {
    if scope.may_change() {
        std::mem::swap(a, b);
    }
}

/// What the arms have so far assigned to a variable that was declared without a value.
pub struct Deferred<M> {
    earlier: Option<Walk>,
    scope: Scope<M>,
}

impl<M: Mode> Default for Deferred<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn default() -> Self {
        Self { earlier: None, scope: Scope::here() }
    }
}

impl<M: Mode> Deferred<M> {
    /// Turns the running arm's value into the variable's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn assign(&mut self, value: Option<&mut impl Leaves>) {
        if !M::EXPLORES {
            return;
        }
        let Some(value) = value else { return self.scope.note_unmerged() };
        let new = Walk::of(value).read();
        if self.earlier.as_ref().is_some_and(|old| !old.matches(&new)) {
            self.scope.note_unmerged();
        }
        let earlier = self.earlier.take().filter(|old| old.has_shape_of(&new));
        let mut all = earlier.unwrap_or_else(|| Walk::of(value).read());
        all.combine(&new, Recording::overwrite);
        all.write_to(value);
        self.earlier = Some(all);
    }
}

/// What `?` returns early on.
pub trait Fallible {
    fn has_failed(&self) -> bool;
}

impl<T> Fallible for Option<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_failed(&self) -> bool {
        self.is_none()
    }
}

impl<T, E> Fallible for Result<T, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_failed(&self) -> bool {
        self.is_err()
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn failing(outcome: &impl Fallible) -> bool {
    outcome.has_failed()
}

pub mod fallbacks {
    use super::{Looped, Mode, Place, Scope, Target};

    pub trait NoIterator: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn allows<M>(self, _: Scope<M>) -> bool {
            true
        }
    }

    impl<T: ?Sized> NoIterator for Looped<'_, T> {}

    pub trait Unguarded: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn allows<M: Mode>(self, scope: Scope<M>) -> bool {
            scope.may_change()
        }
    }

    impl<T: ?Sized> Unguarded for Target<'_, T> {}

    pub trait OpaquePlace<T> {
        fn set<M: Mode>(self, scope: Scope<M>, value: T);
        fn swap<M: Mode>(self, scope: Scope<M>, other: &mut T);
    }

    impl<T> OpaquePlace<T> for Place<'_, T> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn set<M: Mode>(self, scope: Scope<M>, value: T) {
            if scope.may_change() {
                *self.0 = value;
            }
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn swap<M: Mode>(self, scope: Scope<M>, other: &mut T) {
            super::swap(scope, self.0, other);
        }
    }
}
