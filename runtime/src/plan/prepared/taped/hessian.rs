//! Sparse Hessians, of one output or of a Lagrangian.

use std::fmt;

use num_traits::Float;
use sprs::{CsMat, CsMatView};

use super::compression::{BYTES_PER_ENTRY, Compression, Guard};
use super::hvp::{HvpPlan, Multipliers};
use super::strict::Strict;
use crate::active::reverse::{Hessian, LANES, SweepBuffers, SweepLanes};
use crate::base::Error;
use crate::ops::Real;
use crate::plan::model::call::Invalidate;
use crate::plan::model::trace::trace_for_second_order;
use crate::plan::prepared::colors::storage;
use crate::plan::{Function, Options, Signature};
use crate::sparse::Pattern;
use crate::sparse::coloring::color_star_in_order;
use crate::trace::{Arms, second_order_pattern};

/// The pattern, colors and memory for evaluating the Hessian of the function `S` again and again.
///
/// For a function of several outputs it is the Hessian of their sum, each times its multiplier. The
/// pattern holds for all multipliers, and is guarded like that of a [`Plan`](crate::Plan). Nothing
/// allocates, unless the plan is strict, the pattern grows, eigenvalues tie, or a path is over twice as long as any
/// before it.
///
/// ```
/// use sparse_jacobian::{Options, prelude::*};
///
/// /// The objective, then the constraints.
/// #[sparse_jacobian]
/// fn problem(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[0] + x[2], x[0] * x[1] - 1.0]
/// }
///
/// let (f, lower) = (problem::bind(), Options::default().lower_triangle(true));
/// let mut plan = f.prepare_lagrangian(&[1.0; 3], &[1.0, 0.0], lower)?;
/// plan.evaluate_lagrangian(&f, &[2.0, 0.5, 0.0], &[1.0, 3.0])?;
/// let entries: Vec<_> = plan.hessian().into_iter().map(|(&value, place)| (place, value)).collect();
/// assert_eq!(entries, [((0, 0), 2.0), ((1, 0), 3.0)]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct HessianPlan<S: Signature> {
    products: HvpPlan<S>,
    options: Options,
    current: Symmetric<S::Real>,
    strict: Option<Strict<S, true>>,
}

impl<S: Signature> HessianPlan<S> {
    pub(crate) fn new(
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: Multipliers<'_, S>,
        mut options: Options,
    ) -> Result<Self, Error> {
        options.check_for_hessian()?;
        let _span = tracing::info_span!("prepare_hessian").entered();
        let products = HvpPlan::new(f, x, multipliers)?;
        let unknowns = products.recorder.unknowns;
        let mut pattern = match options.pattern.take() {
            Some(pattern) => symmetrized(&pattern?, unknowns)?,
            None => detect(f, x)?,
        };
        if options.diagonal {
            pattern = pattern.with_diagonal()?;
        }
        let strict = options.strict.then(|| Strict::new(f, x)).transpose()?;
        let mut plan = Self { products, strict, current: Symmetric::new(pattern, &options)?, options };
        tracing::info_span!("evaluate").in_scope(|| plan.read_or_grow(f, x, true))?;
        Ok(plan)
    }

    /// Computes the value, the gradient and the Hessian at `x`. `f` may be bound to other constants than before.
    ///
    /// # Errors
    /// If the value is not one real number, a length differs from the plan's, the function fails, or the
    /// pattern no longer holds. The plan stays usable, and until then holds either its previous results or NaNs.
    pub fn evaluate(&mut self, f: &impl Function<S>, x: S::Input<'_>) -> Result<(), Error> {
        self.evaluate_for(f, x, None)
    }

    /// The same for the sum of the outputs, each times its multiplier.
    ///
    /// # Errors
    /// As for [`evaluate`](Self::evaluate), but there must be a multiplier for each real of the output.
    pub fn evaluate_lagrangian(
        &mut self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: &[S::Real],
    ) -> Result<(), Error> {
        self.evaluate_for(f, x, Some(multipliers))
    }

    fn evaluate_for(
        &mut self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: Multipliers<'_, S>,
    ) -> Result<(), Error> {
        self.products.check(f, x, multipliers)?;
        self.whole_or_nan(|plan| {
            let changed = plan.products.run(f, x, multipliers)?;
            plan.read_or_grow(f, x, changed)
        })
    }

    fn read_or_grow(&mut self, f: &impl Function<S>, x: S::Input<'_>, changed: bool) -> Result<(), Error> {
        self.strict.iter_mut().try_for_each(|strict| strict.check(f, x))?;
        let mut violation = self.current.read(&self.products, changed, self.options.is_guarded())?;
        if violation.is_some() && self.options.grow {
            self.current = Symmetric::new(self.current.pattern.union(&detect(f, x)?)?, &self.options)?;
            violation = self.current.read(&self.products, true, true)?;
        }
        violation.map_or(Ok(()), |row| Err(Error::PatternChanged { row }))
    }

