//! Fuses loops tile by tile, so that a value is read soon after it is written and its memory is used again.
//!
//! Each row of the large loops gets a *time*: the number of its tile. The tiles are divided into chains, one after
//! another, and threads share the chains. A row that needs results of two chains runs after all of them. No row is in
//! two tiles, and each sum keeps its order, so the results have the same bits however the rows are divided.
//!
//! `dependencies` finds which rows read which, `timing` gives the times, and `storage` the new addresses.

mod dependencies;
mod storage;
mod timing;

use std::ops::Range;

use super::pool::ConstantPool;
use super::row_loop::RowLoop;
use super::{StagedKernels, Target};
use crate::ir::{Fusion, Portion, Positions};
use dependencies::{Dependencies, LoopTraits};
use storage::Relocation;
use timing::{AFTER, BEFORE, Timing};

/// A loop of fewer rows is not cut into tiles.
const FEWEST_ROWS: usize = 64;
/// Rows that must keep their order may be parted this often at most, on average.
const SHORTEST_STRETCH: usize = 24;

/// The fused loops are one function there, and its compiler's time grows faster than the square of this.
const MOST_ACCESSES_ON_A_GPU: usize = 200;

pub(super) struct Interleaving {
    dependencies: Dependencies,
    timing: Timing,
    passing: Range<usize>,
    target: Target,
}

impl Interleaving {
    /// `None` if the loops are better run one by one.
    pub(super) fn find(loops: &[RowLoop], passing: Range<usize>, target: Target) -> Option<Self> {
        let _span = tracing::info_span!("interleave").entered();
        let dependencies = Dependencies::new(loops, passing.clone(), target)?;
        let timing = Timing::best(loops, &dependencies, target)?;
        let is_tiled = |traits: &LoopTraits| {
            timing.times[traits.rows.clone()].iter().any(|time| ![BEFORE, AFTER].contains(time))
        };
        let tiled = loops.iter().zip(&dependencies.loops).filter(|(_, traits)| is_tiled(traits));
        let accesses = || tiled.map(|(each, _)| each.loads.len() + each.stores.len()).sum::<usize>();
        (!target.coalesces || accesses() <= MOST_ACCESSES_ON_A_GPU).then_some(Self {
            dependencies,
            timing,
            passing,
            target,
        })
    }

    pub(super) fn emit(
        self,
        loops: Vec<RowLoop>,
        fixed: &mut Vec<f64>,
        pool: &mut ConstantPool,
        staged: &mut StagedKernels,
    ) {
        let Self { dependencies, timing, passing, target } = self;
        let deaths = timing.deaths(&dependencies);
        let mut relocation = Relocation::new(passing, target);
        let (mut before, mut fused, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for (each, traits) in loops.into_iter().zip(&dependencies.loops) {
            let times = &timing.times[traits.rows.clone()];
            if times.iter().all(|&time| time == AFTER) {
                after.push(each);
                continue;
            }
            if times[0] == BEFORE {
                before.push(each);
                continue;
            }
            let late = Positions::listed((0..times.len()).filter(|&row| times[row] == AFTER));
            after.extend((late.len() > 0).then(|| each.select(&late)));
            let tiled = storage::TiledRows::new(&each, traits, &timing, &deaths);
            let each = each.select(&Positions::from_table(tiled.order.clone()));
            relocation.place(&each, traits, &tiled, &timing);
            fused.push((each, tiled.cuts(timing.tiles)));
        }
        let all = before.iter_mut().chain(fused.iter_mut().map(|(each, _)| each)).chain(&mut after);
        relocation.apply(all, fixed, pool);

        staged.extend(before, pool, target);
        let (first, mut runs) = (staged.kernels.len(), Vec::new());
        for (each, cuts) in fused {
            let stage = each.stage;
            for (kernel, cuts) in each.kernels_with_cuts(pool, cuts) {
                runs.push((staged.kernels.len(), cuts));
                staged.push(stage, kernel);
            }
        }
        let mut chains = vec![Vec::new(); timing.chains];
        for tile in 0..timing.tiles {
            let portions = runs
                .iter()
                .map(|(kernel, cuts)| Portion { kernel: *kernel, runs: cuts[tile]..cuts[tile + 1] });
            chains[timing.chain(tile as u32 + 1)].extend(portions.filter(|portion| !portion.runs.is_empty()));
        }
        staged.fusion = Some(Fusion { kernels: first..staged.kernels.len(), chains });
        staged.extend(after, pool, target);
    }
}
