use solar_positioning::time::JulianDate;
use solar_positioning::{Location, SolarPositions};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[48.2, 16.4]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let time = JulianDate::from_utc(2024, 6, 21, 9, 30, 0.0, 69.0).unwrap();
    let place = Location { latitude: x[0], longitude: x[1] };
    let position = SolarPositions::new().at_from_julian(time, place, 190.0, None).unwrap();
    vec![position.azimuth(), position.zenith_angle()]
}
