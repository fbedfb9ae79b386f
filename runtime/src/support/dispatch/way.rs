//! Reaches the twin of a trait's function that no view can serve: one with no `self`, or with `&mut self`.
//!
//! The trait has a method whose result, the *way*, is a marker type that leads to that twin. The method is never
//! called, since only its type matters.

use crate::support::Associated;

/// The way that `find` would return for `receiver`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn way<T: ?Sized, Way: Default>(_receiver: &T, _find: impl FnOnce(&T) -> Way) -> Way {
    Way::default()
}

impl<Owner: ?Sized, F, Arguments> Associated<Owner, F, Arguments> {
    /// The way that `find` would return for an `Owner`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn way<Way: Default>(&self, _find: impl FnOnce(&Owner) -> Way) -> Way {
        Way::default()
    }
}

/// Leaves a call unchanged, because it belongs to no marked trait.
#[derive(Default)]
pub struct NoWay;

impl NoWay {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn to_function<F>(self, function: F) -> F {
        function
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn to_method<T: ?Sized>(self, receiver: &mut T) -> &mut T {
        receiver
    }
}
