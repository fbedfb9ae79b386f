//! Finds which elements of the results depend on which elements of the sources.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Graph, Kind};
use crate::Error;
use crate::kernel::{Instruction, Value};
use crate::pattern::Pattern;

/// A vector whose `len` elements are the rows or columns `first`, `first + stride` and so on of a matrix.
#[derive(Clone, Copy)]
pub struct Spread {
    pub value: Value,
    pub len: usize,
    pub first: usize,
    pub stride: usize,
}

impl Spread {
    pub fn places(self) -> impl Iterator<Item = usize> {
        (self.first..).step_by(self.stride).take(self.len)
    }
}

/// A set of columns: none, a single one, or a union of earlier sets.
type Set = u32;

const EMPTY: Set = 0;

struct Sets {
    cols: usize,
    /// Where the members of each union start, and the end of the last.
    starts: Vec<usize>,
    members: Vec<Set>,
}

impl Sets {
    fn count(&self) -> usize {
        self.cols + self.starts.len()
    }

    fn members(&self, union: usize) -> &[Set] {
        &self.members[self.starts[union]..self.starts[union + 1]]
    }

    /// The rows of a dense product come one after the other and share one union, which keeps them cheap.
    fn union(&mut self, sets: impl Iterator<Item = Set>) -> Set {
        let start = self.members.len();
        for set in sets {
            if set != EMPTY && self.members[start..].last() != Some(&set) {
                self.members.push(set);
            }
        }
        let is_previous = |union: usize| self.members(union) == &self.members[start..];
        let known = match self.members[start..] {
            [] => EMPTY,
            [only] => only,
            _ if self.starts.len().checked_sub(2).is_some_and(is_previous) => (self.count() - 1) as Set,
            _ => {
                self.starts.push(self.members.len());
                return (self.count() - 1) as Set;
            }
        };
        self.members.truncate(start);
        known
    }

    fn into_pattern(self, rows: &[Set]) -> Result<Pattern, Error> {
        let mut pattern = Pattern::new(self.cols);
        // Stamped with the row, so it needs no clearing.
        let mut seen_by = vec![u32::MAX; self.count()];
        let (mut pending, mut columns) = (Vec::new(), Vec::new());
        for (&set, row) in rows.iter().zip(0..) {
            pending.extend(Some(set).filter(|&set| set != EMPTY));
            while let Some(set) = pending.pop().map(|set| set as usize) {
                if std::mem::replace(&mut seen_by[set], row) != row {
                    match set.checked_sub(self.cols + 1) {
                        Some(union) => pending.extend(self.members(union)),
                        None => columns.push(set - 1),
                    }
                }
            }
            pattern.push_row(columns.drain(..));
            Error::check_limit("entries", pattern.nnz(), super::ELEMENTS.most)?;
        }
        Ok(pattern)
    }
}

impl Graph {
    /// The pattern of the Jacobian. It covers both arms of each choice, and owes nothing to any value.
    pub(crate) fn pattern(&self, rows: &[Spread], columns: &[Spread]) -> Result<Pattern, Error> {
        let [row_count, cols]: [usize; 2] =
            [rows, columns].map(|side| side.iter().map(|spread| spread.len).sum());
        Error::check_limit("unknowns or outputs", cols.max(row_count), super::ELEMENTS.most)?;
        let mut sets = Sets { cols, starts: vec![0], members: Vec::new() };
        let single =
            |spread: &Spread| (spread.value, spread.places().map(|column| column as Set + 1).collect());
        let mut known: FxHashMap<Value, Rc<[Set]>> =
            columns.iter().filter(|spread| spread.len > 0).map(single).collect();

        let (cone, lens) = (self.cone(rows.iter().map(|spread| spread.value)), self.lens());
        let mut last_use = FxHashMap::default();
        cone.iter().for_each(|&value| last_use.extend(self.operands(value).iter().map(|&of| (of, value))));
        rows.iter().for_each(|spread| _ = last_use.remove(&spread.value));
        for value in cone {
            Error::check_limit("operations", sets.count() + lens[value.index()], Set::MAX as usize)?;
            let own = self.sets_of(value, &known, &mut sets);
            known.extend(own.map(|own| (value, own)));
            for operand in self.operands(value).iter().filter(|of| last_use.get(of) == Some(&value)) {
                known.remove(operand);
            }
        }

        let mut of_rows = vec![EMPTY; row_count];
        for (spread, own) in rows.iter().filter_map(|spread| Some((spread, known.get(&spread.value)?))) {
            spread.places().zip(own.iter()).for_each(|(row, &set)| of_rows[row] = set);
        }
        sets.into_pattern(&of_rows)
    }

    /// The set of each element of `value`, unless all are empty.
    fn sets_of(
        &self,
        value: Value,
        known: &FxHashMap<Value, Rc<[Set]>>,
        sets: &mut Sets,
    ) -> Option<Rc<[Set]>> {
        if let Instruction::Apply(op, arguments) = self.instruction(value) {
            let carriers = arguments.iter().zip(op.carries()).filter(|&(_, carries)| carries);
            let mut carriers: Vec<_> = carriers.filter_map(|(argument, _)| known.get(argument)).collect();
            carriers.dedup_by(|a, b| Rc::ptr_eq(a, b));
            let union = |element| sets.union(carriers.iter().map(|own: &&Rc<[Set]>| own[element]));
            return match carriers[..] {
                [] => None,
                [only] => Some(only.clone()),
                [first, ..] => Some((0..first.len()).map(union).collect()),
            };
        }
        let link = self.link_of(value)?;
        let own = link.operands.iter().find_map(|(operand, _)| known.get(operand))?;
        Some(match &link.kind {
            Kind::Gather(positions) => positions.iter().map(|at| at.map_or(EMPTY, |at| own[at])).collect(),
            Kind::Sum(starts) => starts.spans().map(|span| sets.union(own[span].iter().copied())).collect(),
            Kind::Concat | Kind::Source { .. } => {
                let piece = |&(operand, len): &(Value, usize)| {
                    let own = known.get(&operand);
                    (0..len).map(move |element| own.map_or(EMPTY, |own| own[element]))
                };
                link.operands.iter().flat_map(piece).collect()
            }
        })
    }
}
