//! Decides which values go to memory. All others are computed in the kernel that needs them.

use rustc_hash::FxHashMap;

use crate::ir::{Instruction, Loops, NodeKind, Positions, Run, Value};
use crate::ops::Op;

/// Up to this cost, computing a value again is no slower than storing and loading it.
const CHEAP: usize = 3;

/// Which elements of its operand a kernel needs for some elements of a gather or a concatenation.
#[derive(Clone)]
pub(super) struct Reading {
    pub operand: Value,
    pub positions: Positions,
    /// If there are holes: 0 for those rows, and 1 for the others.
    pub mask: Option<Positions>,
}

/// The elements of a value that is known before any run.
#[derive(Clone, Copy)]
pub(super) enum Constants<'a> {
    Same(f64),
    Listed(&'a [f64]),
}

impl Constants<'_> {
    #[inline]
    pub(super) fn at(self, index: usize) -> f64 {
        match self {
            Self::Same(number) => number,
            Self::Listed(numbers) => numbers[index],
        }
    }
}

pub(super) struct Schedule<'a> {
    pub loops: &'a Loops,
    pub live: Vec<Value>,
    pub lens: Vec<usize>,
    pub is_stored: Vec<bool>,
    /// The first stage of kernels that can use each value. A stored one is computed in the stage before.
    pub ready: Vec<usize>,
    /// All lanes of a tangent go through the same positions.
    selections: FxHashMap<(Positions, Positions), (Positions, Option<Positions>)>,
}

impl<'a> Schedule<'a> {
    pub fn new(loops: &'a Loops, results: &[Value]) -> Self {
        let (size, live) = (loops.size(), loops.live(results.iter().copied()));
        let (is_stored, ready, selections) = (vec![false; size], vec![0; size], FxHashMap::default());
        let mut schedule = Self { loops, live: Vec::new(), lens: loops.lens(), is_stored, ready, selections };
        schedule.choose_stored(&live, results);
        for &value in &live {
            let operands = loops.operands(value).iter().map(|operand| schedule.ready[operand.index()]).max();
            schedule.ready[value.index()] =
                operands.unwrap_or(0) + usize::from(schedule.is_stored[value.index()]);
        }
        Self { live, ..schedule }
    }

    pub fn constants(&self, value: Value) -> Option<Constants<'a>> {
        match self.loops.kind(value) {
            Some(NodeKind::Table(numbers)) => Some(Constants::Listed(numbers)),
            _ => self.loops.as_constant(value).map(Constants::Same),
        }
    }

    /// Goes from the results down, with the *views* of each value: the lists of its elements that kernels need.
    fn choose_stored(&mut self, live: &[Value], results: &[Value]) {
        let (loops, costs) = (self.loops, costs(self.loops, live));
        let mut views = vec![Vec::<Positions>::new(); loops.size()];
        // Whether all of it goes to an output, or into a concatenation that is in memory.
        let mut is_written = vec![false; loops.size()];
        results.iter().for_each(|result| is_written[result.index()] = true);
        for &value in live.iter().rev() {
            let (index, operands) = (value.index(), loops.operands(value));
            let (len, mut own) = (self.lens[index], std::mem::take(&mut views[index]));
            let is_concat = match loops.kind(value) {
                _ if self.constants(value).is_some() => continue,
                Some(NodeKind::Input { .. }) => continue,
                Some(NodeKind::Result(_)) => {
                    self.is_stored[index] = true;
                    continue;
                }
                Some(NodeKind::Pick(_)) => {
                    operands.iter().for_each(|&of| self.is_stored[of.index()] = self.constants(of).is_none());
                    continue;
                }
                kind => kind == Some(&NodeKind::Concat),
            };
            let whole = Positions::identity(len);
            if is_written[index] && !is_concat && !own.contains(&whole) {
                own.push(whole.clone());
            }
            self.is_stored[index] |= match loops.kind(value) {
                None => costs[index] > CHEAP && 2 * own.iter().map(Positions::len).sum::<usize>() > 3 * len,
                Some(_) => own.iter().any(|view| self.reading(value, view).is_none()),
            };
            if self.is_stored[index] || matches!(loops.kind(value), Some(NodeKind::Map(_))) {
                own = if is_concat { Vec::new() } else { vec![whole] };
            }
            if is_concat && (self.is_stored[index] || is_written[index]) {
                operands.iter().for_each(|piece| is_written[piece.index()] = true);
            }
            let mut need = |operand: Value, view: Positions| {
                // These are read where they are, and may have any number of views.
                let is_in_memory = matches!(
                    loops.kind(operand),
                    Some(NodeKind::Input { .. } | NodeKind::Table(_) | NodeKind::Result(_))
                );
                if !is_in_memory && !loops.is_constant(operand) && !views[operand.index()].contains(&view) {
                    views[operand.index()].push(view);
                }
            };
            for view in own {
                match (self.reading(value, &view), loops.node(value)) {
                    (Some(reading), _) => need(reading.operand, reading.positions),
                    (_, Some(node)) if matches!(node.kind, NodeKind::Sum(_)) => {
                        need(operands[0], Positions::identity(node.operands[0].1));
                    }
                    _ => operands.iter().for_each(|&operand| need(operand, view.clone())),
                }
            }
        }
    }

    /// `None` unless the elements `view` of `value` each come from one element of the same operand.
    pub fn reading(&mut self, value: Value, view: &Positions) -> Option<Reading> {
        let node = self.loops.node(value)?;
        match &node.kind {
            NodeKind::Gather(at) => {
                let known = self.selections.entry((at.clone(), view.clone()));
                let (positions, mask) = known.or_insert_with(|| without_holes(at.select(view))).clone();
                Some(Reading { operand: node.operands[0].0, positions, mask })
            }
            NodeKind::Concat => {
                let ((low, high), mut end) = (view.bounds()?, 0);
                let &(operand, len) = node.operands.iter().find(|&&(_, len)| {
                    end += len;
                    low < end
                })?;
                let moved = |run: Run| Run { start: run.start.map(|start| start - (end - len)), ..run };
                (high < end).then(|| Reading { operand, positions: view.with_runs(moved), mask: None })
            }
            _ => None,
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
fn costs(loops: &Loops, live: &[Value]) -> Vec<usize> {
    let mut costs = vec![0_usize; loops.size()];
    for &value in live {
        let operands = loops.operands(value);
        let operands = operands.iter().map(|operand| costs[operand.index()]);
        costs[value.index()] = match loops.instruction(value) {
            Instruction::Constant(_) => 0,
            Instruction::List(_) | Instruction::Call(..) => unreachable!("only a map holds calls"),
            Instruction::Apply(op, _) => {
                let is_simple = matches!(op, Op::ADD | Op::SUB | Op::MUL | Op::NEG | Op::EQUALS | Op::Select);
                operands.fold(if is_simple { 1 } else { CHEAP }, usize::saturating_add)
            }
            Instruction::Load(_) => match loops.kind(value) {
                Some(NodeKind::Gather(_) | NodeKind::Concat) => operands.fold(1, usize::max),
                _ => 1,
            },
        };
    }
    costs
}
