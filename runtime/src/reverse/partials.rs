//! Second partial derivatives of the operations, from differentiating the table's slopes once more.

use crate::number::table::{Binary, Unary, times};
use crate::number::{Op, Real, Scalar};

/// The pairs of arguments that a second partial can be taken by. No operation is curved in a third.
pub(super) const PAIRS: [[usize; 2]; 3] = [[0, 0], [0, 1], [1, 1]];

/// A number with its partials by an operation's first two arguments. One that is `None` is flat.
#[derive(Clone, Copy)]
pub(super) struct Jet<T> {
    pub(super) value: T,
    pub(super) partials: [Option<T>; 2],
}

impl<T: Real> Jet<T> {
    /// The slopes of `op` as jets, where its value is `y`. Only the arguments that vary count.
    #[inline(always)]
    pub(super) fn slopes(op: Op, values: [T; 3], varies: [bool; 2], y: T) -> [Option<Self>; 3] {
        let [one, other] = varies.map(|varies| varies.then(T::one));
        let [a, b, c] = values.map(Self::constant);
        let arguments = [Self { partials: [one, None], ..a }, Self { partials: [None, other], ..b }, c];
        op.slopes(arguments, Self::chained(y, arguments, op.slopes(values, y)))
    }

    #[inline(always)]
    fn constant(value: T) -> Self {
        Self { value, partials: [None; 2] }
    }

    #[inline(always)]
    fn chained(value: T, [a, b, c]: [Self; 3], slopes: [Option<T>; 3]) -> Self {
        #[inline(always)]
        fn plus<T: Real>(sum: Option<T>, slope: Option<T>, partial: Option<T>) -> Option<T> {
            let (Some(slope), Some(partial)) = (slope, partial) else { return sum };
            let term = times::value(slope, partial);
            Some(sum.map_or(term, |sum| sum + term))
        }
        let mut partials = [None; 2];
        for (by, sum) in partials.iter_mut().enumerate() {
            *sum = plus(plus(None, slopes[0], a.partials[by]), slopes[1], b.partials[by]);
            *sum = plus(*sum, slopes[2], c.partials[by]);
        }
        Self { value, partials }
    }
}

impl<T: Real> Scalar for Jet<T> {
    #[inline(always)]
    fn literal(value: f64) -> Self {
        Self::constant(T::of(value))
    }

    fn apply(op: Op, arguments: [Self; 3]) -> Self {
        let values = arguments.map(|argument| argument.value);
        let value = op.value(values);
        Self::chained(value, arguments, op.slopes(values, value))
    }

    #[inline]
    fn apply_unary<R: Unary>(self) -> Self {
        let value = R::value(self.value);
        Self::chained(value, [self; 3], [R::slope(self.value, value), None, None])
    }

    #[inline]
    fn apply_binary<R: Binary>(self, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        let value = R::value(a, b);
        Self::chained(value, [self, other, other], [R::left(a, b, value), R::right(a, b, value), None])
    }

    #[inline]
    fn select(self, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        if self.value.is_zero() { no() } else { yes() }
    }
}

/// A bit for each of an operation's first two arguments whose derivative reaches a number.
#[derive(Clone, Copy)]
struct Reached(u8);

impl Scalar for Reached {
    fn literal(_: f64) -> Self {
        Self(0)
    }

    fn apply(op: Op, arguments: [Self; 3]) -> Self {
        Self(
            arguments
                .iter()
                .zip(op.carries())
                .fold(0, |all, (own, carries)| all | if carries { own.0 } else { 0 }),
        )
    }
}

/// The pairs of arguments by which `op` has a second partial, at some point or other.
pub(super) fn second_partials_of(op: Op) -> impl Iterator<Item = [usize; 2]> {
    let arguments = [Reached(1), Reached(2), Reached(0)];
    let slopes = op.slopes(arguments, Reached::apply(op, arguments));
    PAIRS.into_iter().filter(move |&[first, second]| slopes[first].is_some_and(|by| by.0 >> second & 1 == 1))
}
