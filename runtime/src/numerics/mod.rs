//! The pieces of a model that a compiled plan could not follow if they were written by hand.
//!
//! A [`Table`] finds its interval with no decision on values, and [`implicit`](implicit()) differentiates a root with no
//! regard to the loop that found it. Both are written once, on the numbers of any mode.

mod implicit;
mod inverse;
mod table;

pub use implicit::implicit;
pub use table::{Table, Table2d, Table2dF32, TableF32};
