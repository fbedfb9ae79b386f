//! Adapters for other crates, each behind the feature of that crate's name.
//!
//! | Feature | Version | Gives |
//! |---|---|---|
//! | `faer` | 0.24 | `Solver`, `AsFaer` and `Operator` |
//! | `nalgebra` | 0.35 | Its types in differentiated functions and their signatures, and `ToNalgebra` |
//! | `ndarray` | 0.17 | Its arrays in differentiated functions and their signatures |
//! | `diffsol` | 0.20 | `Ode` |
//! | `mpi` | 0.8 | `Halo` and `DistributedPlan` |
//! | `argmin` | 0.11 | `Argmin` |

#[cfg(feature = "argmin")]
mod argmin;
#[cfg(feature = "diffsol")]
mod diffsol;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

#[cfg(feature = "argmin")]
pub use self::argmin::Argmin;
#[cfg(feature = "diffsol")]
pub use self::diffsol::{Ode, Trajectory, WithParameters};
#[cfg(feature = "faer")]
pub use self::faer::solver::{Convergence, Progress, Setback, Solution, Solver, Unsolved};
#[cfg(feature = "faer")]
pub use self::faer::{AsFaer, Operator};
#[cfg(feature = "mpi")]
pub use self::mpi::{DistributedPlan, Halo, HypreRows, PetscRows};
#[cfg(feature = "nalgebra")]
pub use self::nalgebra::ToNalgebra;
pub use crate::plan::RealSignature;

#[cfg(any(feature = "faer", feature = "nalgebra"))]
mod sealed {
    use std::ops::Deref;

    /// Keeps the conversion traits to sprs's matrices.
    pub trait SprsMatrix {}

    impl<T, P, I, D> SprsMatrix for sprs::CsMatBase<T, usize, P, I, D>
    where
        P: Deref<Target = [usize]>,
        I: Deref<Target = [usize]>,
        D: Deref<Target = [T]>,
    {
    }
}
