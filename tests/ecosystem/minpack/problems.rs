//! The 35 problems of Moré, Garbow and Hillstrom, Testing unconstrained optimization software (1981), by their numbers.

#![allow(clippy::needless_range_loop, reason = "the formulas are written with indices")]

use std::f64::consts::PI;

use sparse_jacobian::prelude::*;

const BARD: [f64; 15] =
    [0.14, 0.18, 0.22, 0.25, 0.29, 0.32, 0.35, 0.39, 0.37, 0.58, 0.73, 0.96, 1.34, 2.10, 4.39];
/// The first half, which the second mirrors.
const GAUSSIAN: [f64; 8] = [0.0009, 0.0044, 0.0175, 0.0540, 0.1295, 0.2420, 0.3521, 0.3989];
const MEYER: [f64; 16] = [
    34780.0, 28610.0, 23650.0, 19630.0, 16370.0, 13720.0, 11540.0, 9744.0, 8261.0, 7030.0, 6005.0, 5147.0,
    4427.0, 3820.0, 3307.0, 2872.0,
];
const KOWALIK_Y: [f64; 11] =
    [0.1957, 0.1947, 0.1735, 0.1600, 0.0844, 0.0627, 0.0456, 0.0342, 0.0323, 0.0235, 0.0246];
const KOWALIK_U: [f64; 11] = [4.0, 2.0, 1.0, 0.5, 0.25, 0.167, 0.125, 0.1, 0.0833, 0.0714, 0.0625];
const OSBORNE_1: [f64; 33] = [
    0.844, 0.908, 0.932, 0.936, 0.925, 0.908, 0.881, 0.850, 0.818, 0.784, 0.751, 0.718, 0.685, 0.658, 0.628,
    0.603, 0.580, 0.558, 0.538, 0.522, 0.506, 0.490, 0.478, 0.467, 0.457, 0.448, 0.438, 0.431, 0.424, 0.420,
    0.414, 0.411, 0.406,
];
const OSBORNE_2: [f64; 65] = [
    1.366, 1.191, 1.112, 1.013, 0.991, 0.885, 0.831, 0.847, 0.786, 0.725, 0.746, 0.679, 0.608, 0.655, 0.616,
    0.606, 0.602, 0.626, 0.651, 0.724, 0.649, 0.649, 0.694, 0.644, 0.624, 0.661, 0.612, 0.558, 0.533, 0.495,
    0.500, 0.423, 0.395, 0.375, 0.372, 0.391, 0.396, 0.405, 0.428, 0.429, 0.523, 0.562, 0.607, 0.653, 0.672,
    0.708, 0.633, 0.668, 0.645, 0.632, 0.591, 0.559, 0.597, 0.625, 0.739, 0.710, 0.729, 0.720, 0.636, 0.581,
    0.428, 0.292, 0.162, 0.098, 0.054,
];

#[sparse_jacobian]
pub fn residuals(x: &[f64], problem: usize, outputs: usize) -> Vec<f64> {
    (0..outputs)
        .map(|k| if problem < 20 { fixed(x, problem, k) } else { scalable(x, problem, k, outputs) })
        .collect()
}

