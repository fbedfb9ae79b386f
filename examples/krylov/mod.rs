//! A small linear solver, so that the first example builds nothing but the library.
//!
//! For a direct solver, see how the examples `bundle` and `elastic` hand their matrices to faer.

use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::sprs::prod::mul_acc_mat_vec_csr;

/// Solves `a x = b` by van der Vorst's BiCGSTAB, until the residual is `tolerance` times as long as `b`.
pub fn bicgstab(a: &CsMat<f64>, b: &[f64], tolerance: f64) -> Result<Vec<f64>, &'static str> {
    let goal = tolerance * tolerance * dot(b, b);
    let (mut x, mut residual, mut direction) = (vec![0.0; b.len()], b.to_vec(), b.to_vec());
    for _ in 0..b.len() {
        // A step of biconjugate gradients, with `b` as the shadow residual.
        let (rho, a_direction) = (dot(b, &residual), product(a, &direction));
        let alpha = rho / dot(b, &a_direction);
        add_scaled(&mut x, alpha, &direction);
        add_scaled(&mut residual, -alpha, &a_direction);
        if dot(&residual, &residual) <= goal {
            return Ok(x);
        }

        // A step along the residual that minimizes its length.
        let a_residual = product(a, &residual);
        let omega = dot(&a_residual, &residual) / dot(&a_residual, &a_residual);
        add_scaled(&mut x, omega, &residual);
        add_scaled(&mut residual, -omega, &a_residual);

        let beta = dot(b, &residual) / rho * (alpha / omega);
        for ((direction, residual), a_direction) in direction.iter_mut().zip(&residual).zip(a_direction) {
            *direction = residual + beta * (*direction - omega * a_direction);
        }
    }
    Err("the linear solver did not converge; take a shorter step")
}

fn product(a: &CsMat<f64>, x: &[f64]) -> Vec<f64> {
    let mut y = vec![0.0; a.rows()];
    mul_acc_mat_vec_csr(a.view(), x, &mut y[..]);
    y
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x);
}
