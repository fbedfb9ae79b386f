//! The operators in a twin, whose operands may be any mix of plain and twin values.
//!
//! `arithmetic` and `relations` apply an operator directly if its types allow that, and else to lifted copies.
//! `forward` connects a twin type to the operators that the user has implemented.

pub(super) mod arithmetic;
pub(super) mod forward;
pub(super) mod relations;
