//! A rank's rows in the arrays that PETSc and hypre take.

use std::ops::Range;

use num_traits::{Bounded, PrimInt};
use sprs::CsMatView;

use crate::base::Error;

/// The arguments `i`, `j` and `a` of PETSc's `MatCreateMPIAIJWithArrays`, where `I` is its `PetscInt`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PetscRows<'a, I, T> {
    /// Where each row starts among the entries, and the end of the last.
    pub offsets: Vec<I>,
    /// The global column of each entry.
    pub columns: Vec<I>,
    /// Its value.
    pub values: &'a [T],
}

/// The arguments `ncols`, `rows`, `cols` and `values` of hypre's `HYPRE_IJMatrixSetValues`, where `I` is its
/// `HYPRE_Int` and `B` its `HYPRE_BigInt`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HypreRows<'a, I, B, T> {
    /// The number of entries in each row.
    pub counts: Vec<I>,
    /// The global number of each row.
    pub rows: Vec<B>,
    /// The global column of each entry.
    pub columns: Vec<B>,
    /// Its value.
    pub values: &'a [T],
}

impl<'a, I: PrimInt, T> PetscRows<'a, I, T> {
    pub(super) fn new(block: CsMatView<'a, T>) -> Result<Self, Error> {
        let (offsets, columns, values) = block.into_raw_storage();
        Ok(Self {
            offsets: narrowed(offsets.iter().copied())?,
            columns: narrowed(columns.iter().copied())?,
            values,
        })
    }
}

impl<'a, I: PrimInt, B: PrimInt, T> HypreRows<'a, I, B, T> {
    pub(super) fn new(block: CsMatView<'a, T>, rows: Range<usize>) -> Result<Self, Error> {
        let (offsets, columns, values) = block.into_raw_storage();
        let counts = narrowed(offsets.windows(2).map(|pair| pair[1] - pair[0]))?;
        Ok(Self { counts, rows: narrowed(rows)?, columns: narrowed(columns.iter().copied())?, values })
    }
}

fn narrowed<I: PrimInt>(indices: impl Iterator<Item = usize>) -> Result<Vec<I>, Error> {
    indices.map(I::from).collect::<Option<_>>().ok_or_else(|| Error::TooLarge {
        what: "rows, columns or entries",
        limit: <I as Bounded>::max_value().to_usize().unwrap_or(usize::MAX),
        remedy: "use a build of the library with 64-bit indices",
    })
}
