//! Bundle adjustment: recovers cameras and points from pictures, by the Levenberg-Marquardt method.
//!
//! ```sh
//! cargo run --release --features faer,nalgebra --example bundle
//! ```

mod progress;

use std::error::Error;

use nalgebra::{Isometry3, Point3, Vector2, Vector3};
use sparse_jacobian::{interop::Solver, prelude::*};

const CAMERAS: usize = 12;
const POINTS: usize = 300;
const FOCAL_LENGTH: f64 = 500.0;
/// The most by which a measured pixel is off, along each axis.
const NOISE: f64 = 0.5;

struct Observation {
    camera: usize,
    point: usize,
    pixel: Vector2<f64>,
}

/// The unknowns are each camera's translation and rotation vector, and then each point.
#[differentiable]
fn project(x: &[f64], camera: usize, point: usize) -> Vector2<f64> {
    let vector = |start: usize| Vector3::from_column_slice(&x[start..start + 3]);
    let pose = Isometry3::new(vector(6 * camera), vector(6 * camera + 3));
    let seen = pose * Point3::from(vector(6 * CAMERAS + 3 * point));
    FOCAL_LENGTH * seen.coords.xy() / seen.z
}

#[sparse_jacobian]
fn residuals(x: &[f64], r: &mut [f64], observations: &[Observation]) {
    for (r, seen) in r.chunks_exact_mut(2).zip(observations) {
        r.copy_from_slice((project(x, seen.camera, seen.point) - seen.pixel).as_slice());
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    progress::show();
    let (guess, observations) = scene();
    let fit =
        Solver::default().fit(&residuals::bind(&observations).outputs(2 * observations.len()), &guess)?;

    let (error, noise) = (fit.norm / (fit.residuals.len() as f64).sqrt(), NOISE / 3.0_f64.sqrt());
    println!("the error is {error:.4} pixels after {} steps; the noise alone is {noise:.4}", fit.iterations);
    assert!(error < noise, "the true scene fits better");
    Ok(())
}

/// A rough guess, in which no camera is turned, and noisy pictures of each point from four cameras.
fn scene() -> (Vec<f64>, Vec<Observation>) {
    let mut state = 1_u64;
    let mut within = |radius: f64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        radius * ((state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0)
    };
    let (mut truth, mut guess) = (Vec::new(), Vec::new());
    for _ in 0..CAMERAS {
        let shift = [within(2.0), within(2.0), 6.0 + within(1.0)];
        truth.extend(shift.into_iter().chain([0.2; 3].map(&mut within)));
        guess.extend(shift.map(|s| s + within(0.1)).into_iter().chain([0.0; 3]));
    }
    for _ in 0..3 * POINTS {
        truth.push(within(1.0));
        guess.push(truth[truth.len() - 1] + within(0.1));
    }
    let views = (0..POINTS).flat_map(|point| [0, 1, 3, 7].map(|k| ((point + k) % CAMERAS, point)));
    let observe = |(camera, point)| {
        let pixel = project(&truth, camera, point) + Vector2::new(within(NOISE), within(NOISE));
        Observation { camera, point, pixel }
    };
    (guess, views.map(observe).collect())
}
