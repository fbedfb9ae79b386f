use sparse_jacobian::prelude::*;

type V = f64;

#[sparse_jacobian(wrt = (a, b, c, d, e, g, h, i, j))]
fn f(a: &[V], b: &[V], c: &[V], d: &[V], e: &[V], g: &[V], h: &[V], i: &[V], j: &[V]) -> V {
    a[0] + b[0] + c[0] + d[0] + e[0] + g[0] + h[0] + i[0] + j[0]
}

fn main() {}
