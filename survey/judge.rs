//! Judges a driver's `model` at its `POINTS` against differences of the plain function.
//!
//! `survey/run` makes each driver a program with this file as a module of it.

use super::{POINTS, model};

/// The exit status for a number that is wrong, which is graver than an error.
const WRONG: i32 = 3;

pub fn main() {
    for x in POINTS {
        let differences: Vec<_> = (0..x.len()).map(|column| differences(x, column)).collect();
        let scaled = || {
            differences
                .iter()
                .zip(*x)
                .flat_map(|(column, x)| column.iter().map(move |&(slope, doubt)| (slope * x, doubt * x)))
        };
        let largest = scaled().fold(0.0, |largest: f64, (slope, _)| largest.max(slope.abs()));
        let is_sharp = scaled().all(|(_, doubt)| doubt.abs() < 1e-4 * largest);
        assert!(is_sharp, "differences cannot judge the point {x:?}: {differences:?}");
        #[cfg(not(feature = "plain"))]
        judge(x, &differences);
    }
}

/// For each output, the slope along one input by Richardson's extrapolation, and a bound on its error.
fn differences(x: &[f64], column: usize) -> Vec<(f64, f64)> {
    let step = 1e-4 * x[column].abs();
    let at = |steps: f64| {
        let mut moved = x.to_vec();
        moved[column] += steps * step;
        model(&moved).to_vec()
    };
    let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(at);
    let estimate = |row: usize| {
        let (near, far) =
            ((right[row] - left[row]) / (2.0 * step), (far_right[row] - far_left[row]) / (4.0 * step));
        (near + (near - far) / 3.0, 4.0 * (near - far).abs() + 1e-14 * right[row].abs() / step)
    };
    (0..left.len()).map(estimate).collect()
}

#[cfg(not(feature = "plain"))]
fn judge(x: &[f64], differences: &[Vec<(f64, f64)>]) {
    use sparse_jacobian::Function;

    let f = model::bind();
    let plan = f.prepare(x).and_then(|mut plan| plan.evaluate(&f, x).map(|_| ()).map(|()| plan));
    let plan = plan.unwrap_or_else(|error| {
        eprintln!("{error}");
        std::process::exit(1)
    });
    let expect = |what: String, found: f64, expected: f64, tolerance: f64| {
        let is_close = (found - expected).abs() <= tolerance;
        if !is_close {
            eprintln!("at {x:?}, {what} is {found}, but should be {expected} within {tolerance:.1e}");
            std::process::exit(WRONG);
        }
    };
    for (row, value) in model(x).to_vec().into_iter().enumerate() {
        expect(format!("output {row}"), plan.value()[row], value, 1e-9 * value.abs() + 1e-300);
        let slopes = || differences.iter().map(|column| column[row]);
        let largest =
            slopes().zip(x).fold(0.0, |largest: f64, ((slope, _), x)| largest.max((slope * x).abs()));
        for (column, (slope, doubt)) in slopes().enumerate() {
            let found = plan.jacobian().get(row, column).copied().unwrap_or(0.0);
            let tolerance = doubt + 1e-6 * slope.abs() + 1e-9 * largest / x[column].abs();
            expect(format!("entry ({row}, {column})"), found, slope, tolerance);
        }
    }
}
