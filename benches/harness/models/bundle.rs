//! Reprojection residuals for bundle adjustment.

use sparse_jacobian::prelude::*;

use super::random::Random;

/// Rotation vector (3), translation (3), focal length and two radial distortion terms.
pub const CAMERA_LEN: usize = 9;

const CAMERAS: usize = 49;
const VIEWS_PER_POINT: usize = 4;

pub type Vector = [f64; 3];

pub struct Observation {
    pub camera: usize,
    pub point: usize,
    pub pixel: [f64; 2],
}

pub struct Scene {
    pub cameras: usize,
    pub observations: Vec<Observation>,
}

impl Scene {
    /// Where an observation's camera and point start in `x`.
    pub fn offsets(&self, observation: &Observation) -> (usize, usize) {
        (CAMERA_LEN * observation.camera, CAMERA_LEN * self.cameras + 3 * observation.point)
    }
}

/// Two residuals for each observation, from all cameras followed by all points.
#[sparse_jacobian]
pub fn bundle(x: &[f64], y: &mut [f64], scene: &Scene) {
    let (cameras, points) = x.split_at(CAMERA_LEN * scene.cameras);
    for (observation, residual) in scene.observations.iter().zip(y.chunks_exact_mut(2)) {
        let camera = &cameras[CAMERA_LEN * observation.camera..][..CAMERA_LEN];
        let point = &points[3 * observation.point..][..3];
        let pixel = project(camera, [point[0], point[1], point[2]]);
        residual[0] = pixel[0] - observation.pixel[0];
        residual[1] = pixel[1] - observation.pixel[1];
    }
}

#[differentiable]
fn project(camera: &[f64], point: Vector) -> [f64; 2] {
    let rotated = rotate([camera[0], camera[1], camera[2]], point);
    let depth = -(rotated[2] + camera[5]);
    let u = (rotated[0] + camera[3]) / depth;
    let v = (rotated[1] + camera[4]) / depth;
    let r2 = u * u + v * v;
    let scale = camera[6] * (1.0 + r2 * (camera[7] + camera[8] * r2));
    [scale * u, scale * v]
}

/// Rodrigues' formula, to first order when the angle is too small to divide by.
#[differentiable]
fn rotate(rotation: Vector, point: Vector) -> Vector {
    let angle_squared = dot(rotation, rotation);
    let across = cross(rotation, point);
    if angle_squared < f64::EPSILON {
        return [point[0] + across[0], point[1] + across[1], point[2] + across[2]];
    }
    let angle = angle_squared.sqrt();
    let (sin, cos) = angle.sin_cos();
    let sinc = sin / angle;
    let along = dot(rotation, point) * (1.0 - cos) / angle_squared;
    std::array::from_fn(|k| cos * point[k] + sinc * across[k] + along * rotation[k])
}

#[differentiable]
pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[differentiable]
pub fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Cameras around a cube of points. Each point is seen by four of them, with a pixel of noise.
pub fn input(points: usize) -> (Vec<f64>, Scene) {
    const TYPICAL: [f64; CAMERA_LEN] = [0.0, 0.0, 0.0, 0.0, 0.0, -6.0, 500.0, 0.0, 0.0];
    const SPREAD: [f64; CAMERA_LEN] = [1.0, 1.0, 1.0, 0.5, 0.5, 1.0, 50.0, 0.1, 0.01];

    let mut random = Random::new(0);
    let mut x: Vec<f64> = (0..CAMERAS * CAMERA_LEN)
        .map(|k| TYPICAL[k % CAMERA_LEN] + random.within(SPREAD[k % CAMERA_LEN]))
        .collect();
    let mut observations = Vec::new();
    for point in 0..points {
        let position = [1.0; 3].map(|radius| random.within(radius));
        x.extend(position);
        let first = random.below(CAMERAS);
        let stride = 1 + random.below(CAMERAS / VIEWS_PER_POINT);
        for view in 0..VIEWS_PER_POINT {
            let camera = (first + view * stride) % CAMERAS;
            let exact = project(&x[CAMERA_LEN * camera..], position);
            let pixel = exact.map(|coordinate| coordinate + random.within(1.0));
            observations.push(Observation { camera, point, pixel });
        }
    }
    (x, Scene { cameras: CAMERAS, observations })
}
