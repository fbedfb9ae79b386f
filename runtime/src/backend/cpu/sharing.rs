//! Lets kernels share their code if they differ only in the numbers in their indices, as `lower/repeats.rs` arranges.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::Error;
use crate::ir::{Access, Body, Index, Kernel, LookupSpan, Rows, Value};

/// All that the code of a kernel of one tile depends on.
#[derive(PartialEq, Eq, Hash)]
struct KernelShape<'a> {
    rows: usize,
    strides: Vec<Option<i64>>,
    loads: &'a [Access],
    body: &'a Body,
    stores: &'a [(Value, Access)],
    lookups: Option<LookupSpan>,
}

impl<'a> KernelShape<'a> {
    fn of(Kernel { rows, indices, loads, body, stores, lookups }: &'a Kernel) -> Option<Self> {
        let strides = || indices.iter().map(Index::stride).collect();
        matches!(rows, Rows::Tiles(starts) if starts.len() == 2).then(|| Self {
            rows: rows.count(),
            strides: strides(),
            loads,
            body,
            stores,
            lookups: *lookups,
        })
    }
}

/// What `make` gives for each kernel. It is called only for the first of each shape.
pub(super) fn once_for_each_shape<T>(
    kernels: &[Kernel],
    mut make: impl FnMut(&Kernel) -> Result<T, Error>,
) -> Result<Vec<Arc<T>>, Error> {
    let mut known = FxHashMap::<KernelShape<'_>, Option<Arc<T>>>::default();
    let made = |kernel| {
        let Some(shape) = KernelShape::of(kernel) else { return make(kernel).map(Arc::new) };
        Ok(match known.entry(shape).or_default() {
            Some(earlier) => earlier.clone(),
            none => none.insert(Arc::new(make(kernel)?)).clone(),
        })
    };
    kernels.iter().map(made).collect()
}
