//! Hidden Markov model: try_fold to Option, Kahan sum, a generic alias, &mut array scaling.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
type Pair<T> = [T; 2];

#[sparse_jacobian(wrt = theta)]
fn log_likelihood(theta: &[f64], data: &[f64]) -> Option<f64> {
    let [stay, means @ ..] = theta else { return None };
    let transition = [[*stay, 1.0 - stay], [1.0 - stay, *stay]];
    let mut alpha: Pair<f64> = [0.5; 2];
    let (sum, _) = data.iter().try_fold((0.0, 0.0), |(sum, carry): (f64, f64), y| {
        alpha = [0, 1].map(|s| {
            (alpha[0] * transition[0][s] + alpha[1] * transition[1][s]) * (-(y - means[s]).powi(2)).exp()
        });
        let total = alpha[0] + alpha[1];
        if total < f64::MIN_POSITIVE {
            return None;
        }
        for a in &mut alpha {
            *a /= total;
        }
        let term = total.ln() - carry;
        let next = sum + term;
        Some((next, (next - sum) - term))
    })?;
    Some(sum)
}

#[test]
fn matches_differences() {
    let y = [0.1, 0.9, 0.4, 0.7];
    covers!(
        agrees,
        log_likelihood::bind(&y),
        |x: &[f64]| vec![log_likelihood(x, &y).unwrap()],
        points(3, 3, 0.1, 0.9),
        3
    );
}
