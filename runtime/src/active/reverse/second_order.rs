//! Records the step and the second partials of one operation.
//!
//! The second partial of `ln` underflows at `e^400`, although the curvature that it adds is of ordinary size. So an
//! operation on extreme numbers measures them in units near their own size, each in a slot of its own.

use super::kinks::one_sided;
use super::partials::{LocalPartials, PAIRS};
use super::strict;
use super::tangent::{SlotTangent, is_ordinary, second_partial, step};
use crate::ops::{BOOST, BinaryOp, Op, Term};

/// Magnitudes between this and its reciprocal keep the unit 1. Products of a few of them are in range.
const MODERATE: f64 = 1e40;
/// In its natural unit, a power's first and second partials are within this factor of each other.
const BALANCED: f64 = 1e20;

#[inline(never)]
pub(super) fn product(a: SlotTangent, at_a: f64, b: SlotTangent, at_b: f64) -> SlotTangent {
    if is_extreme(at_a * at_b) {
        return rescaled_product(a, at_a, b, at_b);
    }
    let result = step(a.scaled(at_b), b.scaled(at_a));
    second_partial(result, [a, b], 1.0);
    result
}

#[cold]
fn rescaled_product(a: SlotTangent, at_a: f64, b: SlotTangent, at_b: f64) -> SlotTangent {
    // The reciprocal of a subnormal unit would overflow.
    let unit = unit_for((a.scale * at_b).abs().max((b.scale * at_a).abs())).max(f64::MIN_POSITIVE * BOOST);
    write(
        [a, b],
        LocalPartials { first: [Some(at_b), Some(at_a)], second: [None, Some(1.0), None] }.over(unit),
    )
    .scaled(unit)
}

/// The derivative of [`Op::WithSlope`], whose slope has the value `at_slope`.
pub(super) fn with_slope(
    own: SlotTangent,
    argument: SlotTangent,
    at_slope: f64,
    slope: SlotTangent,
) -> SlotTangent {
    if !(argument.varies() && slope.varies()) {
        return own.plus(argument.scaled(at_slope));
    }
    let result = step(if own.varies() { own } else { SlotTangent::to(0) }, argument.scaled(at_slope));
    second_partial(result, [argument, SlotTangent::to(slope.slot()).with_scale(slope.scale)], 0.5);
    result
}

/// Records `op` on arguments with these `values` and the tangents `links`, given its result `y`. Returns that result's
/// tangent.
pub(super) fn chain_rule(op: Op, values: [f64; 3], links: [SlotTangent; 2], y: f64) -> SlotTangent {
    let mut partials = LocalPartials::of(op, values, links.map(|link| link.varies().then_some(1.0)), y);
    if let Some(link) = one_sided(op, values, links, partials.first) {
        return link;
    }
    if op == Op::Binary(BinaryOp::hypot) && y == 0.0 && strict::is_on() {
        // The tip of the cone has an infinite curvature, which the conventions leave out.
        partials.second = PAIRS.map(|pair| pair.iter().all(|&k| links[k].varies()).then_some(f64::INFINITY));
    }
    if [values[0], values[1], y].into_iter().any(is_extreme) {
        return rescaled(op, values, links, y, partials);
    }
    write(links, partials)
}

#[inline(always)]
fn write(links: [SlotTangent; 2], partials: LocalPartials) -> SlotTangent {
    let [left, right] =
        [0, 1].map(|k| partials.first[k].map_or(SlotTangent::to(0), |partial| links[k].scaled(partial)));
    let mut result = None;
    for ([first, second], partial) in PAIRS.into_iter().zip(partials.second) {
        if let Some(partial) = partial {
            let coefficient = if first == second { partial * 0.5 } else { partial };
            second_partial(
                *result.get_or_insert_with(|| step(left, right)),
                [links[first], links[second]],
                coefficient,
            );
        }
    }
    result.unwrap_or_else(|| left.plus(right))
}

#[cold]
fn rescaled(
    op: Op,
    values: [f64; 3],
    mut links: [SlotTangent; 2],
    y: f64,
    mut partials: LocalPartials,
) -> SlotTangent {
    if op == Op::DIV && values[1].is_subnormal() {
        let [a, b] = links.map(|link| link.scaled(BOOST));
        return chain_rule(op, values.map(|value| value * BOOST), [a, b], y);
    }
    let units = [0, 1].map(|k| links[k].varies().then(|| unit_for(values[k])));
    let scaled = LocalPartials::of(op, values, units, y);
    // Powers and logarithms have their argument's size as its natural unit. `exp` and `sin` have 1.
    let [first, second] = scaled.sizes();
    let is_natural = second.is_normal() && (BALANCED.recip()..BALANCED).contains(&(second / first));
    if is_natural || (partials.sizes()[0].is_infinite() && first.is_finite()) {
        partials = scaled;
        for (link, unit) in links.iter_mut().zip(units) {
            if let Some(unit) = unit.filter(|&unit| unit != 1.0) {
                let (inverse, factor) = Term::from(1.0).over(Term(unit)).multipliers();
                *link = link.scaled(inverse.unwrap_or(1.0)).scaled(factor).in_own_slot();
            }
        }
    }
    let [first, second] = partials.sizes();
    let unit = unit_for(first.max(second));
    write(links, partials.over(unit)).scaled(unit)
}

#[inline(always)]
fn is_extreme(number: f64) -> bool {
    !(MODERATE.recip()..MODERATE).contains(&number.abs()) && is_ordinary(number)
}

/// The unit to measure `number` in. It is a power of two, so that dividing by it is exact.
fn unit_for(number: f64) -> f64 {
    if is_extreme(number) { libm::scalbn(1.0, libm::ilogb(number)) } else { 1.0 }
}
