use sgp4::{Constants, MinutesSinceEpoch, Orbit, WGS84};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[
    &[0.9, 1.2, 0.01, 0.7, 2.1, 0.0675, 0.0001, 120.0],
    &[1.1, 0.4, 0.7, 4.7, 0.3, 0.00875, 0.0001, 1500.0],
];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let orbit = Orbit::from_kozai_elements(&WGS84, x[0], x[1], x[2], x[3], x[4], x[5]).unwrap();
    let constants = Constants::new(WGS84, sgp4::iau_epoch_to_sidereal_time, 20.5, x[6], orbit).unwrap();
    let prediction = constants.propagate(MinutesSinceEpoch(x[7])).unwrap();
    [prediction.position, prediction.velocity].concat()
}
