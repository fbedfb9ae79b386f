//! The building blocks that the emitters for all kinds of items share.

pub mod generics;
pub mod lenders;
pub mod lookup_macros;
pub mod marker;
pub mod outline;
pub mod scope;
pub mod signature;
pub mod slopes;
pub mod views;
