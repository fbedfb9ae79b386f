//! The tables that programs read: one of each kind, on even knots and on others, in either precision.

use std::sync::LazyLock;

use sparse_jacobian::{Table, Table2d, Table2dF32, TableF32};

const EVEN: [f64; 5] = [-1.375, -0.625, 0.125, 0.875, 1.625];
const UNEVEN: [f64; 5] = [-1.75, -1.125, -0.375, 0.0625, 2.25];

pub struct Tables<Curve, Grid> {
    curves: Vec<Curve>,
    grids: Vec<Grid>,
}

#[allow(dead_code, reason = "only the generated crate calls these")]
impl<Curve, Grid> Tables<Curve, Grid> {
    pub fn curve(&self, number: usize) -> &Curve {
        &self.curves[number % self.curves.len()]
    }

    pub fn grid(&self, number: usize) -> &Grid {
        &self.grids[number % self.grids.len()]
    }
}

/// It has the name of its precision, so that a program's copy in `f64` reads the other.
#[allow(non_upper_case_globals)]
pub static tables_of_f64: LazyLock<Tables<Table, Table2d>> = LazyLock::new(|| {
    let values: Vec<f64> = (0..25).map(|k| (8.0 * f64::from(k * k % 7).sin()).round() / 16.0).collect();
    let kinds = [Table::cubic, Table::linear, Table::monotone_cubic];
    let curve = |k: usize| kinds[k % 3](&[EVEN, UNEVEN][k % 2], &values[k..k + 5]).unwrap();
    let grids = [Table2d::cubic(&EVEN, &UNEVEN, &values), Table2d::linear(&UNEVEN, &EVEN, &values)];
    Tables { curves: (0..6).map(curve).collect(), grids: grids.map(Result::unwrap).into() }
});

#[allow(non_upper_case_globals, dead_code)]
pub static tables_of_f32: LazyLock<Tables<TableF32, Table2dF32>> = LazyLock::new(|| Tables {
    curves: tables_of_f64.curves.iter().map(|curve| curve.to_f32().unwrap()).collect(),
    grids: tables_of_f64.grids.iter().map(|grid| grid.to_f32().unwrap()).collect(),
});
