//! A Jacobian whose rows are spread over MPI's ranks.

mod halo;
mod handover;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mpi::traits::{Communicator, Equivalence};
use num_traits::PrimInt;
use sprs::{CsMat, CsMatView};

pub use halo::Halo;
use halo::{agree, starts};
pub use handover::{HypreRows, PetscRows};

use super::RealSignature;
use crate::active::Element;
use crate::base::Error;
use crate::ops::Real;
use crate::plan::{EitherPlan, Function, Options, Prepared, Route, Signature, Statistics, Wanted};

/// One rank's rows of a global Jacobian.
///
/// The function takes the rank's local vector, as [`Halo`] lays it out, and gives the rank's own outputs. The
/// global rows are numbered rank after rank. All ranks must make the same calls of [`prepare`](Self::prepare)
/// and [`evaluate`](Self::evaluate). If one fails, the others get [`Error::OtherRank`], and none hangs.
///
/// ```no_run
/// use mpi::traits::Communicator;
/// use sparse_jacobian::interop::{DistributedPlan, Halo};
/// use sparse_jacobian::prelude::*;
///
/// /// The last unknown is the next rank's first.
/// #[sparse_jacobian]
/// fn ring(x: &[f64]) -> Vec<f64> {
///     x.windows(2).map(|pair| pair[0] * pair[1]).collect()
/// }
///
/// let universe = mpi::initialize().unwrap();
/// let world = universe.world();
/// let next = (world.rank() + 1) % world.size(); // with two ranks or more
/// let halo = Halo::new(&world, 10, &[10 * next as usize])?;
/// let plan = DistributedPlan::prepare(&ring::bind(), halo, &[1.0; 10])?;
/// assert_eq!(plan.jacobian().shape(), (10, 10 * world.size() as usize));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
///
/// `F` is the type of the function that a plan was [compiled](Self::compile) from.
pub struct DistributedPlan<S: Signature, F = ()> {
    halo: Halo,
    local: Vec<S::Real>,
    plan: EitherPlan<S>,
    rows: Range<usize>,
    value: Vec<S::Real>,
    block: CsMat<S::Real>,
    /// For each entry of the block.
    sources: Vec<LocalEntry>,
    /// Keeps what a compiled function has borrowed from changing, as the kernels hold a copy of it.
    borrows: PhantomData<fn() -> F>,
}

/// An entry's place in the local matrix.
struct LocalEntry {
    entry: usize,
    column: usize,
}

impl<S, T> DistributedPlan<S>
where
    S: Signature<Real = T> + RealSignature<T>,
    T: Real + Element + Equivalence,
{
    /// Finds this rank's pattern and colors. The plan holds the results at the point whose share here is `owned`.
    ///
    /// # Errors
    /// As for [`Function::prepare`] and [`Halo::exchange`], on any rank.
    pub fn prepare(f: &impl Function<S>, halo: Halo, owned: &[T]) -> Result<Self, Error> {
        Self::prepare_with(f, halo, owned, Options::default())
    }

    /// The same with other options, which speak of the local vector. `csc` has no effect.
    ///
    /// # Errors
    /// As for [`prepare`](Self::prepare).
    pub fn prepare_with(
        f: &impl Function<S>,
        halo: Halo,
        owned: &[T],
        options: Options,
    ) -> Result<Self, Error> {
        Self::planned(f, &Prepared, halo, owned, options)
    }
}

