//! A plain mesh with unannotated methods and iterators, used from a differentiable helper.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

struct Mesh {
    nodes: Vec<f64>,
    cells: Vec<[usize; 2]>,
}
impl Mesh {
    fn length(&self, c: usize) -> f64 {
        self.nodes[self.cells[c][1]] - self.nodes[self.cells[c][0]]
    }
    fn gauss(&self) -> impl Iterator<Item = (f64, f64)> {
        [(0.2113, 0.5), (0.7887, 0.5)].into_iter()
    }
    fn position(&self, c: usize, xi: f64) -> f64 {
        self.nodes[c] + xi * self.length(c)
    }
}
fn shape(xi: f64) -> [f64; 2] {
    [1.0 - xi, xi]
}
#[differentiable]
fn element(mesh: &Mesh, c: usize, u: [f64; 2], xi: f64, w: f64) -> [f64; 2] {
    let n = shape(xi);
    let value = n[0] * u[0] + n[1] * u[1];
    n.map(|ni| ni * w * mesh.length(c) * (value.exp() - mesh.position(c, xi)))
}
#[sparse_jacobian]
fn assemble(u: &[f64], r: &mut [f64], mesh: &Mesh) {
    for (c, ids) in mesh.cells.iter().enumerate() {
        for (xi, w) in mesh.gauss() {
            for (i, v) in ids.iter().zip(element(mesh, c, ids.map(|i| u[i]), xi, w)) {
                r[*i] += v;
            }
        }
    }
}
#[test]
fn matches_differences() {
    let m = Mesh { nodes: vec![0.0, 0.4, 1.0], cells: vec![[0, 1], [1, 2]] };
    let f = assemble::bind(&m).outputs(3);
    covers!(agrees, f, in_place(3, |u, r| assemble(u, r, &m)), points(3, 3, 0.1, 1.0), 7);
}
