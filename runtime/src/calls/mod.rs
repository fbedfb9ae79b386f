//! Turns helpers that decide on values into calls inside a compiled plan's kernels.
//!
//! A tape fixes every decision that is no select. So a helper's twin first runs as usual, and if that has added a
//! check, one call takes the place of all that it wrote. The innermost helper that can become a call does.
//!
//! | File | Job |
//! |---|---|
//! | `outline.rs` | Watches a helper as it is traced, and writes the call |
//! | `outliner.rs` | Collects the routines of one run |
//! | `rules.rs` | Chooses, by an argument's type, how to copy it |
//! | `capture.rs` | Splits an argument into operands, and a template that holds the rest |
//! | `erased.rs` | Holds a template of any type |
//! | `lenders.rs` | Knows which references stay valid, so that one copy serves many calls |
//! | `links.rs` | Lets an argument follow the plan's parameters, in place of many operands |
//! | `routine.rs` | What a plan keeps of a helper: its twins and its templates |
//! | `row.rs` | Rebuilds the arguments for one row, and flattens the result |
//! | `copies.rs` | Writes a row's operands to a thread's copies of the templates |
//! | `batch.rs` | The loop over rows that each helper's twin is built into |
//! | `runner.rs` | Runs a block's rows in batches, on the duals of `jet.rs` |
//! | `second_order.rs` | Runs a row on a tape, for second partials and where the duals fail |

#![allow(missing_docs, reason = "only generated code names what is public here")]

mod batch;
mod capture;
mod copies;
mod erased;
mod jet;
mod lenders;
mod links;
mod outline;
mod outliner;
mod routine;
mod row;
mod rules;
mod runner;
mod second_order;

pub use capture::Argument;
pub use jet::CallJet;
pub use lenders::{Lender, Lenders};
pub(crate) use links::LinkedParameters;
pub use outline::{Outline, ScalarArgument, here, intercepts};
pub(crate) use outliner::{Outlining, outlining};
pub use row::{Failure, RowArguments, RowResults, Taped};
pub use rules::{InPlaceKind, Lifetimes};
#[cfg(feature = "nalgebra")]
pub(crate) use {row::RowMode, rules::OwnedKind};

/// The last rule of each chain. Twins import them all.
pub(crate) mod fallbacks {
    pub use super::lenders::fallbacks::*;
    pub use super::row::fallbacks::*;
    pub use super::rules::fallbacks::*;
}

/// The most operands of a call, and the most results.
const MOST_NUMBERS: usize = 256;
/// The most operands that depend on the input. Each result has a partial by each.
const MOST_VARYING: usize = 64;
/// Of a longer slice of numbers that depend on the input, a call gets only those that the helper has read.
const SHORT_SLICE: usize = 8;

/// Why a helper cannot become a call, and the way out.
pub(crate) type Obstacle = &'static str;

pub(crate) const ON_A_GPU: Obstacle = "a decision on values is recorded there, since a GPU cannot call a helper; compile for `Cpu`, or write it with \
     `Table`, `implicit` and a fixed count of rounds";
const NO_COPY: Obstacle = "a decision on values is recorded there, since the plan cannot own a copy of its helper's arguments; give each \
     constant `Clone`, `Send` and `Sync`";
const BORROWS: Obstacle = "a decision on values is recorded there, since an argument of its helper borrows; let that type own its data";
const OPAQUE_ARGUMENT: Obstacle = "a decision on values is recorded there, since an argument of its helper hides differentiated numbers; pass them \
     in arrays, vectors, tuples or `#[differentiable]` types";
const OPAQUE_RESULT: Obstacle = "a decision on values is recorded there, since its helper returns an `Err` or a part that cannot be compared; \
     return numbers, in arrays, vectors, tuples or `#[differentiable]` types";
const TOO_LARGE: Obstacle = "a decision on values is recorded there, since its helper takes or returns too many numbers; move the decision \
     to a helper for one element of the model";
const NOT_CONSTANT: Obstacle = "a decision on values is recorded there, since a result of some helper that decides is needed as a constant; \
     compute that constant outside the helper";
const UNREAD: Obstacle = "the helper reads an element of a long slice of unknowns or parameters that it did not read when it was \
     recorded; pass it a short array of all the elements that it may need, or make a long table a constant";
const MAY_READ_OTHERS: Obstacle = "the helper decides before it reads from a long slice of unknowns or parameters, and must read only the elements \
     that it read when it was recorded; pass it a short array of all the elements that it may need, or make a long table a constant";
const OTHER_SHAPE: Obstacle = "the helper returns another variant, length or integer than when it was recorded; use that result inside a \
     `#[differentiable]` helper that returns only numbers";
