//! Decides which values go to memory. All others are computed in the kernel that needs them.

use rustc_hash::FxHashMap;

use super::{Graph, Kind, Link, Positions, Run};
use crate::ir::{Instruction, Value};
use crate::ops::Op;

/// Up to this cost, computing a value again is no slower than storing and loading it.
const CHEAP: usize = 3;

/// Which elements of its operand a kernel needs for some elements of a link.
#[derive(Clone)]
pub struct Reading {
    pub operand: Value,
    pub positions: Positions,
    /// If there are holes: 0 for those rows, and 1 for the others.
    pub mask: Option<Positions>,
}

pub struct Schedule<'a> {
    pub graph: &'a Graph,
    pub lens: Vec<usize>,
    pub is_stored: Vec<bool>,
    /// The first stage of kernels that can use each value. A stored one is computed in the stage before.
    pub ready: Vec<usize>,
    /// All lanes of a tangent go through the same positions.
    selections: FxHashMap<(Positions, Positions), (Positions, Option<Positions>)>,
}

impl<'a> Schedule<'a> {
    pub fn new(graph: &'a Graph, results: &[Value]) -> Self {
        let (size, cone) = (graph.size(), graph.cone(results.iter().copied()));
        let (is_stored, ready) = (vec![false; size], vec![0; size]);
        let mut schedule =
            Self { graph, lens: graph.lens(), is_stored, ready, selections: Default::default() };
        schedule.choose_stored(&cone, results);
        for value in cone {
            let operands = graph.operands(value).iter().map(|operand| schedule.ready[operand.index()]).max();
            schedule.ready[value.index()] =
                operands.unwrap_or(0) + usize::from(schedule.is_stored[value.index()]);
        }
        schedule
    }

    /// Goes from the results down, with the *views* of each value: the lists of its elements that kernels need.
    fn choose_stored(&mut self, cone: &[Value], results: &[Value]) {
        let (graph, costs) = (self.graph, costs(self.graph, cone));
        let mut views = vec![Vec::<Positions>::new(); graph.size()];
        let mut is_written = vec![false; graph.size()];
        results.iter().for_each(|result| is_written[result.index()] = true);
        for &value in cone.iter().rev().filter(|&&value| !graph.is_constant(value)) {
            let (index, link) = (value.index(), graph.link_of(value));
            let (len, mut own) = (self.lens[index], std::mem::take(&mut views[index]));
            let is_concat = link.is_some_and(|link| link.kind == Kind::Concat);
            let whole = Positions::identity(len);
            if is_written[index] && !is_concat && !own.contains(&whole) {
                own.push(whole.clone());
            }
            self.is_stored[index] = match link {
                None => costs[index] > CHEAP && 2 * own.iter().map(Positions::len).sum::<usize>() > 3 * len,
                Some(Link { kind: Kind::Source { .. }, .. }) => continue,
                Some(link) => own.iter().any(|view| self.reading(link, view).is_none()),
            };
            if self.is_stored[index] {
                own = if is_concat { Vec::new() } else { vec![whole] };
            }
            if is_concat && (self.is_stored[index] || is_written[index]) {
                graph.operands(value).iter().for_each(|piece| is_written[piece.index()] = true);
            }
            let mut need = |operand: Value, view: Positions| {
                if !views[operand.index()].contains(&view) {
                    views[operand.index()].push(view);
                }
            };
            for view in own {
                match link.map(|link| (self.reading(link, &view), link.operands[0])) {
                    Some((Some(reading), _)) => need(reading.operand, reading.positions),
                    Some((None, (summed, len))) => need(summed, Positions::identity(len)),
                    None => graph.operands(value).iter().for_each(|&operand| need(operand, view.clone())),
                }
            }
        }
    }

    /// `None` if the elements `view` of `link` do not each come from one element of the same operand.
    pub fn reading(&mut self, link: &Link, view: &Positions) -> Option<Reading> {
        match &link.kind {
            Kind::Source { .. } | Kind::Sum(_) => None,
            Kind::Gather(at) => {
                let known = self.selections.entry((at.clone(), view.clone()));
                let (positions, mask) = known.or_insert_with(|| without_holes(at.select(view))).clone();
                Some(Reading { operand: link.operands[0].0, positions, mask })
            }
            Kind::Concat => {
                let ((low, high), mut end) = (view.bounds()?, 0);
                let &(operand, len) = link.operands.iter().find(|&&(_, len)| {
                    end += len;
                    low < end
                })?;
                let moved = |run: Run| Run { start: run.start.map(|start| start - (end - len)), ..run };
                (high < end).then(|| Reading { operand, positions: view.with_runs(moved), mask: None })
            }
        }
    }
}

/// Positions that are safe to read, and the mask that tells which of them count.
fn without_holes(positions: Positions) -> (Positions, Option<Positions>) {
    if !positions.has_holes() {
        return (positions, None);
    }
    let (spare, _) = positions.bounds().unwrap_or_default();
    let filled = positions.with_runs(|run| Run { start: run.start.or(Some(spare)), ..run });
    (filled, Some(positions.with_runs(|run| Run::new(run.start.is_some().into(), 0, run.len))))
}

/// Roughly how many loads and simple operations one element of each value takes.
fn costs(graph: &Graph, cone: &[Value]) -> Vec<usize> {
    let mut costs = vec![0_usize; graph.size()];
    for &value in cone {
        let operands = graph.operands(value);
        let operands = operands.iter().map(|operand| costs[operand.index()]);
        costs[value.index()] = match graph.instruction(value) {
            Instruction::Constant(_) => 0,
            Instruction::Apply(op, _) => {
                let is_simple = matches!(op, Op::ADD | Op::SUB | Op::MUL | Op::NEG | Op::EQUALS | Op::Select);
                operands.fold(if is_simple { 1 } else { CHEAP }, usize::saturating_add)
            }
            Instruction::Load(link) => match graph.links[link].kind {
                Kind::Source { .. } | Kind::Sum(_) => 1,
                Kind::Gather(_) | Kind::Concat => operands.fold(1, usize::max),
            },
        };
    }
    costs
}
