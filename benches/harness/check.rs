//! Compares a method's value and Jacobian with the hand-derived ones, number by number.

use sparse_jacobian::sprs::CsMat;

use super::Outcome;
use super::method::{Evaluator, Method};
use super::problem::Problem;

/// Relative to the largest entry of a row, or for a value to the size of its terms.
const TOLERANCE: f64 = 1e-11;

/// Checks the problem's point and a nearby one, which exposes results that are left over from the set-up.
pub fn against_by_hand(problem: &Problem, evaluator: &mut dyn Evaluator) -> Outcome {
    let mut by_hand = Method::ByHand.set_up(problem)?;
    for x in [&problem.x, &nearby(&problem.x)] {
        by_hand.evaluate(x)?;
        evaluator.evaluate(x)?;
        let expected = by_hand.jacobian()?.ok_or("there is no hand-derived Jacobian")?;
        if let Some(found) = evaluator.jacobian()? {
            entries(&found, &expected)?;
        }
        values(evaluator.value(), by_hand.value(), &expected, x)?;
    }
    Ok(())
}

pub fn nearby(x: &[f64]) -> Vec<f64> {
    x.iter().zip(0..).map(|(x, k)| x + 1e-3 * f64::from(k).cos()).collect()
}

/// Compares two lists that are called `what`, relative to their largest number.
pub fn same_numbers(what: &str, found: &[f64], expected: &[f64]) -> Outcome {
    let largest = expected.iter().fold(0.0, |largest, number| number.abs().max(largest));
    match found.len() == expected.len()
        && found.iter().zip(expected).all(|(&a, &b)| agree(a, b, 10.0 * largest))
    {
        true => Ok(()),
        false => Err(format!("the {what} differs between two methods").into()),
    }
}

fn entries(found: &CsMat<f64>, expected: &CsMat<f64>) -> Outcome {
    if found.shape() != expected.shape() {
        return Err(format!("the shape is {:?}, and by hand {:?}", found.shape(), expected.shape()).into());
    }
    for (row, (found, expected)) in found.outer_iterator().zip(expected.outer_iterator()).enumerate() {
        if found.indices() != expected.indices() {
            let (found, expected) = (found.indices(), expected.indices());
            return Err(format!("row {row} has the columns {found:?}, and by hand {expected:?}").into());
        }
        let largest = expected.data().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        for ((column, &found), &expected) in found.iter().zip(expected.data()) {
            if !agree(found, expected, largest) {
                return Err(format!("entry ({row}, {column}) is {found:e}, and by hand {expected:e}").into());
            }
        }
    }
    Ok(())
}

fn values(found: &[f64], expected: &[f64], jacobian: &CsMat<f64>, x: &[f64]) -> Outcome {
    for (row, entries) in jacobian.outer_iterator().enumerate() {
        // A residual can be far smaller than the terms that it is the sum of, and has their rounding errors.
        let terms: f64 = entries.iter().map(|(column, entry)| (entry * x[column]).abs()).sum();
        let (found, expected) = (found[row], expected[row]);
        if !agree(found, expected, terms + expected.abs()) {
            return Err(format!("value {row} is {found:e}, and by hand {expected:e}").into());
        }
    }
    Ok(())
}

/// False if either number is not finite.
fn agree(found: f64, expected: f64, scale: f64) -> bool {
    scale.is_finite() && (found - expected).abs() <= TOLERANCE * scale
}
