//! Gives each row its time. A wish comes first, from one of two orders, and then the earliest time that is possible.

use super::SHORTEST_STRETCH;
use super::dependencies::{Dependencies, Dependency, LoopTraits};
use crate::ir::TILE;
use crate::lower::row_loop::RowLoop;
use crate::lower::{Concurrency, Target};

/// The times of rows that run before all tiles, and after. The tiles count from 1.
pub(super) const BEFORE: u32 = 0;
pub(super) const AFTER: u32 = u32::MAX;
const NO_WISH: u32 = BEFORE;

/// What passes between the loops in one tile on a CPU. A few tiles fit in its second cache.
const TILE_BYTES: usize = 96 << 10;
/// Rows that keep their order go in groups of so many, which fill vectors.
const GROUP: usize = 8;
/// The rows at a chain's ends run apart, and must stay few.
const FEWEST_TILES_IN_CHAIN: usize = 4;
/// A sum of more terms says nothing about which rows are near each other.
const MOST_NEIGHBORS: u32 = 128;

pub(super) struct Timing {
    pub(super) times: Vec<u32>,
    /// The order of the rows within a tile. If this is empty, they keep theirs.
    pub(super) ranks: Vec<u32>,
    pub(super) tiles: usize,
    pub(super) chains: usize,
}

impl Timing {
    /// `None` if no order lets most rows run soon after those that they read.
    pub(super) fn best(loops: &[RowLoop], dependencies: &Dependencies, target: Target) -> Option<Self> {
        let heaviest = dependencies.loops.iter().max_by_key(|each| each.weight())?;
        let rows = match target.concurrency {
            Concurrency::Blocks(_) => TILE,
            Concurrency::Threads(_) => {
                let bytes = dependencies.weight() * target.precision.bytes() / heaviest.rows.len();
                (TILE_BYTES / bytes).max(4 * GROUP).next_multiple_of(GROUP)
            }
        };
        let tiles = heaviest.rows.len().div_ceil(rows);
        let chains = match (target.concurrency, tiles / FEWEST_TILES_IN_CHAIN) {
            (Concurrency::Blocks(blocks), most) => {
                Some(blocks).filter(|blocks| (1..=most).contains(blocks))?
            }
            (Concurrency::Threads(_), 0 | 1) => 1,
            (Concurrency::Threads(threads), most) => {
                threads.unwrap_or_else(rayon::current_num_threads).min(most)
            }
        };
        let timed = |times, ranks| Self { times, ranks, tiles, chains }.made_possible(dependencies);
        let mut best = timed(wishes_in_order(dependencies, heaviest, rows, tiles), Vec::new());
        let mut delay = best.mean_delay(dependencies);
        if delay > 1.0 && !heaviest.keeps_order {
            let ranks = ranks_by_neighborhood(loops, dependencies);
            let nearby = timed(
                ranks.iter().map(|&rank| 1 + (rank as usize * tiles / ranks.len()) as u32).collect(),
                ranks,
            );
            let own = nearby.mean_delay(dependencies);
            (best, delay) = if own < delay { (nearby, own) } else { (best, delay) };
        }
        (delay <= 1.0 + (tiles / chains) as f64 / 4.0 && best.is_balanced(dependencies)).then_some(best)
    }

    /// That of a tile.
    pub(super) fn chain(&self, time: u32) -> usize {
        (time as usize - 1) * self.chains / self.tiles
    }

    /// For each row, the time of its last reader.
    pub(super) fn deaths(&self, dependencies: &Dependencies) -> Vec<u32> {
        let mut deaths = self.times.clone();
        for &Dependency { reader, writer } in &dependencies.all {
            deaths[writer as usize] = deaths[writer as usize].max(self.times[reader as usize]);
        }
        deaths
    }

    /// Turns wishes into times, loop by loop.
    fn made_possible(mut self, dependencies: &Dependencies) -> Self {
        for each in &dependencies.loops {
            let rows = each.rows.clone();
            // For each row, the first and the last time among its writers that do not run before all tiles.
            let mut spans = vec![(AFTER, BEFORE); rows.len()];
            for &Dependency { reader, writer } in dependencies.of(each) {
                let (time, (first, last)) =
                    (self.times[writer as usize], &mut spans[reader as usize - rows.start]);
                (*first, *last) = (if time == BEFORE { *first } else { time.min(*first) }, time.max(*last));
            }
            let waits = spans.iter().any(|&(_, last)| last != BEFORE);
            let time = |(&(first, last), &wish): (&(u32, u32), &u32)| match last {
                BEFORE => wish.max(1),
                AFTER => AFTER,
                _ if self.chain(first) != self.chain(last) => AFTER,
                _ if wish > last && self.chain(wish) == self.chain(last) => wish,
                _ => last,
            };
            let mut times: Vec<u32> = spans.iter().zip(&self.times[rows.clone()]).map(time).collect();
            if each.keeps_order && each.fields > 0 {
                self.group(&mut times, waits);
            }
            let late = times.iter().filter(|&&time| time == AFTER).count();
            let descents = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
            let is_scrambled = each.keeps_order && descents * SHORTEST_STRETCH > rows.len();
            if !each.is_divisible || is_scrambled || 4 * late > 3 * rows.len() || !waits && each.fields == 0 {
                times.fill(if waits { AFTER } else { BEFORE });
            }
            self.times[rows].copy_from_slice(&times);
        }
        self
    }

