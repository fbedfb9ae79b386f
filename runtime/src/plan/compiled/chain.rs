//! Finishes the chain rule through opaque values, with sums of products, and lists the Jacobian's entries.
//!
//! Each row is swept in reverse, so a long chain that ends in one row costs its length. A value that
//! several rows reach gets a row of its own, so that they do not each sweep what lies behind it. That is
//! given up where it costs more than all those sweeps could, as along a chain of several states.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::flow::{Flow, Slot};
use super::known::{Known, Knowns, Partial};
use super::room::Room;
use crate::base::Error;

/// With so few rows to sweep, none shares its work: the shared rows could be far longer.
const FEW_ROWS: usize = 16;

/// A slot for each entry of a matrix, by rows.
pub(super) struct Entries {
    pub(super) row_offsets: Vec<i32>,
    pub(super) columns: Vec<i32>,
    pub(super) slots: Vec<Slot>,
}

struct Sweep<'a> {
    knowns: &'a Knowns,
    /// The finished gradients of the values that have rows of their own.
    shared: FxHashMap<Known, Vec<Partial>>,
    /// A column, a weight and a term.
    terms: Vec<(u32, Slot, Slot)>,
    products: Vec<(Slot, Slot)>,
}

pub(super) fn entries(outputs: &[Known], knowns: &Knowns, flow: &mut Flow) -> Result<Entries, Error> {
    let mut sweep = Sweep { knowns, shared: FxHashMap::default(), terms: Vec::new(), products: Vec::new() };
    let unfinished: Vec<Known> =
        outputs.iter().copied().filter(|&output| !is_finished(output, knowns)).collect();
    let (mut room, mut held, mut spent) = (Room::default(), 0, 0);
    for known in shared(&unfinished, knowns) {
        let mut gradient = Vec::new();
        spent += sweep.row(known, flow, |partial| gradient.push(partial));
        if spent / unfinished.len() > knowns.size() {
            (sweep.shared, held) = Default::default();
            break;
        }
        held += gradient.len();
        sweep.shared.insert(known, gradient);
        room.check(flow.size() + held)?;
    }
    let mut entries = Entries { row_offsets: vec![0], columns: Vec::new(), slots: Vec::new() };
    for &output in outputs {
        sweep.row(output, flow, |Partial { key, slot }| {
            entries.columns.push(key as i32);
            entries.slots.push(slot);
        });
        room.check(flow.size() + held + entries.slots.len())?;
        entries.row_offsets.push(entries.slots.len() as i32);
    }
    Ok(entries)
}

/// Whether all its derivatives are with respect to columns.
fn is_finished(known: Known, knowns: &Knowns) -> bool {
    knowns.partials(known).iter().all(|partial| knowns.behind(partial.key).is_none())
}

/// The unfinished values that more than one of `rows` would sweep, the earliest first.
fn shared(rows: &[Known], knowns: &Knowns) -> Vec<Known> {
    const SEVERAL: Known = Known::MAX;
    if rows.len() <= FEW_ROWS {
        return Vec::new();
    }
    let mut sweepers = vec![None; knowns.len()];
    let reach = |sweeper: &mut Option<Known>, row| {
        *sweeper = Some(if sweeper.is_none_or(|own| own == row) { row } else { SEVERAL })
    };
    rows.iter().for_each(|&row| reach(&mut sweepers[row as usize], row));
    let mut shared = Vec::new();
    for known in (0..knowns.len() as Known).rev() {
        let Some(mut row) = sweepers[known as usize] else { continue };
        if row == SEVERAL && !is_finished(known, knowns) {
            shared.push(known);
            row = known;
        }
        for earlier in knowns.partials(known).iter().filter_map(|partial| knowns.behind(partial.key)) {
            reach(&mut sweepers[earlier as usize], row);
        }
    }
    shared.reverse();
    shared
}

impl Sweep<'_> {
    /// Hands the derivatives of `root` to `each`, by increasing column. Returns how many terms they took.
    fn row(&mut self, root: Known, flow: &mut Flow, mut each: impl FnMut(Partial)) -> usize {
        // The terms of each value's adjoint. All are there once every later value has been passed.
        let mut waiting: BTreeMap<Known, Vec<(Slot, Slot)>> = BTreeMap::new();
        let mut next = Some((root, Slot::ONE));
        while let Some((known, adjoint)) = next {
            let own = self.shared.get(&known).map_or(self.knowns.partials(known), Vec::as_slice);
            for &Partial { key, slot } in own {
                match self.knowns.behind(key) {
                    None => self.terms.push((key, adjoint, slot)),
                    Some(earlier) => waiting.entry(earlier).or_default().push(product(adjoint, slot)),
                }
            }
            next = waiting.pop_last().map(|(known, terms)| (known, flow.sum(&terms)));
        }
        self.terms.sort_by_key(|&(column, ..)| column);
        for terms in self.terms.chunk_by(|a, b| a.0 == b.0) {
            self.products.clear();
            let nonzero =
                terms.iter().filter(|&&(_, weight, term)| weight != Slot::ZERO && term != Slot::ZERO);
            self.products.extend(nonzero.map(|&(_, weight, term)| product(weight, term)));
            each(Partial { key: terms[0].0, slot: flow.sum(&self.products) });
        }
        self.terms.drain(..).len()
    }
}

/// A weight and a term. The weight is 1 if either factor is, so that the sum may need no weights.
fn product(a: Slot, b: Slot) -> (Slot, Slot) {
    if b == Slot::ONE { (b, a) } else { (a, b) }
}
