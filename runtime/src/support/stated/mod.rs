//! The twin of a function whose slopes are stated.
//!
//! Modes of first order need only the plain function and the plain slopes. The others take each from its
//! [formula](Formula), if it has one. A slope's formula may call the function again, so the order of differentiation
//! drops by one at each level, until plain numbers suffice.

mod formula;

use std::cell::Cell;

pub use formula::{Formula, Viewed, fallbacks};

use crate::active::{Active, Callee, Mode};
use crate::base::run::{OnExit, Stamped};
use crate::ops::Real;
use crate::support::Scope;

/// The order of differentiation that is assumed where the mode does not know it.
const ASSUMED_ORDER: usize = 2;

thread_local! {
    /// While a formula runs: the stamp of its run, and the order to which its result is differentiated.
    static FORMULA_ORDER: Cell<Option<(Stamped, usize)>> = const { Cell::new(None) };
}

/// Runs `twin` as a formula whose result is differentiated to this `order`, whatever its mode could do.
pub(crate) fn to_order<R>(order: usize, twin: impl FnOnce() -> R) -> R {
    let outer = FORMULA_ORDER.replace(Some((Stamped::own(0), order)));
    let _restore = OnExit(|| FORMULA_ORDER.set(outer));
    twin()
}

/// One call of a function with stated slopes. It holds the arguments that have slopes.
pub struct Stated<T: Real, M: Mode, const N: usize> {
    arguments: [Active<T, M>; N],
    callee: Callee,
}

impl<T: Real, M: Mode, const N: usize> Stated<T, M, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn new(arguments: [Active<T, M>; N]) -> Self {
        Self { arguments, callee: Callee::with_stated_slopes() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn plain_arguments(&self) -> [T; N] {
        self.arguments.map(Active::peek)
    }

    /// The order to which the result is differentiated.
    fn order() -> usize {
        let in_formula = FORMULA_ORDER.get().filter(|&(run, _)| run == Stamped::own(0));
        in_formula.map_or_else(|| M::order().unwrap_or(ASSUMED_ORDER), |(_, order)| order)
    }

    /// Runs a formula whose result is differentiated to this `order`.
    fn run(
        &self,
        order: usize,
        formula: impl FnOnce(Formula<T, M, N>) -> Option<Active<T, M>>,
    ) -> Option<Active<T, M>> {
        to_order(order, || {
            formula(Formula::new(if order == 0 {
                self.arguments.map(Active::frozen)
            } else {
                self.arguments
            }))
        })
    }

    /// The slope for argument `k`, unless the [plain one](Self::plain_slope) is to be used.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slope(
        &self,
        k: usize,
        formula: impl FnOnce(Formula<T, M, N>) -> Option<Active<T, M>>,
    ) -> Option<Active<T, M>> {
        if !M::TAPES {
            return None;
        }
        match Self::order() {
            0 => Some(Active::default()),
            _ if M::is_fixed::<T>(&M::read(self.arguments[k]).tangent) => Some(Active::default()),
            1 if !M::EXPLORES => None,
            order => self.run(order - 1, formula).map(|slope| self.without_unknown_orders(slope, order)),
        }
    }

    /// The innermost formula has no derivative. If the mode's order is unknown, one may be asked for anyway, so it is
    /// made NaN.
    fn without_unknown_orders(&self, slope: Active<T, M>, order: usize) -> Active<T, M> {
        let spoil = |slope: Active<T, M>, argument| slope.with_slope(argument, Active::constant(T::nan()));
        if order == 1 && M::order().is_none() { self.arguments.into_iter().fold(slope, spoil) } else { slope }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn plain_slope(&self, k: usize, slope: T) -> Active<T, M> {
        if M::TAPES && Self::order() > 1 {
            self.arguments[k].lowered(self.callee.without_second_derivative());
        }
        self.plain_value(slope)
    }

    /// The value, unless the [plain one](Self::plain_value) is to be used. A tape of the formula is valid at any point.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(
        &self,
        formula: impl FnOnce(Formula<T, M, N>) -> Option<Active<T, M>>,
    ) -> Option<Active<T, M>> {
        // The mode that only checks a tape's values must round as the tape does.
        if M::TAPES && (M::EXPLORES || M::order() == Some(0)) { self.run(0, formula) } else { None }
    }

    /// A number that plain code has computed from the arguments.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn plain_value(&self, value: T) -> Active<T, M> {
        self.arguments.iter().for_each(|argument| argument.passed_to_opaque(self.callee));
        Active::constant(value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn result(&self, value: Active<T, M>, slopes: [Active<T, M>; N]) -> Active<T, M> {
        if !M::TAPES {
            return Active::with_slopes(
                value.value,
                std::array::from_fn::<_, N, _>(|k| (self.arguments[k], slopes[k].value)),
            );
        }
        let mut result = value;
        for (argument, slope) in self.arguments.into_iter().zip(slopes) {
            result = result.with_slope(argument, slope);
        }
        result
    }

    /// A placeholder for the result in an untaken arm where the function must not run. It is nonlinear in every
    /// argument, so that patterns cover the real result.
    #[track_caller]
    pub fn unevaluated(&self) -> Active<T, M> {
        if M::TAPES {
            Scope::<M>::OUTSIDE.note_unmerged();
        }
        let slope = self.arguments.into_iter().fold(Active::default(), |sum, argument| sum + argument);
        self.result(Active::constant(T::nan()), [slope; N])
    }
}