    /// Gives the rows of each group one time: the last if they wait for others, and else the first. A group ends where
    /// the times jump.
    fn group(&self, times: &mut [u32], waits: bool) {
        let are_close = |&a: &u32, &b: &u32| a == b || a.abs_diff(b) == 1 && self.chain(a) == self.chain(b);
        for group in times.chunk_by_mut(are_close).flat_map(|stretch| stretch.chunks_mut(GROUP)) {
            let own = group.iter().copied();
            group.fill(if waits { own.max() } else { own.min() }.unwrap_or(AFTER));
        }
    }

    /// How many tiles pass between a write and a read, on average. Without tiles it counts as a whole chain.
    fn mean_delay(&self, dependencies: &Dependencies) -> f64 {
        let (deaths, whole) = (self.deaths(dependencies), self.tiles / self.chains + 2);
        let delay = |row: usize| match (self.times[row], deaths[row]) {
            (BEFORE, _) | (_, AFTER) => whole,
            (time, death) => (death - time) as usize,
        };
        let weighted =
            |each: &LoopTraits| each.weight() / each.rows.len() * each.rows.clone().map(delay).sum::<usize>();
        dependencies.loops.iter().map(weighted).sum::<usize>() as f64 / dependencies.weight() as f64
    }

    /// Whether no chain has far more than its share of the work.
    fn is_balanced(&self, dependencies: &Dependencies) -> bool {
        let mut work = vec![0; self.chains];
        for each in &dependencies.loops {
            let tiled = self.times[each.rows.clone()].iter().filter(|time| ![BEFORE, AFTER].contains(time));
            tiled.for_each(|&time| work[self.chain(time)] += each.fields + 1);
        }
        let (most, all) = (work.iter().copied().max().unwrap_or(0), work.iter().sum::<usize>());
        all > 0 && 2 * most * self.chains <= 3 * all
    }
}

/// The `leader` goes through its rows in order, so many to a tile. The other loops follow their readers or writers.
fn wishes_in_order(dependencies: &Dependencies, leader: &LoopTraits, rows: usize, tiles: usize) -> Vec<u32> {
    let mut wishes = vec![NO_WISH; dependencies.rows()];
    wishes[leader.rows.clone()].chunks_mut(rows).zip(1..).for_each(|(tile, time)| tile.fill(time));
    // Gives the rows without a wish the best among those of their neighbors on one side.
    let mut spread = |backward: bool| {
        let is_settled: Vec<bool> = wishes.iter().map(|&wish| wish != NO_WISH).collect();
        let mut pass = |from: u32, to: u32| match (wishes[from as usize], &mut wishes[to as usize]) {
            (wish, _) if wish == NO_WISH || is_settled[to as usize] => {}
            (wish, own) => *own = if backward && *own != NO_WISH { wish.min(*own) } else { wish.max(*own) },
        };
        match backward {
            true => dependencies.all.iter().rev().for_each(|each| pass(each.reader, each.writer)),
            false => dependencies.all.iter().for_each(|each| pass(each.writer, each.reader)),
        }
    };
    [true, false, true].into_iter().for_each(&mut spread);
    for each in &dependencies.loops {
        let unrelated =
            wishes[each.rows.clone()].iter_mut().enumerate().filter(|(_, wish)| **wish == NO_WISH);
        unrelated.for_each(|(row, wish)| *wish = 1 + (row * tiles / each.rows.len()) as u32);
    }
    wishes
}

/// The place of each row in a breadth-first search through the dependencies, as in the Cuthill-McKee ordering.
///
/// It starts from the rows that store to the lowest addresses, so that unconnected parts go through the outputs in order.
fn ranks_by_neighborhood(loops: &[RowLoop], dependencies: &Dependencies) -> Vec<u32> {
    let rows = dependencies.rows();
    let mut terms = vec![0; rows];
    dependencies.all.iter().for_each(|each| terms[each.reader as usize] += 1);
    let near = || dependencies.all.iter().filter(|each| terms[each.reader as usize] <= MOST_NEIGHBORS);
    // Filling a row's list moves its entry here from the list's end to its start.
    let mut starts = vec![0_u32; rows + 1];
    near().for_each(|each| [each.reader, each.writer].into_iter().for_each(|row| starts[row as usize] += 1));
    (1..=rows).for_each(|row| starts[row] += starts[row - 1]);
    let mut neighbors = vec![0; starts[rows] as usize];
    for &Dependency { reader, writer } in near() {
        for (row, neighbor) in [(reader as usize, writer), (writer as usize, reader)] {
            starts[row] -= 1;
            neighbors[starts[row] as usize] = neighbor;
        }
    }

    let (mut order, mut is_queued, mut next) = (Vec::<u32>::with_capacity(rows), vec![false; rows], 0);
    let all = loops.iter().zip(&dependencies.loops);
    let mut seeds: Vec<(u32, u32)> = all
        .flat_map(|(each, traits)| {
            each.stores[0].1.map(|at| at as u32).into_iter().zip(traits.rows.start as u32..)
        })
        .collect();
    // Most loops store in order, which a stable sort makes use of.
    seeds.sort_by_key(|&(address, _)| address);
    for seed in seeds.into_iter().map(|(_, row)| row as usize) {
        order.extend((!std::mem::replace(&mut is_queued[seed], true)).then_some(seed as u32));
        while let Some(row) = order.get(next).map(|&row| row as usize) {
            let own = &neighbors[starts[row] as usize..starts[row + 1] as usize];
            order.extend(
                own.iter().filter(|&&other| !std::mem::replace(&mut is_queued[other as usize], true)),
            );
            next += 1;
        }
    }
    let mut ranks = vec![0; rows];
    order.iter().zip(0..).for_each(|(&row, rank)| ranks[row as usize] = rank);
    ranks
}
