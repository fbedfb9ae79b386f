//! What is particular to the CUDA device. Most of it is skipped unless asked for:
//!
//! ```sh
//! tests/emulated-cuda/run cargo test --features cuda --test cuda -- --include-ignored
//! cargo test --features cuda --test cuda -- --include-ignored --skip emulated   # on a GPU
//! ```

#[path = "../support/allocations.rs"]
mod allocations;
#[path = "../../examples/models/brusselator.rs"]
mod brusselator;
mod buffers;
#[path = "../support/emulator.rs"]
mod emulator;
mod failure;
#[path = "../support/oracle.rs"]
mod oracle;
mod ordering;
mod plans;
mod setup;

type Outcome = Result<(), Box<dyn std::error::Error>>;
