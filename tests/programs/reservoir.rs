//! Two-phase flow in a reservoir: traits with default methods, an associated constant, a macro from outside.

use std::cmp::Ordering;

use sparse_jacobian::prelude::*;

use crate::oracle::*;

macro_rules! harmonic {
    ($a:expr, $b:expr) => {
        2.0 * $a * $b / ($a + $b)
    };
}

#[differentiable]
trait Phase {
    const VISCOSITY: f64;
    fn permeability(&self, saturation: f64) -> f64;
    fn mobility(&self, saturation: f64) -> f64 {
        self.permeability(saturation) / Self::VISCOSITY
    }
}

struct Water(f64);
struct Oil;

#[differentiable]
impl Phase for Water {
    const VISCOSITY: f64 = 1.0;
    fn permeability(&self, saturation: f64) -> f64 {
        let mobile = saturation - self.0;
        if mobile.is_sign_negative() { 0.0 } else { mobile.powi(2) }
    }
}

#[differentiable]
impl Phase for Oil {
    const VISCOSITY: f64 = 4.0;
    fn permeability(&self, saturation: f64) -> f64 {
        (1.0 - saturation).powf(1.5)
    }
}

#[differentiable]
fn flux(phase: &impl Phase, p: &[f64], s: &[f64], rock: &[f64], (a, b): (usize, usize)) -> f64 {
    let upstream = match p[a].partial_cmp(&p[b]) {
        Some(Ordering::Less) => s[b],
        Some(Ordering::Greater) => s[a],
        _ => (s[a] + s[b]) / 2.0,
    };
    harmonic!(rock[a], rock[b]) * phase.mobility(upstream) * (p[a] - p[b])
}

#[sparse_jacobian(wrt = x)]
fn balances(x: &[f64], r: &mut [f64], rock: &[f64]) {
    let (p, s) = x.split_at(rock.len());
    let (water, oil) = r.split_at_mut(rock.len());
    for face in (1..rock.len()).map(|k| (k - 1, k)) {
        for (balance, q) in
            [(&mut *water, flux(&Water(0.3), p, s, rock, face)), (&mut *oil, flux(&Oil, p, s, rock, face))]
        {
            balance[face.0] += q;
            balance[face.1] -= q;
        }
    }
}

#[test]
fn reservoir() {
    let rock = [1.0, 3.0, 0.5, 2.0];
    let plain = in_place(8, |x, r| balances(x, r, &rock));
    agrees(&balances::bind(&rock).outputs(8), plain, &points(5, 8, 0.1, 0.9));
}
