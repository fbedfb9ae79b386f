//! Gradients and products with the Jacobian, with no matrix and no pattern.

use std::fmt;

use num_traits::{One, Zero};

use super::recorder::{Recorder, narrow, widen};
use crate::active::reverse::{Forward, Product, Reverse, SweepBuffers};
use crate::base::Error;
use crate::plan::model::call::Invalidate;
use crate::plan::{Function, Signature};

/// The Jacobian of the function `S` at one point, known by its products.
///
/// An evaluation runs the function once and keeps the partial derivatives of each operation. Each product then takes
/// one sweep over those. Nothing allocates, unless a path is over twice as long as any before it.
///
/// ```
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian]
/// fn pair(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[1], x[1] * x[1]]
/// }
///
/// let mut linear = pair::bind().linearize(&[1.0, 1.0])?;
/// linear.evaluate(&pair::bind(), &[2.0, 3.0])?;
/// assert_eq!(linear.value(), [6.0, 9.0]);
/// assert_eq!(linear.jvp(&[1.0, 0.0])?, [3.0, 0.0]);
/// assert_eq!(linear.vjp(&[1.0, 0.0])?, [3.0, 2.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct Linearization<S: Signature> {
    recorder: Recorder<S, false>,
    work: SweepBuffers<f64>,
    /// A buffer that is long enough for either product.
    product: Vec<S::Real>,
}

impl<S: Signature> Linearization<S> {
    pub(crate) fn new(f: &impl Function<S>, x: S::Input<'_>) -> Result<Self, Error> {
        let mut recorder = Recorder::new(f, x, false)?;
        recorder.record(f, x)?;
        let product = vec![S::Real::zero(); recorder.unknowns.max(recorder.value.len())];
        let mut work = SweepBuffers::default();
        work.fit(&recorder.tape)?;
        Ok(Self { recorder, work, product })
    }

    /// Moves to the point `x`. `f` may be bound to other constants than before, and may take any other path.
    ///
    /// # Errors
    /// If a length differs from the plan's, or the function fails. The plan stays usable, and until then
    /// gives either its previous results or NaNs.
    pub fn evaluate(&mut self, f: &impl Function<S>, x: S::Input<'_>) -> Result<(), Error> {
        self.recorder.check(f, x)?;
        self.recorder.whole_or_nan(|recorder| {
            recorder.record(f, x)?;
            self.work.fit(&recorder.tape).map(drop)
        })
    }

    /// The function's value at the last point.
    pub fn value(&self) -> &[S::Output] {
        self.recorder.elements()
    }

    /// The rows and columns of the Jacobian: the reals of the output, and of the input.
    pub fn shape(&self) -> (usize, usize) {
        (self.recorder.value.len(), self.recorder.unknowns)
    }

    /// The gradient at the last point.
    ///
    /// # Errors
    /// If the function's value is not one real number.
    pub fn gradient(&mut self) -> Result<&[S::Real], Error> {
        Error::check_scalar(self.recorder.value.len())?;
        self.vjp(&[S::Real::one()])
    }

    /// The product `J v`.
    ///
    /// # Errors
    /// If `v` does not have a number for each real of the input.
    pub fn jvp(&mut self, v: &[S::Real]) -> Result<&[S::Real], Error> {
        Error::check_vector("the direction", self.recorder.unknowns, v.len())?;
        let (product, length) = (Forward(&self.recorder.tape), self.recorder.value.len());
        Ok(multiply(self.recorder.is_whole.then_some(product), v, &mut self.work, &mut self.product, length))
    }

    /// The product `wᵀ J`.
    ///
    /// # Errors
    /// If `w` does not have a number for each real of the output.
    pub fn vjp(&mut self, w: &[S::Real]) -> Result<&[S::Real], Error> {
        Error::check_vector("the weights", self.recorder.value.len(), w.len())?;
        let (product, length) = (Reverse(&self.recorder.tape), self.recorder.unknowns);
        Ok(multiply(self.recorder.is_whole.then_some(product), w, &mut self.work, &mut self.product, length))
    }
}

/// Writes the product of `matrix` and `vector` to the first `length` numbers of `result`. With no matrix, NaNs.
pub(super) fn multiply<'a, T: crate::ops::Real>(
    matrix: Option<impl Product>,
    vector: &[T],
    work: &mut SweepBuffers<f64>,
    result: &'a mut Vec<T>,
    length: usize,
) -> &'a [T] {
    match matrix {
        Some(matrix) => narrow(matrix.with(work, |slots| widen(vector, slots)), result),
        None => result.invalidate(),
    }
    &result[..length]
}

impl<S: Signature> fmt::Debug for Linearization<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recorder.debug("Linearization", f)
    }
}
