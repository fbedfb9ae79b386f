//! Small programs whose idioms are hard on a rewrite that sees no types.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

/// The plan is right at all the points, and stores no more entries than the model calls for.
macro_rules! covers {
    ($agrees:ident, $f:expr, $plain:expr, $points:expr, $most:expr) => {
        let stored = $agrees(&$f, $plain, &$points).jacobian().nnz();
        assert!(stored <= $most, "{stored} entries are stored");
    };
}

#[path = "../support/oracle.rs"]
mod oracle;

mod asref_iter_args;
mod best_so_far;
mod black_scholes;
mod builder_chain;
mod cholesky_flat;
mod complex_tridiag;
mod deref_newtype;
mod fft_recursive;
mod generic_struct;
mod ghost_chain;
mod hmm_likelihood;
mod impedance_fit;
mod jacobi_swap;
mod kernel_closures;
mod optional_slices;
mod pid_state;
mod plain_methods_helper;
mod triplet_assembly;
mod units_macro;
mod upwind_refs;
mod view_struct;