    /// The function's value at the last point.
    pub fn value(&self) -> &[S::Output] {
        self.products.value()
    }

    /// The gradient at the last point.
    pub fn gradient(&self) -> &[S::Real] {
        self.products.gradient()
    }

    /// The Hessian at the last point, with sorted indices, and symmetric to the bit.
    ///
    /// It is CSR with both triangles, unless [`Options::csc`] or [`Options::lower_triangle`] was set.
    pub fn hessian(&self) -> CsMatView<'_, S::Real> {
        self.current.matrix.view()
    }

    /// Consumes the plan, and returns the Hessian at the last point.
    pub fn into_hessian(self) -> CsMat<S::Real> {
        self.current.matrix
    }

    /// The number of directions that each evaluation propagates.
    pub fn colors(&self) -> usize {
        self.current.colors
    }
}

fn detect<S: Signature>(f: &impl Function<S>, x: S::Input<'_>) -> Result<Pattern, Error> {
    let _span = tracing::info_span!("detect").entered();
    // The guard checks the pattern, so the trace need not be exact.
    let (trace, outputs) = trace_for_second_order(f, x, Arms::Possible, Some(2))?;
    second_order_pattern(&trace, &outputs)
}

/// A user's pattern, which may be one triangle.
fn symmetrized(pattern: &Pattern, unknowns: usize) -> Result<Pattern, Error> {
    match [pattern.rows(), pattern.cols()].into_iter().find(|&found| found != unknowns) {
        Some(found) => Err(Error::OptionLength { option: "pattern", expected: unknowns, found }),
        None => pattern.union(&pattern.transposed()),
    }
}

/// The results for one pattern, with the maps that give them.
struct Symmetric<T> {
    /// The pattern, with both triangles.
    pattern: Pattern,
    colors: usize,
    compression: Compression,
    /// Stored places, `(from, to)`: the entries that are copies of their mirror images.
    mirrors: Vec<(u32, u32)>,
    matrix: CsMat<T>,
    guard: Guard,
    work: SweepBuffers<SweepLanes>,
}

impl<T: Real> Symmetric<T> {
    fn new(pattern: Pattern, options: &Options) -> Result<Self, Error> {
        let _span = tracing::info_span!("color", entries = pattern.nnz()).entered();
        pattern.check_memory(BYTES_PER_ENTRY)?;
        let colors = color_star_in_order(&pattern, LANES);
        let lower = options.lower_triangle.then(|| pattern.lower_triangle());
        let stored = lower.as_ref().unwrap_or(&pattern);
        let (structure, places) = storage(stored, options.csc);
        let place = |row, column| stored.position(row, column).map(|entry| places[entry]);
        let mut mirrors = Vec::new();
        // An entry stands alone where its column's color is not above its row's.
        let compression = Compression::new(&pattern, &colors, |row, column| {
            let (low, high) = (row.min(column), row.max(column));
            let own = place(high, low).filter(|_| (colors[column], column) <= (colors[row], row))?;
            mirrors.extend(place(low, high).filter(|&mirror| mirror != own).map(|mirror| (own, mirror)));
            Some(own)
        });
        let colors = pattern.columns().iter().map(|&column| colors[column] as usize + 1).max().unwrap_or(0);
        let (matrix, (guard, work)) = (structure.map(|()| T::zero()), Default::default());
        Ok(Self { pattern, colors, compression, mirrors, matrix, guard, work })
    }

    /// Fills the matrix, and returns a row for which the pattern does not hold, if there is one.
    fn read(
        &mut self,
        products: &HvpPlan<impl Signature>,
        changed: bool,
        guarded: bool,
    ) -> Result<Option<usize>, Error> {
        let Self { compression, guard, .. } = self;
        let (tape, hessian, entries) =
            (&products.recorder.tape, Hessian(&products.curvature), self.matrix.data_mut());
        compression.read(&hessian, self.work.fit_both(tape)?, entries);
        self.mirrors.iter().for_each(|&(from, to)| entries[to as usize] = entries[from as usize]);
        if !guarded {
            return Ok(None);
        }
        let violation = guard
            .by_structure(changed, |work| Ok(compression.find_violation(&hessian, work.fit_both(tape)?)))?;
        guard.past_zeros.fit_both(tape)?;
        Ok(violation.and_then(|_| compression.find_violation(&hessian, &mut guard.past_zeros)))
    }
}

impl<S: Signature> Invalidate for HessianPlan<S> {
    fn invalidate(&mut self) {
        self.products.invalidate();
        self.current.matrix.data_mut().fill(S::Real::nan());
    }
}

impl<S: Signature> fmt::Debug for HessianPlan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.products.recorder.debug("HessianPlan", f)
    }
}
