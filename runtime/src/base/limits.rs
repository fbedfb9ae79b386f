//! The limits that docs/reference/limits.md states.

use crate::base::Error;

/// An upper bound on a count, with the words for the error that reports it.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) most: usize,
    what: &'static str,
    remedy: &'static str,
}

const SPLIT: &str = "split it into smaller ones";

// These three limits count real numbers, so a complex number counts twice.
pub(crate) const UNKNOWNS: Limit = Limit::new(1 << 27, "unknowns", SPLIT);
pub(crate) const PARAMETERS: Limit =
    Limit::new(1 << 27, "parameters", "take those that never change out of `parameters(..)`");
pub(crate) const OUTPUTS: Limit =
    Limit::new(1 << 27, "outputs", "check `outputs(..)`, or split it into smaller ones");

/// The entries of a Jacobian or a Hessian. A holomorphic function's entry counts as four.
pub(crate) const ENTRIES: Limit = Limit::new(
    1 << 30,
    "entries",
    "make a sum that many outputs read an unknown of its own, \
     or use `jvp`, `vjp` or `hvp`, which need no matrix",
);

/// The operations in one recording of any kind, its unknowns and parameters included.
pub(crate) const OPERATIONS: Limit = Limit::new(
    1 << 28,
    "recorded operations",
    "look for a loop over all pairs of unknowns, or split it into smaller ones",
);

/// The colors of a plan that colors only columns, or only rows.
pub(crate) const COLORS: Limit = Limit::new(
    1 << 16,
    "colors",
    "leave out `Options::scheme` and `Options::colors`, so that both rows and columns get colors",
);

/// The rows or columns of a matrix that is to be colored, or to become a `SparseArray`.
pub(crate) const LINES: Limit = Limit::new(1 << 28, "rows or columns in one matrix", SPLIT);

/// The numbers that `Coloring::compress` returns: 2³², or one less where a `usize` has 32 bits.
pub(crate) const PRODUCTS: Limit = Limit::new(
    (u32::MAX as usize).saturating_add(1),
    "numbers in the products",
    "use a scheme that needs fewer colors",
);

/// The colors of the Jacobian of a function of arrays, which is colored by columns.
pub(crate) const ARRAY_COLORS: Limit = Limit::new(
    1 << 16,
    "colors",
    "leave the long rows out of the function, and get them from `gradient` or `vjp`",
);

/// The entries and intermediate results of a compiled plan, including constants and the terms of sums. The margin up to
/// 2³¹ is more than one step of `compile` can add.
pub(crate) const COMPILED_NUMBERS: Limit = Limit::new(
    1 << 30,
    "entries and intermediate results in a compiled plan",
    "use `prepare`, or split it into smaller ones",
);

/// The numbers in all look-up tables of a plan. A kernel computes its index as a float, and converts that to 32 bits.
pub(crate) const fn table_numbers(is_single: bool) -> Limit {
    let most = if is_single { 1 << 24 } else { 1 << 30 };
    Limit::new(most, "numbers in its tables", "give them fewer knots, or share them by `clone`")
}

/// The most positions in a list, and so the most elements in an array, or in a step of an operation on it.
pub(crate) const ELEMENTS: Limit = Limit::new(i32::MAX as usize, "elements in one array or step", SPLIT);

#[cfg(feature = "cuda")]
pub(crate) const CUDA_BLOCKS: Limit = Limit::new(i32::MAX as usize, "blocks in one CUDA kernel", SPLIT);

/// The buffers of one CUDA kernel. The tables and the layout take the rest of its arguments.
#[cfg(feature = "cuda")]
pub(crate) const CUDA_BUFFERS: Limit = Limit::new(
    383,
    "arrays in one CUDA kernel",
    "join some of them with `concat`, or `compute` a part first",
);

/// The ghosts that one rank reads or serves. MPI counts in 32 bits.
#[cfg(feature = "mpi")]
pub(crate) const GHOSTS: Limit =
    Limit::new(i32::MAX as usize, "ghosts that one rank reads or serves", "spread it over more ranks");

impl Limit {
    /// The error will say "the problem has more than `most` `what`; `remedy`".
    const fn new(most: usize, what: &'static str, remedy: &'static str) -> Self {
        Self { most, what, remedy }
    }

    pub(crate) fn check(self, count: usize) -> Result<(), Error> {
        if count > self.most { Err(self.exceeded()) } else { Ok(()) }
    }

    pub(crate) fn exceeded(self) -> Error {
        Error::TooLarge { what: self.what, limit: self.most, remedy: self.remedy }
    }
}

/// How many items to add to a full list of a recording, if that is to grow by `factor` and stay within the limit.
pub(crate) fn growth(len: usize, factor: usize) -> Result<usize, Error> {
    OPERATIONS.check(len + 1)?;
    Ok(len.max(16).saturating_mul(factor - 1).min(OPERATIONS.most - len))
}
