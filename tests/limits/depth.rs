//! Nothing recurses on the depth of a graph, nor does dropping one.

use sparse_jacobian::Cpu;
use sparse_jacobian::prelude::*;

/// Multiplies and adds in turn. The branch is never taken.
#[sparse_jacobian]
fn chain(x: &[f64], links: usize, branches: bool) -> f64 {
    let mut product = x[0];
    for link in 0..links {
        if branches && product < 0.0 {
            product += x[2];
        }
        product = if link % 2 == 0 { product * x[1] } else { product + x[2] };
    }
    product
}

fn on_a_stack(bytes: usize, links: usize, branches: bool) {
    let work = move || {
        // With m links of each kind, the function is a bᵐ + c (1 + b + .. + bᵐ⁻¹), here at (1, 1, 0).
        let (f, x, m) = (chain::bind(links, branches), [1.0, 1.0, 0.0], (links / 2) as f64);
        let gradient = [1.0, m, m];
        assert_eq!(f.prepare(&x).unwrap().jacobian().data(), gradient);
        assert_eq!(f.gradient(&x).unwrap(), gradient);
        let hessian = f.hessian(&x).unwrap();
        assert_eq!([0, 1, 2].map(|k| hessian[[1, k]]), [m, m * (m - 1.0), m * (m - 1.0) / 2.0]);
        assert_eq!(f.compile(&Cpu::default(), &x).unwrap().jacobian().to_sprs().unwrap().data(), gradient);
    };
    std::thread::Builder::new().stack_size(bytes).spawn(work).unwrap().join().unwrap();
}

/// A frame of 16 bytes for each link would overflow.
#[test]
fn a_long_chain_on_a_small_stack() {
    on_a_stack(192 << 10, 16_000, false);
    on_a_stack(192 << 10, 16_000, true);
}

#[test]
#[ignore = "slow in a debug build"]
fn ten_million_operations_on_two_mebibytes() {
    on_a_stack(2 << 20, 10_000_000, false);
}
