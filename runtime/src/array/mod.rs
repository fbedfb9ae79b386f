//! Arrays on a device, and the derivatives of functions of them.
//!
//! ```
//! use sparse_jacobian::{Cpu, Device, array::Array, prelude::*};
//!
//! #[sparse_jacobian]
//! fn heat<D: Device>(u: &Array<f64, D>, k: f64) -> Array<f64, D> {
//!     k * (u.shift(0, 1) - 2.0 * u + u.shift(0, -1)) - u.map(|x| x.powi(4))
//! }
//!
//! let cpu = Cpu::default();
//! let u = Array::from_slice(&cpu, &[1.0; 100])?;
//! let mut plan = heat::bind(0.1).compile(&cpu, &u)?;
//! plan.evaluate(&u)?;
//! assert_eq!((plan.jacobian().nnz(), plan.colors()), (298, 3));
//! # Ok::<(), sparse_jacobian::Error>(())
//! ```
//!
//! [`Array`] has the operations, and [`Bound`] what can be asked of a function.

mod arithmetic;
mod code;
mod element;
mod function;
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

use crate::backend::Device;

/// Numbers of one type `T` in any number of axes, on the device `D`.
///
/// Operations are lazy: each only records what is to be done. [`to_vec`](Self::to_vec), [`as_slice`](Self::as_slice)
/// and [`compute`](Self::compute) run it, fused with those before it. They also report any mistake on the way, such as
/// shapes that do not fit, with its line.
///
/// The operators work element by element, and broadcast their operands to one shape by NumPy's rule.
///
/// ```
/// use sparse_jacobian::{Cpu, array::Array};
///
/// let a = Array::from_slice(&Cpu::default(), &[1.0_f64, 2.0, 3.0, 4.0])?.reshape([2, 2]);
/// assert_eq!((a.dot(&a.sum_axis(0)) * 0.5).to_vec()?, [8.0, 18.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[must_use = "an operation on arrays only returns its result"]
pub struct Array<T, D: Device> {
    raw: raw::Raw<D>,
    element: PhantomData<T>,
}
