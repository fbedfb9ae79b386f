use sparse_jacobian::prelude::*;

#[differentiable]
struct Length(f64);

impl std::ops::Add for Length {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    (Length(x[0]) + Length(x[1])).0
}

fn main() {}
