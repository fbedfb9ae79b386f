//! Copies values between their plain and their twin types.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::{Debug, Display, LowerExp};
use std::hash::Hash;
use std::ops::{Range, RangeInclusive};

use num_complex::Complex;

use crate::active::{Active, ActiveComplex, Callee, Mode};
use crate::ops::Real;
use crate::support::dispatch::types::{discrete_types, tuple_types};

/// A value made of floats, active numbers, or any mix of both.
pub trait Lift<M: Mode>: Sized {
    /// The type with active numbers throughout.
    type Lifted;
    /// The type with floats throughout.
    type Plain;

    fn lift(&self) -> Self::Lifted;

    /// Reports `callee` if this loses a derivative.
    fn lower(&self, callee: Callee) -> Self::Plain;

    /// Lifts into a place whose memory can be used again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift_into(&self, place: &mut Self::Lifted) {
        *place = self.lift();
    }

    /// The same slice, if it needs no copy to be lifted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn as_lifted(_: &[Self]) -> Option<&[Self::Lifted]> {
        None
    }

    /// The same slice, if it needs no copy to be lowered.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn as_plain(_: &[Self]) -> Option<&[Self::Plain]> {
        None
    }
}

/// Copies a twin value, which need not be `Clone`.
pub trait Duplicate<M> {
    fn duplicate(&self) -> Self;
}

impl<M: Mode, T: Lift<M, Lifted = T>> Duplicate<M> for T {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn duplicate(&self) -> Self {
        self.lift()
    }
}

/// An element of a slice that a twin reads in place, be it constant or differentiated.
pub trait Operand<T: Real, M: Mode>:
    Lift<M, Lifted = Active<T, M>, Plain = T> + Copy + PartialOrd + Debug + Display + LowerExp + 'static
{
    /// The same kind of element in another mode.
    type In<N: Mode>: Operand<T, N>;
}

impl<T: Real, M: Mode> Operand<T, M> for T {
    type In<N: Mode> = T;
}

impl<T: Real, M: Mode> Operand<T, M> for Active<T, M> {
    type In<N: Mode> = Active<T, N>;
}

macro_rules! lifts {
    ($([$($generics:tt)*] $type:ty => $lifted:ty, $plain:ty:
        |$this:ident, $callee:pat_param| $lift:expr, $lower:expr $(, { $($more:tt)* })?;)*) => {$(
        impl<$($generics)* M: Mode> Lift<M> for $type {
            type Lifted = $lifted;
            type Plain = $plain;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lift(&self) -> $lifted {
                let $this = self;
                $lift
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lower(&self, $callee: Callee) -> $plain {
                let $this = self;
                $lower
            }

            $($($more)*)?
        }
    )*};
}

macro_rules! in_place {
    ($method:ident) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method(slice: &[Self]) -> Option<&[Self]> {
            Some(slice)
        }
    };
}

lifts! {
    [T: Real,] T => Active<T, M>, T: |x, _| Active::constant(*x), *x, { in_place!(as_plain); };
    [T: Real,] Active<T, M> => Self, T: |x, callee| *x, x.lowered(callee), { in_place!(as_lifted); };
    [T: Real,] Complex<T> => ActiveComplex<T, M>, Self:
        |z, _| ActiveComplex::constant(*z), *z, { in_place!(as_plain); };
    [T: Real,] ActiveComplex<T, M> => Self, Complex<T>:
        |z, callee| *z, Complex::new(z.re.lowered(callee), z.im.lowered(callee)), { in_place!(as_lifted); };
    [] String => Self, Self: |text, _| text.clone(), text.clone();
    [] &str => Self, Self: |text, _| *text, *text;
    [T: Lift<M>, const N: usize,] [T; N] => [T::Lifted; N], [T::Plain; N]: |array, callee|
        std::array::from_fn(|k| array[k].lift()), std::array::from_fn(|k| array[k].lower(callee)), {
        fn lift_into(&self, place: &mut Self::Lifted) {
            self.iter().zip(place).for_each(|(item, place)| item.lift_into(place));
        }
    };
    [T: Lift<M>,] Vec<T> => Vec<T::Lifted>, Vec<T::Plain>: |items, callee|
        items.iter().map(T::lift).collect(), items.iter().map(|item| item.lower(callee)).collect(), {
        fn lift_into(&self, place: &mut Self::Lifted) {
            lift_slice_into(self, place);
        }
    };
    [T: Lift<M>,] VecDeque<T> => VecDeque<T::Lifted>, VecDeque<T::Plain>: |items, callee|
        items.iter().map(T::lift).collect(), items.iter().map(|item| item.lower(callee)).collect();
    [T: Lift<M>,] Option<T> => Option<T::Lifted>, Option<T::Plain>: |option, callee|
        option.as_ref().map(T::lift), option.as_ref().map(|item| item.lower(callee));
    [T: Lift<M>, E: Clone,] Result<T, E> => Result<T::Lifted, E>, Result<T::Plain, E>: |result, callee|
        result.as_ref().map(T::lift).map_err(E::clone),
        result.as_ref().map(|item| item.lower(callee)).map_err(E::clone);
    [T: Lift<M>,] Range<T> => Range<T::Lifted>, Range<T::Plain>: |range, callee|
        range.start.lift()..range.end.lift(), range.start.lower(callee)..range.end.lower(callee);
    [T: Real,] RangeInclusive<T> => RangeInclusive<Active<T, M>>, Self: |range, _|
        Active::constant(*range.start())..=Active::constant(*range.end()), range.clone();
    [K: Clone + Eq + Hash, T: Lift<M>,] HashMap<K, T> => HashMap<K, T::Lifted>, HashMap<K, T::Plain>: |map, callee|
        map.iter().map(|(key, item)| (key.clone(), item.lift())).collect(),
        map.iter().map(|(key, item)| (key.clone(), item.lower(callee))).collect();
    [K: Clone + Ord, T: Lift<M>,] BTreeMap<K, T> => BTreeMap<K, T::Lifted>, BTreeMap<K, T::Plain>: |map, callee|
        map.iter().map(|(key, item)| (key.clone(), item.lift())).collect(),
        map.iter().map(|(key, item)| (key.clone(), item.lower(callee))).collect();
}

pub(crate) fn lift_slice_into<T: Lift<M>, M: Mode>(items: &[T], place: &mut Vec<T::Lifted>) {
    place.truncate(items.len());
    let (old, new) = items.split_at(place.len());
    old.iter().zip(place.iter_mut()).for_each(|(item, place)| item.lift_into(place));
    place.extend(new.iter().map(T::lift));
}

macro_rules! discrete {
    ($($type:ty)*) => {
        lifts! { $([] $type => Self, Self: |n, _| *n, *n, { in_place!(as_lifted); in_place!(as_plain); };)* }
    };
}

macro_rules! tuple {
    ($($item:ident $index:tt),*) => {
        lifts! {
            [$($item: Lift<M>,)*] ($($item,)*) => ($($item::Lifted,)*), ($($item::Plain,)*): |_tuple, _callee|
                ($(_tuple.$index.lift(),)*), ($(_tuple.$index.lower(_callee),)*);
        }
    };
}

discrete_types!(discrete);
tuple_types!(tuple);
