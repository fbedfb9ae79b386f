//! Orbit determination: Kepler's equation in a labelled `loop`, a returned closure, `Result` with `?`.

use std::f64::consts::PI;

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[derive(Debug)]
enum Failure {
    Unbound(#[allow(dead_code)] f64),
    NoConvergence,
}

#[differentiable]
fn eccentric_anomaly(mean: f64, e: f64) -> Result<f64, Failure> {
    if !(0.0..1.0).contains(&e) {
        return Err(Failure::Unbound(e));
    }
    let mut anomaly = if e < 0.8 { mean } else { PI };
    let mut left = 50_u32;
    let root = 'newton: loop {
        let step = (anomaly - e * anomaly.sin() - mean) / (1.0 - e * anomaly.cos());
        anomaly -= step;
        if step.abs() < 1e-14 {
            break 'newton anomaly;
        }
        left = left.checked_sub(1).ok_or(Failure::NoConvergence)?;
    };
    Ok(root)
}

#[differentiable]
fn rotation(angle: f64) -> impl Fn((f64, f64)) -> (f64, f64) {
    let (s, c) = angle.sin_cos();
    move |(x, y)| (c * x - s * y, s * x + c * y)
}

#[sparse_jacobian]
fn bearings(elements: &[f64; 4], times: impl Iterator<Item = f64> + Clone) -> Result<Vec<f64>, Failure> {
    let &[a, e, periapsis, epoch] = elements;
    let rotate = rotation(periapsis);
    times
        .map(|t| {
            let anomaly = eccentric_anomaly((t - epoch) / a.powf(1.5), e)?;
            let (x, y) = rotate((a * (anomaly.cos() - e), a * (1.0 - e * e).sqrt() * anomaly.sin()));
            Ok((y - 0.1).atan2(x + 3.0))
        })
        .collect()
}

#[test]
fn orbit() {
    let times = (1..5).map(f64::from);
    let f = bearings::bind(times.clone());
    let plain = |x: &[f64]| bearings(x.try_into().unwrap(), times.clone()).unwrap();
    agrees(&f, plain, &[[1.3, 0.2, 0.4, 0.1], [0.9, 0.85, -1.0, 0.3]]);
    let error = f.jacobian(&[1.0, 1.5, 0.0, 0.0]).unwrap_err();
    assert_eq!(error.to_string(), "the function failed: Unbound(1.5)");
}
