//! Makes kernels equal that differ only in where they load and store, as the links of a long chain do.
//!
//! A CPU's code depends on the offsets of accesses, but not on the numbers in an index. So the addresses move there.

use rustc_hash::FxHashSet;

use crate::ir::{Access, Index, Kernel, Rows, TILE};

/// Accesses that are farther apart are unlikely to keep their distance from one kernel to the next.
const WIDEST_GAP: i64 = 32;

/// Turns each short kernel whose body an earlier one has too into a single tile, with its addresses in its indices.
///
/// One with calls stays as it is, so that threads can share its rows.
pub(super) fn make_alike<'a>(kernels: impl Iterator<Item = &'a mut Kernel>) {
    let mut bodies = FxHashSet::default();
    for kernel in
        kernels.filter(|kernel| matches!(kernel.rows, Rows::Count(1..=TILE)) && !kernel.body.has_calls())
    {
        if !bodies.insert(kernel.body.clone()) {
            move_addresses(kernel);
        }
    }
}

/// Gives each cluster of nearby accesses an index of its own, which leads to the first of them.
fn move_addresses(Kernel { rows, indices, loads, stores, .. }: &mut Kernel) {
    let old = std::mem::take(indices);
    *rows = Rows::Tiles(vec![0, rows.count() as u32]);
    let sides: [Vec<&mut Access>; 2] =
        [loads.iter_mut().collect(), stores.iter_mut().map(|(_, store)| store).collect()];
    for mut accesses in sides {
        accesses.sort_by_key(|access| (access.buffer, access.index, access.offset));
        let are_near = |a: &&mut Access, b: &&mut Access| {
            (a.buffer, a.index) == (b.buffer, b.index) && b.offset - a.offset <= WIDEST_GAP
        };
        for cluster in accesses.chunk_by_mut(are_near) {
            let Access { index, offset: first, .. } = *cluster[0];
            for access in cluster {
                (access.index, access.offset) = (indices.len(), access.offset - first);
            }
            indices.push(match old[index].stride() {
                Some(stride) => Index::Runs { starts: vec![first as u32], stride },
                None => {
                    Index::Table(old[index].table().iter().map(|at| at.wrapping_add(first as u32)).collect())
                }
            });
        }
    }
}
