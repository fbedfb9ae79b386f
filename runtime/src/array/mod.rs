//! Arrays on a device, and the derivatives of functions of them.

mod arithmetic;
mod element;
mod executable;
mod function;
mod graph;
mod map;
mod node;
mod raw;
mod rearrange;
mod sparse;
mod storage;
mod sums;
mod symbol;

use std::marker::PhantomData;

pub use element::{Dual, Mix, Number};
pub use function::{Bound, Compiled, Pullback, WithGradient, WithJacobian, WithValue};
#[doc(hidden)]
pub use function::{Outcome, bound};
pub use map::{Zip, zip};
pub use sparse::SparseArray;
pub use symbol::Symbol;

use crate::Device;

/// Numbers of one type `T` in any number of axes, on the device `D`.
#[must_use = "an operation on arrays only returns its result"]
pub struct Array<T, D: Device> {
    raw: raw::Raw<D>,
    element: PhantomData<T>,
}
