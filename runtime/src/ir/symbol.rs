//! A scalar whose operations append to a body, so that the table's formulas become kernel code.

use std::cell::RefCell;

use super::{Body, Value};
use crate::ops::{Kink, Op, Scalar, one_sided_sign};

#[derive(Clone, Copy)]
enum BodyScalar<'a> {
    Literal(f64),
    In(&'a RefCell<&'a mut Body>, Value),
}

impl BodyScalar<'_> {
    fn placed(self, body: &mut Body) -> Value {
        match self {
            Self::Literal(value) => body.constant(value),
            Self::In(_, value) => value,
        }
    }
}

impl Scalar for BodyScalar<'_> {
    fn literal(value: f64) -> Self {
        Self::Literal(value)
    }

    fn apply(op: Op, arguments: [Self; 3]) -> Self {
        let mut literals = [0.0; 3];
        for (literal, argument) in literals.iter_mut().zip(&arguments[..op.arity()]) {
            match *argument {
                Self::Literal(value) => *literal = value,
                Self::In(shared, _) => {
                    let mut body = shared.borrow_mut();
                    let arguments = arguments.map(|argument| argument.placed(&mut body));
                    return Self::In(shared, body.apply(op, &arguments));
                }
            }
        }
        Self::Literal(op.value(literals))
    }

    /// A body serves both precisions, so the narrower range counts.
    fn is_tiny(self) -> bool {
        let constant = match self {
            Self::Literal(value) => Some(value),
            Self::In(shared, value) => shared.borrow().as_constant(value),
        };
        constant.is_some_and(|value| value != 0.0 && value.abs() < f32::MIN_POSITIVE.into())
    }
}

impl Body {
    /// The instructions of [`one_sided_sign`].
    pub(crate) fn one_sided_sign(&mut self, x: Value, probe: Value) -> Value {
        let shared = RefCell::new(self);
        let signed = one_sided_sign(BodyScalar::In(&shared, x), BodyScalar::In(&shared, probe));
        signed.placed(&mut shared.borrow_mut())
    }

    /// `result`, the value of `kink` at `arguments`, as the linear function of the side that `probes` lead to.
    pub(crate) fn on_one_side(
        &mut self,
        kink: Kink,
        arguments: [Value; 2],
        probes: [Value; 2],
        result: Value,
    ) -> Value {
        let shared = RefCell::new(self);
        let symbol = |value| BodyScalar::In(&shared, value);
        let sided = kink.side(arguments.map(symbol), probes.map(symbol)).value(symbol(result));
        sided.placed(&mut shared.borrow_mut())
    }

    /// The partials of the instruction that applies `op` to `arguments` and gives `result`.
    ///
    /// Each is its two [multipliers](crate::ops::Partial::multipliers), with 1 for a missing divisor.
    pub fn partials(&mut self, op: Op, arguments: [Value; 3], result: Value) -> [Option<[Value; 2]>; 3] {
        let shared = RefCell::new(self);
        let symbol = |value| BodyScalar::In(&shared, value);
        op.partials(arguments.map(symbol), symbol(result)).map(|partial| {
            let (inverse, factor) = partial?.multipliers();
            Some(
                [inverse.unwrap_or(BodyScalar::Literal(1.0)), factor]
                    .map(|each| each.placed(&mut shared.borrow_mut())),
            )
        })
    }
}
