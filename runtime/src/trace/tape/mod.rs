//! The operation tape, which a run in the mode `Trace` writes.
//!
//! `operations` is the tape itself. While it is written, `tables` helps to merge duplicates and `running_sums`
//! rewrites conditional sums. `replay` evaluates and differentiates a finished tape, for nested derivatives, and
//! `inner` differentiates a part of one that is still being written. `calls` puts a call in the place of a helper.

pub(super) mod calls;
pub(super) mod inner;
pub(super) mod operations;
pub(super) mod replay;
mod running_sums;
mod tables;
