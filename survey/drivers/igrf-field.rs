use sparse_jacobian::sparse_jacobian;
use time::{Date, Month};

const POINTS: &[&[f64]] = &[&[59.33, 18.07]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let date = Date::from_calendar_date(2022, Month::June, 1).unwrap();
    let field = igrf::declination(x[0], x[1], 100, date).unwrap();
    vec![field.d, field.i, field.f]
}
