//! Triplets: a Vec of tuples pushed constants and unknowns, a HashMap, and_modify and or_default.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

use std::collections::HashMap;
#[sparse_jacobian]
fn lumped(x: &[f64], fixed: &[(usize, f64)], table: &HashMap<&str, f64>) -> Vec<f64> {
    let mut entries = Vec::new();
    entries.push((0, 1.0));
    entries.extend_from_slice(fixed);
    entries.extend(x.iter().enumerate().map(|(i, v)| (i, v * v)));
    let mut sums: HashMap<usize, f64> = HashMap::new();
    for &(i, v) in &entries {
        *sums.entry(i).or_default() += v;
    }
    let mut vars = table.clone();
    vars.insert("x", x[0]);
    (0..x.len()).map(|i| sums[&i] * vars["g"] + vars["x"]).collect()
}
#[test]
fn matches_differences() {
    let t = HashMap::from([("g", 9.8)]);
    let f = lumped::bind(&[(1, 2.0)], &t);
    covers!(agrees, f, |u: &[f64]| lumped(u, &[(1, 2.0)], &t), points(3, 3, 0.1, 1.0), 5);
}
