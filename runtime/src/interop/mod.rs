//! Adapters for other crates, each behind the feature of its name. Nothing else depends on them.

#[cfg(feature = "nalgebra")]
pub mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

/// Keeps the conversion traits to sprs's matrices.
#[cfg(any(feature = "faer", feature = "nalgebra"))]
pub trait Sealed {}

#[cfg(any(feature = "faer", feature = "nalgebra"))]
impl<T, P, I, D> Sealed for sprs::CsMatBase<T, usize, P, I, D>
where
    P: std::ops::Deref<Target = [usize]>,
    I: std::ops::Deref<Target = [usize]>,
    D: std::ops::Deref<Target = [T]>,
{
}
