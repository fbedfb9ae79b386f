//! The power flow example's model, against Jacobians from elsewhere.

#[path = "../examples/formats/mod.rs"]
mod formats;
#[path = "../examples/models/power_flow.rs"]
mod model;

use std::path::Path;

use formats::text::Text;
use formats::{grid, matrix_market};
use sparse_jacobian::coloring::check;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;

fn jacobian(x: &[f64], grid: &model::Grid) -> CsMat<f64> {
    model::power_flow::bind(grid).outputs(x.len()).jacobian(x).unwrap()
}

#[test]
fn a_small_grid_matches_differences() {
    let buses = Text::new("buses", "0 1.02 0 0\n-4 0.98 0.01 0.2\n7 1.01 0 -0.1");
    let branches = Text::new("branches", "0 1 0.02 0.1 0.03 1 0\n2 1 0.01 0.2 0 0.95 3");
    let (x, grid) = model::input(&grid::parse(&buses, &branches).unwrap());
    let jacobian = jacobian(&x, &grid);
    assert_eq!(jacobian.nnz(), 4 * (3 + 2 * 2));
    let comparison = check(|x, y| model::power_flow(x, y, &grid), &x, jacobian.view()).unwrap();
    assert!(comparison.error() < 1e-8, "{comparison}");
}

#[test]
#[ignore = "needs ../shared"]
fn public_grids_match_pypower() {
    for name in ["grid118", "grid1354"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/yardstick/data").join(name);
        let (x, grid) = model::input(&grid::read(&folder).unwrap());
        let expected = matrix_market::read(&folder.join("jacobian.mtx")).unwrap();
        let errors = &jacobian(&x, &grid) - &expected;
        for (row, (errors, expected)) in errors.outer_iterator().zip(expected.outer_iterator()).enumerate() {
            let largest = expected.data().iter().fold(0.0, |largest, value| value.abs().max(largest));
            for (column, error) in errors.iter() {
                assert!(
                    error.abs() <= 1e-10 * largest,
                    "{name}: entry ({row}, {column}) is off by {error:e}"
                );
            }
        }
    }
}