impl<S, T, F> DistributedPlan<S, F>
where
    S: Signature<Real = T> + RealSignature<T>,
    T: Real + Element + Equivalence,
{
    /// The same as [`prepare`](DistributedPlan::prepare), with this rank's rows compiled for `device`.
    ///
    /// Later, `f` may differ only in the arguments listed in `parameters(..)`. A point that the kernels refuse is left to
    /// a prepared plan, on that rank alone.
    ///
    /// # Errors
    /// As for [`Function::compile`] and [`Halo::exchange`], on any rank.
    pub fn compile(device: &impl Route, f: &F, halo: Halo, owned: &[T]) -> Result<Self, Error>
    where
        F: Function<S>,
    {
        Self::compile_with(device, f, halo, owned, Options::default())
    }

    /// The same with other options, which speak of the local vector. `csc` has no effect.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile).
    pub fn compile_with(
        device: &impl Route,
        f: &F,
        halo: Halo,
        owned: &[T],
        options: Options,
    ) -> Result<Self, Error>
    where
        F: Function<S>,
    {
        Self::planned(f, device, halo, owned, options)
    }

    fn planned(
        f: &impl Function<S>,
        route: &impl Route,
        halo: Halo,
        owned: &[T],
        options: Options,
    ) -> Result<Self, Error> {
        let (mut local, wanted) = (Vec::new(), Wanted { value: false, by_parameters: false });
        halo.exchange(owned, &mut local)?;
        let plan = together(&halo, || route.plan(f, &local, options.csc(false), wanted))?;
        let (starts, rank) = (starts(&halo.ranks, plan.value().len()), halo.ranks.rank() as usize);
        let (rows, value) = (starts[rank]..starts[rank + 1], plan.value().to_vec());
        let (block, sources) = renumbered(plan.jacobian(), &halo);
        Ok(Self { halo, local, plan, rows, value, block, sources, borrows: PhantomData })
    }

    /// Fetches the ghosts, and computes this rank's value and rows.
    ///
    /// # Errors
    /// As for [`Plan::evaluate`](crate::Plan::evaluate), on any rank, or [`Error::ConstantChanged`] in a compiled plan.
    /// Then every rank keeps its previous results.
    pub fn evaluate(&mut self, f: &impl Function<S>, owned: &[T]) -> Result<(), Error> {
        self.halo.exchange(owned, &mut self.local)?;
        together(&self.halo, || self.plan.evaluate(f, &self.local))?;
        let jacobian = self.plan.jacobian();
        if jacobian.nnz() != self.sources.len() {
            (self.block, self.sources) = renumbered(jacobian, &self.halo);
        }
        let entries = self.block.data_mut().iter_mut().zip(&self.sources);
        entries.for_each(|(entry, source)| *entry = jacobian.data()[source.entry]);
        self.value.copy_from_slice(self.plan.value());
        Ok(())
    }

    /// This rank's outputs at the last point.
    pub fn value(&self) -> &[T] {
        &self.value
    }

    /// This rank's rows at the last point, as CSR with sorted global column numbers.
    pub fn jacobian(&self) -> CsMatView<'_, T> {
        self.block.view()
    }

    /// The same rows for PETSc, with indices of the type `I`.
    ///
    /// # Errors
    /// If an index does not fit that type.
    pub fn petsc<I: PrimInt>(&self) -> Result<PetscRows<'_, I, T>, Error> {
        PetscRows::new(self.jacobian())
    }

    /// The same rows for hypre, with counts of the type `I` and indices of the type `B`.
    ///
    /// # Errors
    /// If a count or an index does not fit its type.
    pub fn hypre<I: PrimInt, B: PrimInt>(&self) -> Result<HypreRows<'_, I, B, T>, Error> {
        HypreRows::new(self.jacobian(), self.rows())
    }

    /// This rank's evaluations, with those that its kernels have refused.
    pub fn statistics(&self) -> Statistics {
        self.plan.statistics()
    }

    /// The global numbers of these rows.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// This rank's share of the product of the global Jacobian with a vector whose share here is `owned`.
    /// All ranks must call it.
    ///
    /// # Errors
    /// As for [`Halo::exchange`].
    pub fn multiply(&self, owned: &[T]) -> Result<Vec<T>, Error> {
        let mut local = Vec::new();
        self.halo.exchange(owned, &mut local)?;
        let term = |entry: usize| self.block.data()[entry] * local[self.sources[entry].column];
        Ok(self.block.indptr().iter_outer_sz().map(|row| row.map(term).sum()).collect())
    }

    /// The numbering of the unknowns.
    pub fn halo(&self) -> &Halo {
        &self.halo
    }
}

impl<S: Signature, F> fmt::Debug for DistributedPlan<S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("DistributedPlan");
        fields
            .field("rows", &self.rows)
            .field("halo", &self.halo)
            .field("plan", &self.plan)
            .finish_non_exhaustive()
    }
}

/// Runs the user's function on each rank. A panic is reported to the other ranks too, before it unwinds.
fn together<T>(halo: &Halo, run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(outcome) => agree(&halo.ranks, outcome),
        Err(panic) => {
            _ = agree::<()>(&halo.ranks, Err(Error::Function { message: "a panic".into() }));
            resume_unwind(panic)
        }
    }
}

/// The same rows with global column numbers, and where each of their entries comes from.
fn renumbered<T: Copy>(local: CsMatView<'_, T>, halo: &Halo) -> (CsMat<T>, Vec<LocalEntry>) {
    let source = |(entry, &column)| LocalEntry { entry, column };
    let mut sources: Vec<LocalEntry> = local.indices().iter().enumerate().map(source).collect();
    for row in local.indptr().iter_outer_sz() {
        sources[row].sort_unstable_by_key(|source| halo.global(source.column));
    }
    let (columns, values) =
        sources.iter().map(|source| (halo.global(source.column), local.data()[source.entry])).unzip();
    (
        CsMat::new((local.rows(), halo.unknowns()), local.proper_indptr().into_owned(), columns, values),
        sources,
    )
}