/// Residual `k`, from 0, of a problem with a fixed number of unknowns.
#[differentiable]
fn fixed(x: &[f64], problem: usize, k: usize) -> f64 {
    let i = (k + 1) as f64;
    match (problem, k) {
        (1, _) => scalable(x, 21, k, 2),
        (2, 0) => x[0] - 13.0 + ((5.0 - x[1]) * x[1] - 2.0) * x[1],
        (2, _) => x[0] - 29.0 + ((x[1] + 1.0) * x[1] - 14.0) * x[1],
        (3, 0) => 1e4 * x[0] * x[1] - 1.0,
        (3, _) => (-x[0]).exp() + (-x[1]).exp() - 1.0001,
        (4, 2) => x[0] * x[1] - 2.0,
        (4, _) => x[k] - [1e6, 2e-6][k],
        (5, _) => [1.5, 2.25, 2.625][k] - x[0] * (1.0 - x[1].powi(k as i32 + 1)),
        (6, _) => 2.0 + 2.0 * i - (i * x[0]).exp() - (i * x[1]).exp(),
        (7, 0) => {
            10.0 * x[2] - 100.0 * ((x[1] / x[0]).atan() / (2.0 * PI) + if x[0] < 0.0 { 0.5 } else { 0.0 })
        }
        (7, 1) => 10.0 * (x[0].hypot(x[1]) - 1.0),
        (7, _) => x[2],
        (8, _) => BARD[k] - x[0] - i / ((16.0 - i) * x[1] + i.min(16.0 - i) * x[2]),
        (9, _) => x[0] * (-0.5 * x[1] * ((8.0 - i) / 2.0 - x[2]).powi(2)).exp() - GAUSSIAN[k.min(14 - k)],
        (10, _) => x[0] * (x[1] / (45.0 + 5.0 * i + x[2])).exp() - MEYER[k],
        (11, _) => {
            let y = 25.0 + (-50.0 * (i / 100.0).ln()).powf(2.0 / 3.0);
            (-(y - x[1]).abs().powf(x[2]) / x[0]).exp() - i / 100.0
        }
        (12, _) => (-0.1 * i * x[0]).exp() - (-0.1 * i * x[1]).exp() - x[2] * ((-0.1 * i).exp() - (-i).exp()),
        (13, _) => scalable(x, 22, k, 4),
        (14, 0 | 1) => scalable(x, 21, k, 2),
        (14, 2) => 90_f64.sqrt() * (x[3] - x[2] * x[2]),
        (14, 3) => 1.0 - x[2],
        (14, 4) => 10_f64.sqrt() * (x[1] + x[3] - 2.0),
        (14, _) => (x[1] - x[3]) / 10_f64.sqrt(),
        (15, _) => {
            let u = KOWALIK_U[k];
            KOWALIK_Y[k] - x[0] * u * (u + x[1]) / (u * (u + x[2]) + x[3])
        }
        (16, _) => {
            let t = i / 5.0;
            (x[0] + t * x[1] - t.exp()).powi(2) + (x[2] + x[3] * t.sin() - t.cos()).powi(2)
        }
        (17, _) => {
            let t = 10.0 * k as f64;
            OSBORNE_1[k] - x[0] - x[1] * (-t * x[3]).exp() - x[2] * (-t * x[4]).exp()
        }
        (18, _) => {
            let t = 0.1 * i;
            let y = (-t).exp() - 5.0 * (-10.0 * t).exp() + 3.0 * (-4.0 * t).exp();
            x[2] * (-t * x[0]).exp() - x[3] * (-t * x[1]).exp() + x[5] * (-t * x[4]).exp() - y
        }
        _ => {
            let t = k as f64 / 10.0;
            let peaks: f64 = (1..4).map(|j| x[j] * (-(t - x[j + 7]).powi(2) * x[j + 4]).exp()).sum();
            OSBORNE_2[k] - x[0] * (-t * x[4]).exp() - peaks
        }
    }
}

/// The same for any number of unknowns, and `m` residuals.
#[differentiable]
fn scalable(x: &[f64], problem: usize, k: usize, m: usize) -> f64 {
    let (n, i) = (x.len(), (k + 1) as f64);
    let h = 1.0 / (n + 1) as f64;
    let (mut sum, mut before, mut after) = (0.0, 0.0, 0.0);
    if k < n {
        (before, after) = (if k > 0 { x[k - 1] } else { 0.0 }, if k + 1 < n { x[k + 1] } else { 0.0 });
    }
    for j in 0..n {
        let place = (j + 1) as f64;
        sum += match problem {
            20 => x[j] * (i / 29.0).powi(j as i32),
            23 => x[j] * x[j],
            24 => (n - j) as f64 * x[j] * x[j],
            25 => place * (x[j] - 1.0),
            26 => x[j].cos(),
            27 | 32 => x[j],
            29 => h * place.min(i) * (1.0 - h * place.max(i)) * (x[j] + h * place + 1.0).powi(3),
            31 if j != k && j + 5 >= k && j <= k + 1 => x[j] * (1.0 + x[j]),
            33 => place * x[j],
            34 if j > 0 && j + 1 < n => place * x[j],
            35 => chebyshev(2.0 * x[j] - 1.0, k + 1),
            _ => 0.0,
        };
    }
    let small = 1e-5_f64.sqrt();
    match (problem, k) {
        (20, 29) => x[0],
        (20, 30) => x[1] - x[0] * x[0] - 1.0,
        (20, _) => {
            (1..n).map(|j| j as f64 * x[j] * (i / 29.0).powi(j as i32 - 1)).sum::<f64>() - sum * sum - 1.0
        }
        (21, _) if k.is_multiple_of(2) => 10.0 * (after - x[k] * x[k]),
        (21, _) => 1.0 - before,
        (22, _) if k.is_multiple_of(4) => x[k] + 10.0 * after,
        (22, _) if k % 4 == 1 => 5_f64.sqrt() * (after - x[k + 2]),
        (22, _) if k % 4 == 2 => (before - 2.0 * x[k]).powi(2),
        (22, _) => 10_f64.sqrt() * (x[k - 3] - x[k]).powi(2),
        (23, _) if k < n => small * (x[k] - 1.0),
        (23, _) => sum - 0.25,
        (24, 0) => x[0] - 0.2,
        (24, _) if k < n => {
            small
                * ((x[k] / 10.0).exp() + (before / 10.0).exp() - (i / 10.0).exp() - ((i - 1.0) / 10.0).exp())
        }
        (24, _) if k + 1 < m => small * ((x[k + 1 - n] / 10.0).exp() - (-0.1_f64).exp()),
        (24, _) => sum - 1.0,
        (25, _) if k < n => x[k] - 1.0,
        (25, _) => sum.powi((k + 1 - n) as i32),
        (26, _) => n as f64 - sum + i * (1.0 - x[k].cos()) - x[k].sin(),
        (27, _) if k + 1 < n => x[k] + sum - (n + 1) as f64,
        (27, _) => x.iter().product::<f64>() - 1.0,
        (28, _) => 2.0 * x[k] - before - after + 0.5 * h * h * (x[k] + i * h + 1.0).powi(3),
        (29, _) => x[k] + 0.5 * h * sum,
        (30, _) => (3.0 - 2.0 * x[k]) * x[k] - before - 2.0 * after + 1.0,
        (31, _) => x[k] * (2.0 + 5.0 * x[k] * x[k]) + 1.0 - sum,
        (32, _) => (if k < n { x[k] } else { 0.0 }) - 2.0 * sum / m as f64 - 1.0,
        (33, _) => i * sum - 1.0,
        (34, _) => (if k + 1 < m { (i - 1.0) * sum } else { 0.0 }) - 1.0,
        _ => sum / n as f64 + if k % 2 == 1 { 1.0 / (i * i - 1.0) } else { 0.0 },
    }
}

