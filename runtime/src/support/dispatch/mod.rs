//! How a call in a twin finds the callee's twin, although the macro sees no types.
//!
//! A *view* is a stand-in for a call's receiver, whose methods are the twins of the receiver's.
//!
//! | File | Finds the twin of |
//! |---|---|
//! | `types` | A type |
//! | `lookup` | A free or associated function |
//! | `remote` | A method whose `impl` cannot name the twin type |
//! | `pointer` | A method behind `Box`, `Rc` or `Arc` |
//! | `way` | A trait's function with no `self` or with `&mut self` |
//! | `erased` | A method of a `dyn` object, or of a twin type's own trait `impl` |

pub(super) mod erased;
pub(super) mod lookup;
pub(super) mod pointer;
pub(super) mod remote;
pub(super) mod types;
pub(super) mod way;
