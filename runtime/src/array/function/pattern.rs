//! Finds which elements of the results depend on which elements of the sources.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::{Error, limits, memory, run};
use crate::ir::{Instruction, Loops, NodeKind, Value};
use crate::sparse::Pattern;
use crate::trace::{self, TraceNode};

/// A vector whose `len` elements are the rows or columns `first`, `first + stride` and so on of a matrix.
#[derive(Clone, Copy)]
pub struct Spread {
    pub value: Value,
    pub len: usize,
    pub first: usize,
    pub stride: usize,
}

impl Spread {
    pub fn places(self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.len).map(move |element| self.first + element * self.stride)
    }
}

/// For each element of a vector, the set of columns that reach it.
type Sets = Rc<Vec<TraceNode>>;

/// A sum of at least this many terms is looked up among earlier ones, since the rows of a dense product all have the
/// same terms.
const LONG_SUM: usize = 32;

/// The pattern of the Jacobian. It covers both arms of each select, and depends on no value.
pub fn detect(loops: &Loops, rows: &[Spread], columns: &[Spread]) -> Result<Pattern, Error> {
    let [row_count, cols]: [usize; 2] =
        [rows, columns].map(|side| side.iter().map(|spread| spread.len).sum());
    limits::UNKNOWNS.check(cols)?;
    limits::OUTPUTS.check(row_count)?;
    let (mut unions, mut known) = (trace::DependencyGraph::new(cols)?, FxHashMap::default());
    for spread in columns.iter().filter(|spread| spread.len > 0) {
        known.insert(spread.value, Rc::new(memory::collect(spread.places().map(TraceNode::input))?));
    }

    let (live, lens) = (loops.live(rows.iter().map(|spread| spread.value)), loops.lens());
    let mut last_use = FxHashMap::default();
    live.iter().for_each(|&value| last_use.extend(loops.operands(value).iter().map(|&of| (of, value))));
    rows.iter().for_each(|spread| _ = last_use.remove(&spread.value));
    run::run(|| {
        for value in live {
            let own = sets_of(loops, value, lens[value.index()], &known, &mut unions)?;
            known.extend(own.map(|own| (value, own)));
            for operand in loops.operands(value).iter().filter(|of| last_use.get(of) == Some(&value)) {
                known.remove(operand);
            }
        }
        Ok(())
    })?;

    let mut of_rows = memory::filled(TraceNode::CONSTANT, row_count)?;
    for (spread, own) in rows.iter().filter_map(|spread| Some((spread, known.get(&spread.value)?))) {
        spread.places().zip(own.iter()).for_each(|(row, &set)| of_rows[row] = set);
    }
    unions.pattern(&of_rows)
}

/// The sets of the `len` elements of `value`, unless all are empty.
fn sets_of(
    loops: &Loops,
    value: Value,
    len: usize,
    known: &FxHashMap<Value, Sets>,
    unions: &mut trace::DependencyGraph,
) -> Result<Option<Sets>, Error> {
    let mut operands = loops.operands(value);
    if let Instruction::Apply(op, _) = loops.instruction(value) {
        operands = operands
            .into_iter()
            .zip(op.has_partials())
            .filter_map(|(of, carries)| carries.then_some(of))
            .collect();
    }
    let mut carriers: Vec<&Sets> = operands.iter().filter_map(|operand| known.get(operand)).collect();
    carriers.dedup_by(|a, b| Rc::ptr_eq(a, b));
    let (Some(&first), node) = (carriers.first(), loops.node(value)) else { return Ok(None) };
    if node.is_none() && carriers.len() == 1 {
        return Ok(Some(first.clone()));
    }

    let mut own = memory::with_capacity(len)?;
    let mut join =
        |sets: &mut dyn Iterator<Item = TraceNode>| sets.fold(TraceNode::CONSTANT, |a, b| unions.union(a, b));
    match node.map(|node| (&node.kind, &node.operands)) {
        None => own.extend((0..len).map(|element| join(&mut carriers.iter().map(|sets| sets[element])))),
        Some((NodeKind::Gather(positions), _)) => {
            own.extend(positions.iter().map(|at| at.map_or(TraceNode::CONSTANT, |at| first[at])));
        }
        Some((NodeKind::Sum(starts), _)) => {
            let mut earlier = FxHashMap::default();
            own.extend(starts.spans().map(|span| &first[span]).map(|terms| match terms.len() < LONG_SUM {
                true => join(&mut terms.iter().copied()),
                false => *earlier.entry(terms).or_insert_with(|| join(&mut terms.iter().copied())),
            }));
        }
        Some((NodeKind::Concat, pieces)) => {
            for (piece, len) in pieces {
                match known.get(piece) {
                    Some(sets) => own.extend_from_slice(sets),
                    None => own.resize(own.len() + len, TraceNode::CONSTANT),
                }
            }
        }
        Some(_) => unreachable!("no other node that arrays make has operands"),
    }
    Ok(Some(Rc::new(own)))
}
