//! The compiler's two intermediate representations, and the straight-line code that both are made of.
//!
//! | | Says | Made by | Read by |
//! |---|---|---|---|
//! | [`Body`] | What one iteration computes | all passes | all passes |
//! | [`Loops`] | Which vectors are computed from which, with no addresses | `trace/reroll/`, `array/`, `autodiff/` | `autodiff/`, `lower/` |
//! | [`Program`] | Which kernels run in which order, and where each number lies | `lower/` | `backend/` |

mod body;
mod call;
mod kernel;
mod loops;
mod positions;
mod symbol;

pub use body::{Body, Instruction, Value};
pub use call::{CallOutput, Routine, RoutineRunner};
pub use kernel::{
    Access, Buffer, Fusion, Index, Kernel, LookupSpan, Phase, Portion, Precision, Program, Rows, TILE,
};
pub use loops::{
    Builder, Column, FEWEST_FOR_LITERALS, Layout, Loops, Map, Node, NodeKind, Slot, Vector, transposed,
};
pub use positions::{Inverse, Positions, Run};
