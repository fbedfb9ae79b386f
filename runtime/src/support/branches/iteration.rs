//! Iterations with no loop in the source, whose ends a [strict](crate::Options::strict) plan checks too.

use std::marker::PhantomData;

use crate::active::Mode;

/// `Search(answer).watched::<M>(ends_on)` is the answer of the closure of a method such as `find`.
///
/// A method of the user's may have the same name, and a closure whose answer is no boolean.
pub struct Search<Answer>(pub Answer);

impl Search<bool> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn watched<M: Mode>(self, ends_on: bool) -> bool {
        if self.0 == ends_on {
            M::leave_loop(None);
        }
        self.0
    }
}

pub mod fallbacks {
    pub trait OtherAnswer<Answer> {
        fn watched<M>(self, _: bool) -> Answer;
    }

    impl<Answer> OtherAnswer<Answer> for super::Search<Answer> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn watched<M>(self, _: bool) -> Answer {
            self.0
        }
    }
}

/// A guard held by a twin that calls itself. Its return counts as the end of a loop.
#[derive(Default)]
pub struct Recursive<M: Mode>(PhantomData<M>);

impl<M: Mode> Drop for Recursive<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        M::leave_loop(None);
    }
}
