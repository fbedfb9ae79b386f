//! Bundle adjustment: recovers cameras and points from pictures, by Levenberg-Marquardt on faer.
//!
//! ```sh
//! cargo run --release --features faer,nalgebra --example bundle
//! ```

mod progress;

use std::error::Error;

use faer::prelude::*;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::{Side, sparse::SparseColMat};
use nalgebra::{Isometry3, Point3, Vector2, Vector3};
use sparse_jacobian::prelude::*;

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
    let (mut x, observations) = scene();
    let f = residuals::bind(&observations).outputs(2 * observations.len());
    let mut plan = f.prepare(&x)?;
    println!("{plan}");

    let normal_matrix =
        |j: sparse_jacobian::sprs::CsMatView<f64>| -> Result<SparseColMat<usize, f64>, Box<dyn Error>> {
            let j = j.as_faer_csr()?;
            Ok(j.transpose() * j.to_col_major()?)
        };
    // Zeros stay stored, so one analysis serves every step.
    let analysis = SymbolicLlt::try_new(normal_matrix(plan.jacobian())?.symbolic(), Side::Lower)?;
    let error_of = |r: &[f64]| ColRef::from_slice(r).norm_l2() / (r.len() as f64).sqrt();
    let (mut damping, mut trial_residuals) = (1e-2, plan.value().to_vec());

    for iteration in 0..50 {
        let error = error_of(plan.value());
        println!("{iteration:2}: error {error:8.4} pixels, damping {damping:.0e}");
        let mut normal = normal_matrix(plan.jacobian())?;
        (0..x.len()).for_each(|k| normal[(k, k)] *= 1.0 + damping);
        let gradient = plan.jacobian().as_faer_csr()?.transpose() * ColRef::from_slice(plan.value());
        let step =
            Llt::try_new_with_symbolic(analysis.clone(), normal.as_ref(), Side::Lower)?.solve(gradient);

        let trial: Vec<f64> = x.iter().zip(step.iter()).map(|(x, step)| x - step).collect();
        residuals(&trial, &mut trial_residuals, &observations);
        let gain = error - error_of(&trial_residuals);
        if gain.abs() < 1e-6 * error && error < NOISE {
            println!("converged; the noise alone is {:.4} pixels", NOISE / 3.0_f64.sqrt());
            return Ok(());
        } else if gain > 0.0 {
            (x, damping) = (trial, damping / 10.0);
            plan.evaluate(&f, &x)?;
        } else {
            damping *= 10.0;
        }
    }
    Err("the adjustment did not converge".into())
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
