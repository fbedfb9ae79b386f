//! Second partial derivatives of the operations, from differentiating the table's partials once more.

use crate::ops::table::{Binary, Unary};
use crate::ops::{Op, Partial, Scalar, Term};

/// The pairs of arguments that a second partial can be taken by. No operation is nonlinear in its third argument.
pub(super) const PAIRS: [[usize; 2]; 3] = [[0, 0], [0, 1], [1, 1]];

/// An operation's first and second partials at a point. `None` is a structural zero, which holds nearby too.
#[derive(Clone, Copy)]
pub(super) struct LocalPartials {
    pub(super) first: [Option<f64>; 2],
    /// The second partial for each of the [`PAIRS`].
    pub(super) second: [Option<f64>; 3],
}

impl LocalPartials {
    /// The partials of `op`, given its result `y`, with each argument measured in its unit. An argument with no unit is
    /// constant.
    #[inline(always)]
    pub(super) fn of(op: Op, values: [f64; 3], units: [Option<f64>; 2], y: f64) -> Self {
        let [a, b, c] = values.map(Jet::literal);
        let arguments = [Jet { partials: [units[0], None], ..a }, Jet { partials: [None, units[1]], ..b }, c];
        let locals = op.partials(arguments, Jet::chained(y, arguments, op.partials(values, y)));
        let jets = [0, 1].map(|k| {
            let (Partial { factor, divisor }, unit) = (locals[k]?, Term(Jet::literal(units[k]?)));
            Some(match divisor {
                None if unit.0.value == 1.0 => factor,
                None => Term(factor).strong_mul(unit).0,
                Some(divisor) => Term(factor).strong_mul(unit / Term(divisor)).0,
            })
        });
        let second = PAIRS.map(|[first, second]| jets[first]?.partials[second]);
        Self { first: jets.map(|jet| Some(jet?.value)), second }
    }

    /// The largest magnitude among the first partials, and among the second.
    pub(super) fn sizes(&self) -> [f64; 2] {
        [&self.first[..], &self.second[..]].map(|partials| {
            partials.iter().flatten().fold(0.0, |largest, partial| partial.abs().max(largest))
        })
    }

    /// These partials with the result measured in `unit`.
    pub(super) fn over(self, unit: f64) -> Self {
        let divide = |partial: Option<f64>| Some(partial? / unit);
        Self { first: self.first.map(divide), second: self.second.map(divide) }
    }
}

/// A dual number with partials by an operation's first two arguments. `None` is a structural zero.
#[derive(Clone, Copy)]
struct Jet {
    value: f64,
    partials: [Option<f64>; 2],
}

impl Jet {
    #[inline(always)]
    fn chained(value: f64, [a, b, c]: [Self; 3], locals: [Option<Partial<f64>>; 3]) -> Self {
        #[inline(always)]
        fn plus(sum: Option<f64>, local: Option<Partial<f64>>, partial: Option<f64>) -> Option<f64> {
            let (Some(local), Some(partial)) = (local, partial) else { return sum };
            let term = local.chain(partial);
            Some(sum.map_or(term, |sum| sum + term))
        }
        let mut partials = [None; 2];
        for (by, sum) in partials.iter_mut().enumerate() {
            *sum = plus(plus(None, locals[0], a.partials[by]), locals[1], b.partials[by]);
            *sum = plus(*sum, locals[2], c.partials[by]);
        }
        Self { value, partials }
    }
}

impl Scalar for Jet {
    #[inline(always)]
    fn literal(value: f64) -> Self {
        Self { value, partials: [None; 2] }
    }

    fn apply(op: Op, arguments: [Self; 3]) -> Self {
        let values = arguments.map(|argument| argument.value);
        let value = op.value(values);
        Self::chained(value, arguments, op.partials(values, value))
    }

    #[inline]
    fn apply_unary<R: Unary>(self) -> Self {
        let value = R::value(self.value);
        Self::chained(value, [self; 3], [R::partial(self.value, value), None, None])
    }

    #[inline]
    fn apply_binary<R: Binary>(self, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        let value = R::value(a, b);
        Self::chained(value, [self, other, other], [R::left(a, b, value), R::right(a, b, value), None])
    }

    #[inline]
    fn select(self, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        if self.value == 0.0 { no() } else { yes() }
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
                .zip(op.has_partials())
                .fold(0, |all, (own, has_partials)| all | if has_partials { own.0 } else { 0 }),
        )
    }
}

/// The pairs of arguments by which `op` has a second partial that is not structurally zero.
pub(crate) fn second_partials_of(op: Op) -> impl Iterator<Item = [usize; 2]> {
    let arguments = [Reached(1), Reached(2), Reached(0)];
    let locals = op.partials(arguments, Reached::apply(op, arguments));
    let reached = locals.map(|local| local.map_or(0, |by| by.factor.0 | by.divisor.map_or(0, |by| by.0)));
    PAIRS.into_iter().filter(move |&[first, second]| reached[first] >> second & 1 == 1)
}
