//! Lets a fork's arms move variables.

use std::marker::PhantomData;

/// Tells whether a variable that an arm may move can be used in another round.
///
/// If it cannot, `pass` never returns. The compiler then sees no way back to the start of the loop,
/// and accepts the move.
pub struct Gate<T>(PhantomData<fn() -> T>);

impl<T> Gate<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: ?Sized> Gate<&mut T> {
    /// For a use that borrows anew.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reborrowed(self) -> Gate<()> {
        Gate(PhantomData)
    }
}

impl<T: Copy> Gate<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn copied(self) -> Gate<()> {
        Gate(PhantomData)
    }

    /// For a field, which can be moved only out of a variable that can.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn or<U>(self, _field: Gate<U>) -> Self {
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn moved(self) -> Open {
        Open
    }
}

#[derive(Clone, Copy)]
pub struct Open;

#[derive(Clone, Copy)]
pub struct Shut;

impl Open {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_open(self) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pass(self) {}
}

impl Shut {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_open(self) -> bool {
        false
    }

    pub fn pass(self) -> ! {
        unreachable!("a fork with a shut gate has one round")
    }
}

pub mod fallbacks {
    use super::{Gate, Shut};

    pub trait MovesForGood: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn copied(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn or<U>(self, field: Gate<U>) -> Gate<U> {
            field
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn reborrowed(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn moved(self) -> Shut {
            Shut
        }
    }

    impl<T> MovesForGood for Gate<T> {}
}
