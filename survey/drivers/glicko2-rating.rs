use glicko2::{GameResult, Glicko2Rating};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.2, 1.15, 0.06, -0.57, 0.17]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let player = Glicko2Rating { value: x[0], deviation: x[1], volatility: x[2] };
    let opponent = Glicko2Rating { value: x[3], deviation: x[4], volatility: 0.06 };
    let rating = glicko2::new_rating(player, &[GameResult::win(opponent)], 0.5);
    vec![rating.value, rating.deviation]
}
