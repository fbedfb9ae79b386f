use bbt::{Outcome, Rater, Rating};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[27.0, 6.0, 23.0, 7.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (mut first, mut second) = (Rating::new(x[0], x[1]), Rating::new(x[2], x[3]));
    Rater::default().duel(&mut first, &mut second, Outcome::Win);
    vec![first.mu(), first.sigma(), second.mu(), second.sigma()]
}
