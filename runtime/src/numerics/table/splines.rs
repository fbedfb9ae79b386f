//! Fits a polynomial to each interval of one axis, and a straight line to each side beyond it.

/// How values are joined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Linear,
    Cubic,
    Monotone,
}

impl Method {
    /// The coefficients in each piece.
    #[inline]
    pub(super) fn terms(self) -> usize {
        if self == Self::Linear { 2 } else { 4 }
    }

    /// The coefficients of all pieces, lowest power first. Each piece's variable counts widths from its origin, as
    /// [`Axis`](super::axis::Axis) defines them, so the coefficients have the size of the values.
    pub(super) fn fit(self, knots: &[f64], values: &[f64]) -> Vec<f64> {
        let (widths, rises) = (differences(knots), differences(values));
        let secants: Vec<f64> = rises.iter().zip(&widths).map(|(rise, width)| rise / width).collect();
        let slopes = match self {
            Self::Linear => None,
            Self::Cubic => Some(natural_slopes(&widths, &secants)),
            Self::Monotone => Some(monotone_slopes(&widths, &secants)),
        };
        // The slopes at the two ends of an interval, by its variable.
        let ends =
            |k: usize| [k, k + 1].map(|knot| slopes.as_ref().map_or(rises[k], |at| at[knot] * widths[k]));
        let hermite = |k: usize| {
            let [a, b] = ends(k);
            [values[k], a, 3.0 * rises[k] - 2.0 * a - b, a + b - 2.0 * rises[k]]
        };
        let last = widths.len() - 1;
        let (before, after) =
            ([values[0], ends(0)[0], 0.0, 0.0], [values[last + 1], ends(last)[1], 0.0, 0.0]);
        let pieces = [before].into_iter().chain((0..=last).map(hermite)).chain([after]);
        pieces.flat_map(|piece| piece.into_iter().take(self.terms())).collect()
    }
}

fn differences(numbers: &[f64]) -> Vec<f64> {
    numbers.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The slopes at the knots for which the second derivative is continuous, and zero at both ends.
///
/// Row `k` of the system is `l d[k - 1] + 2 d[k] + r d[k + 1] = 3 (l s[k - 1] + r s[k])` with `l + r = 1`. It is
/// diagonally dominant, so elimination needs no pivoting.
fn natural_slopes(widths: &[f64], secants: &[f64]) -> Vec<f64> {
    let last = widths.len();
    let (mut slopes, mut uppers) = (Vec::with_capacity(last + 1), Vec::with_capacity(last + 1));
    let (mut slope, mut upper) = (0.0, 0.0);
    for k in 0..=last {
        let [left, right] = match k {
            0 => [0.0, 1.0],
            _ if k == last => [1.0, 0.0],
            _ => [widths[k], widths[k - 1]].map(|width| width / (widths[k - 1] + widths[k])),
        };
        let mean = left * secants[k.saturating_sub(1)] + right * secants[k.min(last - 1)];
        let pivot = 2.0 - left * upper;
        (slope, upper) = ((3.0 * mean - left * slope) / pivot, right / pivot);
        slopes.push(slope);
        uppers.push(upper);
    }
    (0..last).rev().for_each(|k| slopes[k] -= uppers[k] * slopes[k + 1]);
    slopes
}

/// The slopes of the method known as PCHIP. None exceeds three times a secant beside it, which keeps each cubic monotone.
fn monotone_slopes(widths: &[f64], secants: &[f64]) -> Vec<f64> {
    let last = widths.len() - 1;
    if last == 0 {
        return vec![secants[0]; 2];
    }
    let agree = |a: f64, b: f64| (a > 0.0 && b > 0.0) || (a < 0.0 && b < 0.0);
    let share = |own: usize, other: usize| widths[own] / (widths[own] + widths[other]);
    // A harmonic mean, with weights between a third and two thirds.
    let inner = |k: usize| {
        let weight = (1.0 + share(k, k - 1)) / 3.0;
        let mean = (weight / secants[k - 1] + (1.0 - weight) / secants[k]).recip();
        if agree(secants[k - 1], secants[k]) { mean } else { 0.0 }
    };
    // That of the parabola through the three outermost points.
    let outer = |own: usize, next: usize| {
        let slope = secants[own] + share(own, next) * (secants[own] - secants[next]);
        if agree(slope, secants[own]) {
            slope.abs().min(3.0 * secants[own].abs()).copysign(slope)
        } else {
            0.0
        }
    };
    [outer(0, 1)].into_iter().chain((1..=last).map(inner)).chain([outer(last, last - 1)]).collect()
}
