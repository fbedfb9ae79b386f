//! Cholesky on a flat array with local index macros, a repeating local macro and Box<dyn Error>.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian]
fn logdet(x: &[f64]) -> Result<f64, Box<dyn std::error::Error>> {
    const N: usize = 2;
    let jitter: f64 = "1e-3".parse()?;
    let mut l = [0f64; N * N];
    macro_rules! l {
        ($i:expr, $j:expr) => {
            l[$i * N + $j]
        };
    }
    macro_rules! total { ($($v:expr),*) => { 0.0 $(+ $v)* }; }
    for i in 0..N {
        for j in 0..=i {
            let mut s = if i == j { total!(2.0, jitter, x[i]) } else { x[2] };
            for k in 0..j {
                s -= l!(i, k) * l!(j, k);
            }
            l!(i, j) = match i == j {
                true => (s > 0.0).then(|| s.sqrt()).ok_or("not positive definite")?,
                false => s / l!(j, j),
            };
        }
    }
    Ok(2.0 * l.iter().step_by(N + 1).map(|d| d.ln()).sum::<f64>())
}
#[test]
fn matches_differences() {
    let f = logdet::bind();
    covers!(agrees, f, |u: &[f64]| vec![logdet(u).unwrap()], points(3, 3, 0.1, 1.0), 3);
}
