//! The elementary operations. One table states the value and the partial derivatives of each, for every kind of number.

mod kink;
mod lookup;
mod op;
mod partial;
mod real;
mod rules;
mod special;
pub(crate) mod table;
mod term;

pub(crate) use kink::{Kink, one_sided_sign, probe_direction, sign_argument};
pub use lookup::{FIELDS, Indexes, LookupArray, LookupPool};
pub use op::{BinaryOp, Op, UnaryOp};
pub(crate) use partial::BOOST;
pub use partial::Partial;
pub use real::Real;
pub(crate) use real::{BLOCK, Packed, Primitive};
pub use term::{Scalar, Term};
