//! How a plan calls the user's function.
//!
//! The macro implements `Signature` and `Model` (`signature`) for each marked function. `call` checks the lengths and
//! runs the twin, which reads its inputs and parameters and writes its outputs through `arguments` and `parameters`.
//!
//! There are three runs that do not belong to one kind of plan: `detect` finds the Jacobian's pattern, `trace` writes
//! the operation tape, and `values` computes the value alone. `by_parameters`, `constrained`, `flatten` and `rebound`
//! wrap a bound function as another. `named` makes structs parameters, and `fingerprint` tells whether a function's
//! constants have changed.

pub(super) mod arguments;
pub(super) mod by_parameters;
pub(super) mod call;
pub(super) mod constrained;
pub(super) mod detect;
pub(super) mod fingerprint;
pub(super) mod flatten;
pub(super) mod named;
pub(super) mod parameter_lengths;
pub(super) mod parameters;
pub(super) mod rebound;
pub(super) mod signature;
pub(super) mod trace;
pub(super) mod values;
