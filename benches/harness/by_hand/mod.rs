//! Jacobians derived by hand, as scalar code that fills a CSR matrix.
//!
//! Each evaluation writes all of `y` and every entry, constant ones too, without allocating.

mod bratu;
mod brusselator;
mod bundle;
mod euler;
mod pattern;
mod power_flow;

pub use pattern::Pattern;

use super::problem::{Constant, Problem};

/// Takes `x`, and fills `y` and the Jacobian's entries.
pub type Evaluate<'a> = Box<dyn FnMut(&[f64], &mut [f64], &mut [f64]) + 'a>;

/// Does all the work that does not depend on the values in `x`.
pub fn set_up(problem: &Problem) -> (Pattern, Evaluate<'_>) {
    match &problem.constant {
        Constant::Brusselator { n } => {
            (brusselator::pattern(*n), Box::new(|x, y, values| brusselator::evaluate(x, y, values, *n)))
        }
        Constant::Bratu { n } => {
            (bratu::pattern(*n), Box::new(|x, y, values| bratu::evaluate(x, y, values, *n)))
        }
        Constant::PowerFlow(grid) => {
            let mut jacobian = power_flow::Jacobian::new(grid);
            (jacobian.pattern(), Box::new(move |x, y, values| jacobian.evaluate(x, y, values)))
        }
        Constant::Euler { dx } => {
            (euler::pattern(problem.x.len() / 3), Box::new(|x, y, values| euler::evaluate(x, y, values, *dx)))
        }
        Constant::Bundle(scene) => {
            let mut jacobian = bundle::Jacobian::new(scene);
            (jacobian.pattern(), Box::new(move |x, y, values| jacobian.evaluate(x, y, values)))
        }
    }
}
