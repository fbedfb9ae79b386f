use skillratings::Outcomes;
use skillratings::glicko2::{Glicko2Config, Glicko2Rating, glicko2};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[1500.0, 200.0, 0.06, 1400.0, 30.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let first = Glicko2Rating { rating: x[0], deviation: x[1], volatility: x[2] };
    let second = Glicko2Rating { rating: x[3], deviation: x[4], volatility: 0.06 };
    let (first, second) = glicko2(&first, &second, &Outcomes::WIN, &Glicko2Config::new());
    vec![first.rating, first.deviation, second.rating]
}
