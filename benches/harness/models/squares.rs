//! The sum of the squares of each model's outputs, as a function to take the gradient of.

use sparse_jacobian::prelude::*;

use super::{bratu, brusselator, bundle, euler, power_flow};

/// Defines `$name`, the sum of the squares of a model's outputs, which it keeps in `y`.
macro_rules! sum_of_squares {
    ($($name:ident: $model:ident($constant:ty);)*) => {$(
        #[sparse_jacobian]
        pub fn $name(x: &[f64], y: &mut [f64], constant: $constant) -> f64 {
            $model::$model(x, y, constant);
            y.iter().map(|y| y * y).sum()
        }
    )*};
}

sum_of_squares! {
    brusselator_squares: brusselator(usize);
    bratu_squares: bratu(usize);
    power_flow_squares: power_flow(&power_flow::Grid);
    euler_squares: euler(f64);
    bundle_squares: bundle(&bundle::Scene);
}