#[differentiable]
fn chebyshev(x: f64, degree: usize) -> f64 {
    let (mut previous, mut current) = (1.0, x);
    for _ in 1..degree {
        (previous, current) = (current, 2.0 * x * current - previous);
    }
    current
}

pub struct Case {
    pub problem: usize,
    pub outputs: usize,
    pub start: Vec<f64>,
    /// The published sums of squares at its minima, the global one first. Some lie at infinity.
    pub minima: &'static [f64],
}

pub fn cases() -> Vec<Case> {
    let case =
        |problem, outputs, start: &[f64], minima| Case { problem, outputs, start: start.to_vec(), minima };
    let each = |n: u32, of: fn(f64) -> f64| Vec::from_iter((1..=n).map(|j| of(f64::from(j))));
    let parabola = each(10, |j| j / 11.0 * (j / 11.0 - 1.0));
    vec![
        case(1, 2, &[-1.2, 1.0], &[0.0]),
        case(2, 2, &[0.5, -2.0], &[0.0, 48.9842]),
        case(3, 2, &[0.0, 1.0], &[0.0]),
        case(4, 3, &[1.0, 1.0], &[0.0]),
        case(5, 3, &[1.0, 1.0], &[0.0]),
        case(6, 10, &[0.3, 0.4], &[124.362]),
        case(7, 3, &[-1.0, 0.0, 0.0], &[0.0]),
        case(8, 15, &[1.0; 3], &[8.21487e-3, 17.4286]),
        case(9, 15, &[0.4, 1.0, 0.0], &[1.12793e-8]),
        case(10, 16, &[0.02, 4000.0, 250.0], &[87.9458]),
        case(11, 99, &[5.0, 2.5, 0.15], &[0.0]),
        case(12, 10, &[0.0, 10.0, 20.0], &[0.0]),
        case(13, 4, &[3.0, -1.0, 0.0, 1.0], &[0.0]),
        case(14, 6, &[-3.0, -1.0, -3.0, -1.0], &[0.0]),
        case(15, 11, &[0.25, 0.39, 0.415, 0.39], &[3.07505e-4, 1.02734e-3]),
        case(16, 20, &[25.0, 5.0, -5.0, -1.0], &[85822.2]),
        case(17, 33, &[0.5, 1.5, -1.0, 0.01, 0.02], &[5.46489e-5]),
        case(18, 13, &[1.0, 2.0, 1.0, 1.0, 1.0, 1.0], &[0.0, 5.65565e-3]),
        case(19, 65, &[1.3, 0.65, 0.65, 0.7, 0.6, 3.0, 5.0, 7.0, 2.0, 4.5, 5.5], &[4.01377e-2]),
        case(20, 31, &[0.0; 6], &[2.28767e-3]),
        case(20, 31, &[0.0; 9], &[1.39976e-6]),
        case(20, 31, &[0.0; 12], &[4.72238e-10]),
        case(21, 10, &[-1.2, 1.0].repeat(5), &[0.0]),
        case(22, 12, &[3.0, -1.0, 0.0, 1.0].repeat(3), &[0.0]),
        case(23, 11, &each(10, |j| j), &[7.08765e-5]),
        case(24, 20, &[0.5; 10], &[2.93660e-4]),
        case(25, 12, &each(10, |j| 1.0 - j / 10.0), &[0.0]),
        case(26, 10, &[0.1; 10], &[0.0]),
        case(27, 10, &[0.5; 10], &[0.0, 1.0]),
        case(28, 10, &parabola, &[0.0]),
        case(29, 10, &parabola, &[0.0]),
        case(30, 10, &[-1.0; 10], &[0.0]),
        case(31, 10, &[-1.0; 10], &[0.0]),
        // The minima of these three are m - n, m (m - 1) / (4 m + 2) and (m² + 3 m - 6) / (4 m - 6).
        case(32, 10, &[1.0; 5], &[5.0]),
        case(33, 10, &[1.0; 5], &[90.0 / 42.0]),
        case(34, 10, &[1.0; 5], &[124.0 / 34.0]),
        case(35, 7, &each(7, |j| j / 8.0), &[0.0]),
        case(35, 8, &each(8, |j| j / 9.0), &[3.51687e-3]),
    ]
}
