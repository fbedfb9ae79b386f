//! What every other folder may use: errors, limits, allocation that can fail, and the state of a recording run.

mod error;
pub(crate) mod limits;
pub(crate) mod memory;
mod numbering;
pub(crate) mod run;
mod scheme;

pub(crate) use error::ONLY_SLOPES;
pub use error::{ColoringError, Error};
pub(crate) use numbering::Numbering;
pub use scheme::Scheme;

/// A place in the user's source.
pub(crate) type Site = &'static std::panic::Location<'static>;
