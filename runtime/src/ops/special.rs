//! The error and gamma functions, which the floats lack. Their values are those of `libm`.

use super::Real;

/// The Bernoulli numbers B₂, B₄, … B₁₄, each over the factorial of its index.
const BERNOULLI: [f64; 7] = [
    1.0 / 12.0,
    -1.0 / 720.0,
    1.0 / 30_240.0,
    -1.0 / 1_209_600.0,
    1.0 / 47_900_160.0,
    -691.0 / 1_307_674_368_000.0,
    1.0 / 74_724_249_600.0,
];
/// From here on, the asymptotic series is exact to double precision.
const ASYMPTOTIC: f64 = 20.0;
/// The highest order that `polygamma` supports. No function is differentiated more often.
const HIGHEST_ORDER: f64 = 16.0;

macro_rules! from_libm {
    ($($name:ident $single:ident)*) => {$(
        #[inline]
        fn $name(self) -> Self {
            let x = self.widened();
            Self::of(if size_of::<Self>() == 4 { libm::$single(x as f32).into() } else { libm::$name(x) })
        }
    )*};
}

pub(super) trait Special: Real {
    from_libm!(erf erff erfc erfcf lgamma lgammaf tgamma tgammaf);

    /// The derivative of order `n + 1` of `lgamma`. cuda/prelude.cuh has the same steps.
    fn polygamma(self, n: Self) -> Self {
        if !(0.0..=HIGHEST_ORDER).contains(&n.widened()) {
            return Self::nan();
        }
        let (x, n, one) = (self, n.widened() as i32, Self::one());
        let sign = if n % 2 == 0 { one } else { -one };
        if x >= Self::zero() {
            return -sign * zeta_sum(x, n);
        }
        // The term of the reflection formula has the period 1, so it can be taken from between 0 and 1.
        let (above, below) = (x - x.floor(), x.floor() + one - x);
        zeta_sum(below, n) - sign * zeta_sum(above, n) - zeta_sum(one - x, n)
    }
}

impl<T: Real> Special for T {}

/// `n!` times the sum of `(x + k)^-(n + 1)` over all `k`, by the Euler-Maclaurin formula. For `n = 0`, minus digamma.
fn zeta_sum<T: Real>(mut x: T, n: i32) -> T {
    let whole = |k: i32| T::of(k.into());
    let term_at = |x: T| (1..=n).fold(x.recip(), |term, k| term * whole(k) / x);
    let mut sum = T::zero();
    while x < T::of(ASYMPTOTIC) {
        sum += term_at(x);
        x += T::one();
    }
    let integral = if n == 0 { -x.ln() } else { (1..n).fold(x.recip(), |term, k| term * whole(k) / x) };
    let (mut derivative, mut tail) = (term_at(x) * whole(n + 1) / x, term_at(x) / whole(2));
    for (bernoulli, k) in BERNOULLI.into_iter().zip(1..) {
        tail += T::of(bernoulli) * derivative;
        derivative = derivative * whole((n + 2 * k) * (n + 2 * k + 1)) / x / x;
    }
    sum + tail + integral
}

#[cfg(test)]
mod tests {
    use super::Special;
    use crate::ops::{BinaryOp, Op, UnaryOp};

    #[test]
    fn slopes_agree_with_differences_of_the_values() {
        let unary =
            [UnaryOp::erf, UnaryOp::erfc, UnaryOp::lgamma, UnaryOp::tgamma].map(|op| (Op::Unary(op), 0.0));
        let orders = [0.0, 1.0, 2.0].map(|order| (Op::Binary(BinaryOp::polygamma), order));
        for ((op, n), x) in
            unary.into_iter().chain(orders).flat_map(|op| [-7.3, -0.6, 0.2, 1.7, 19.5, 45.0].map(|x| (op, x)))
        {
            let at = |x: f64| op.value([x, n, 0.0]);
            let expected = (8.0 * (at(x + 1e-4) - at(x - 1e-4)) - (at(x + 2e-4) - at(x - 2e-4))) / 12e-4;
            let found = op.partials([x, n, 0.0], at(x))[0].unwrap().chain(1.0);
            assert!(
                (found - expected).abs() <= 1e-9 * (expected.abs() + at(x).abs()),
                "{op} {n} at {x}: {found}"
            );
        }
    }

    #[test]
    fn polygamma_has_the_known_values_at_one() {
        assert!((1.0.polygamma(0.0) + std::f64::consts::EULER_GAMMA).abs() < 1e-15);
        assert!((1.0.polygamma(1.0) - std::f64::consts::PI.powi(2) / 6.0).abs() < 1e-15);
    }
}
