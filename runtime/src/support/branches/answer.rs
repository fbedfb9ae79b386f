//! Lets a test stay one test through a call: of a user's helper that returns `bool`, or of a range's `contains`.

use std::marker::PhantomData;
use std::ops::{Deref, Range, RangeInclusive};

use crate::active::{Active, Mode};
use crate::ops::{Real, Term};
use crate::trace::{Origin, current};

/// A guard held by a twin that returns `bool`. When dropped, it records whether the result is exactly the pending test.
pub struct Answer<M: Mode>(Origin, PhantomData<M>);

impl<M: Mode> Answer<M> {
    /// `name` is the twin's name if its result is exactly the pending test, and else `None`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(name: Option<&'static str>) -> Self {
        Self(name.map_or(Origin::Unknown, Origin::Twin), PhantomData)
    }
}

impl<M: Mode> Drop for Answer<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if M::EXPLORES && M::TAPES {
            current(|recording| recording.set_pending_origin(self.0));
        }
    }
}

/// `Within(&r).contains(&x)` is one test if `r` is a range of numbers, and else whatever `r` makes of it.
pub struct Within<'a, R: ?Sized>(pub &'a R);

impl<R: ?Sized> Deref for Within<'_, R> {
    type Target = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref(&self) -> &R {
        self.0
    }
}

macro_rules! ranges {
    ($($range:ty: |$own:ident| $start:expr, $before:ident $end:expr;)*) => {$(
        impl<T: Real, M: Mode> Within<'_, $range> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn contains(&self, x: &Active<T, M>) -> bool {
                let $own = self.0;
                if M::TAPES { (Term($start).at_most(Term(*x)) * Term(*x).$before(Term($end))).decided() } else { $own.contains(x) }
            }
        }
    )*};
}

ranges! {
    Range<Active<T, M>>: |range| range.start, less range.end;
    RangeInclusive<Active<T, M>>: |range| *range.start(), at_most *range.end();
}
