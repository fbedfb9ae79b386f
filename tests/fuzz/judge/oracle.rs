//! What the derivatives must be, from differences of the plain function in `f64`. It knows no slope.
//!
//! Differences hold only away from kinks and jumps. So each is taken with two steps, and a point is used only
//! if these agree.

use super::random::Random;

/// Each of its numbers is also an `f32`.
#[derive(Clone, Debug)]
pub struct Point {
    pub x: Vec<f64>,
    pub parameters: Vec<f64>,
    /// The outputs' weights in a Lagrangian.
    pub multipliers: Vec<f64>,
    /// For products with the Jacobian and the Hessian.
    pub direction: Vec<f64>,
}

/// A function of the reals of the input and of the parameters.
pub type Plain<'a> = &'a dyn Fn(&[f64], &[f64]) -> Vec<f64>;

pub struct Truth {
    pub point: Point,
    pub value: Vec<f64>,
    /// By rows.
    pub jacobian: Vec<Vec<f64>>,
    /// The same by the parameters, if differences hold for all of them.
    pub by_parameters: Option<Vec<Vec<f64>>>,
    /// The product of the Lagrangian's Hessian with the direction.
    pub curvature: Vec<f64>,
}

const STEP: f64 = 1.0 / 65536.0;
const WIDE_STEP: f64 = 1.0 / 8192.0;
/// Beyond this, a point is taken to be beside a pole.
const LARGE: f64 = 1e3;

pub fn singles(random: &mut Random, count: usize) -> Vec<f64> {
    (0..count).map(|_| f64::from(random.between(-1.5, 1.5) as f32)).collect()
}

/// The first place where two lists differ by more than `tolerance` times their largest number, or than that.
pub fn difference(found: &[f64], expected: &[f64], tolerance: f64) -> Option<usize> {
    let limit = tolerance * expected.iter().fold(1.0, |largest, e| e.abs().max(largest));
    let agree =
        |k: &usize| matches!((found.get(*k), expected.get(*k)), (Some(f), Some(e)) if (f - e).abs() <= limit);
    (0..found.len().max(expected.len())).find(|k| !agree(k))
}

fn is_tame(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() < LARGE)
}

/// The estimate with half the step, if that with the whole step agrees.
fn settled(step: f64, tolerance: f64, estimate: impl Fn(f64) -> Vec<f64>) -> Option<Vec<f64>> {
    let (coarse, fine) = (estimate(step), estimate(step / 2.0));
    (is_tame(&fine) && difference(&coarse, &fine, tolerance).is_none()).then_some(fine)
}

/// The central difference of `f` along one coordinate.
fn slope(f: impl Fn(&[f64]) -> Vec<f64>, x: &[f64], column: usize, step: f64) -> Vec<f64> {
    let [left, right] = [-step, step].map(|step| {
        let mut moved = x.to_vec();
        moved[column] += step;
        f(&moved)
    });
    left.iter().zip(right).map(|(left, right)| (right - left) / (2.0 * step)).collect()
}

pub fn truth(plain: Plain, point: Point) -> Option<Truth> {
    let (f, x) = (|x: &[f64]| plain(x, &point.parameters), &point.x);
    let value = Some(f(x)).filter(|value| is_tame(value))?;
    let (multipliers, direction) = (&point.multipliers, &point.direction);

    let curvature = settled(WIDE_STEP, 2e-5, |step| {
        let lagrangian = |x: &[f64]| vec![f(x).iter().zip(multipliers).map(|(y, weight)| y * weight).sum()];
        let [left, right] = [-step, step]
            .map(|step| x.iter().zip(direction).map(|(x, way)| x + step * way).collect::<Vec<_>>());
        let gradient = |x: &[f64], column| slope(lagrangian, x, column, step)[0];
        (0..x.len()).map(|j| (gradient(&right, j) - gradient(&left, j)) / (2.0 * step)).collect()
    })?;
    let jacobian = |f: &dyn Fn(&[f64]) -> Vec<f64>, x: &[f64]| {
        let columns = (0..x.len()).map(|column| settled(STEP, 1e-7, |step| slope(f, x, column, step)));
        let columns: Vec<_> = columns.collect::<Option<_>>()?;
        Some((0..value.len()).map(|row| columns.iter().map(|column| column[row]).collect()).collect())
    };
    let (jacobian, by_parameters) = (jacobian(&f, x)?, jacobian(&|given| plain(x, given), &point.parameters));
    Some(Truth { point, value, jacobian, by_parameters, curvature })
}
