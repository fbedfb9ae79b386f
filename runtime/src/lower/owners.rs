//! Divides a loop that scatters over a network, so that each part can run in the order of the outputs that it feeds.
//!
//! A branch of a power grid adds to the rows of two buses. In any order of the branches, one of those is far from the
//! last, and the store waits for memory. So each end, an *owner*, gets a loop of its own, and both compute what they share.

use std::ops::Range;

use super::ARENA;
use super::row_loop::{RowLoop, are_read_sparingly};
use super::tile::Stream;
use crate::ir::{Body, Positions, Value};

/// Smaller outputs stay in the cache.
const FEWEST_OUTPUTS: usize = 1 << 15;
const FEWEST_ROWS: usize = 256;
const MOST_OWNERS: usize = 3;
/// The most instructions that the parts may repeat, for each scattered store.
const REPEATED_PER_STORE: usize = 4;
/// So many rows tell which stores have the same owner.
const SAMPLE: usize = 64;

/// `loops`, with those divided that gain by it. The outputs end where `passing` starts.
pub(super) fn divide(loops: Vec<RowLoop>, passing: &Range<usize>) -> Vec<RowLoop> {
    let scatters = |each: &RowLoop| {
        let is_scattered = |store: &Stream| store.positions.is_table() && store.bounds().0 < passing.start;
        let is_candidate = each.rows() >= FEWEST_ROWS && each.sums.is_none() && !each.body.has_calls();
        each.stores.iter().filter(|(_, store)| is_candidate && is_scattered(store)).count()
    };
    if passing.start < FEWEST_OUTPUTS
        || loops.iter().all(|each| scatters(each) == 0)
        || !are_read_sparingly(&loops, passing)
    {
        return loops;
    }
    let destinations = Destinations::new(&loops, passing);
    let parts = |each: RowLoop| {
        let owners = Some(scatters(&each)).filter(|&stores| stores > 0).and_then(|stores| {
            let owners = owners(&each, &destinations)?;
            let size = |stores: &[usize]| {
                let needed = each.body.needed_for(stores.iter().map(|&store| each.stores[store].0));
                needed.into_iter().filter(|&is_needed| is_needed).count()
            };
            let repeated = owners.iter().map(|stores| size(stores)).sum::<usize>() - size(&owners.concat());
            (owners.len() > 1 && repeated <= REPEATED_PER_STORE * stores).then_some(owners)
        });
        match owners {
            Some(owners) => {
                owners.iter().flat_map(|stores| by_buffers(part(&each, stores), passing.start)).collect()
            }
            None => vec![each],
        }
    };
    loops.into_iter().flat_map(parts).collect()
}

/// For each number that passes between loops, the address of an output that it goes into.
struct Destinations {
    start: usize,
    outputs: Vec<u32>,
}

impl Destinations {
    fn new(loops: &[RowLoop], passing: &Range<usize>) -> Self {
        let mut own = Self { start: passing.start, outputs: vec![0; passing.len()] };
        for each in loops.iter().rev() {
            let mut reads = each
                .reads()
                .filter(|read| read.place.buffer == ARENA && read.bounds().0 < passing.end)
                .peekable();
            if reads.peek().is_some() {
                let destinations = each.for_each_term(&each.stores[0].1.map(|address| own.of(address)));
                for (addresses, destinations) in
                    reads.map(|read| (read.map(|address| address), &destinations))
                {
                    for (address, &destination) in addresses.into_iter().zip(destinations) {
                        if passing.contains(&address) {
                            own.outputs[address - passing.start] = destination;
                        }
                    }
                }
            }
        }
        own
    }

    fn of(&self, address: usize) -> u32 {
        address.checked_sub(self.start).map_or(address as u32, |place| self.outputs[place])
    }
}

/// The stores in groups, within which the destinations rise and fall together. `None` if there are many groups.
fn owners(each: &RowLoop, destinations: &Destinations) -> Option<Vec<Vec<usize>>> {
    // For each group, the sampled rows in the order of its first store's destinations.
    let mut groups: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
    for (number, (_, store)) in each.stores.iter().enumerate() {
        let address = store.addresses();
        let destination = |&row: &usize| destinations.of(address(row));
        let descents = |rows: &[usize]| {
            rows.windows(2).filter(|pair| destination(&pair[1]) < destination(&pair[0])).count()
        };
        match groups.iter_mut().find(|(rows, _)| descents(rows) <= SAMPLE / 8) {
            Some((_, stores)) => stores.push(number),
            None => {
                let mut rows: Vec<usize> = (0..SAMPLE).map(|k| k * each.rows() / SAMPLE).collect();
                rows.sort_by_key(destination);
                groups.push((rows, vec![number]));
            }
        }
        if groups.len() > MOST_OWNERS {
            return None;
        }
    }
    Some(groups.into_iter().map(|(_, stores)| stores).collect())
}

/// The loop that makes only these `stores`.
fn part(whole: &RowLoop, stores: &[usize]) -> RowLoop {
    let (values, streams): (Vec<Value>, Vec<Stream>) =
        stores.iter().map(|&store| whole.stores[store].clone()).unzip();
    let (mut body, mut loads) = (Body::default(), Vec::new());
    let values = body.inline(&whole.body, &values, |body, load| {
        loads.push(whole.loads[load].clone());
        body.load(loads.len() - 1)
    });
    body.seal();
    RowLoop { stage: whole.stage, body, loads, stores: values.into_iter().zip(streams).collect(), sums: None }
}

/// A store may go to the outputs in some rows and be passed on in others. This sets the rows apart in which any store
/// does what it does less often, as the others then need fewer tables.
fn by_buffers(whole: RowLoop, outputs: usize) -> Vec<RowLoop> {
    let mut is_unusual = vec![false; whole.rows()];
    for (_, store) in &whole.stores {
        let is_output = store.map(|address| address < outputs);
        let usual = 2 * is_output.iter().filter(|&&is_output| is_output).count() > whole.rows();
        is_unusual.iter_mut().zip(is_output).for_each(|(is_unusual, own)| *is_unusual |= own != usual);
    }
    let rows = [false, true]
        .map(|wanted| Positions::listed((0..whole.rows()).filter(|&row| is_unusual[row] == wanted)));
    match rows[0].len() >= 8 * FEWEST_ROWS && rows[1].len() > 0 {
        true => rows.iter().map(|rows| whole.select(rows)).collect(),
        false => vec![whole],
    }
}
