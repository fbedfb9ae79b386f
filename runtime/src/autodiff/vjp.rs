//! Reverse mode: the product of weights with the Jacobian.
//!
//! Each map is reversed once, as a second map that repeats the forward work of its row, so nothing is taped. The
//! transpose of a gather is a segmented sum, which needs no atomics.

use rustc_hash::{FxHashMap, FxHashSet};

use super::body;
use super::chain_rule::{Rule, plus};
use crate::ir::{Body, Loops, Map, Node, NodeKind, Positions, Run, Slot, Value, Vector};

/// The adjoints of `inputs`, given those of the values in `seeds`.
pub fn vjp(loops: &mut Loops, seeds: &[(Value, Value)], inputs: &[Value]) -> Vec<Value> {
    sweep(loops, seeds, inputs).0
}

/// The gradient of the sum of `value` times `weights`, by `inputs` end to end.
pub fn gradient(loops: &mut Loops, weighted: (Value, Value), inputs: &[Vector]) -> Vector {
    gradient_with_local_ones(loops, weighted, inputs).0
}

/// What [`gradient`] gives, and the local gradient of each map that it has reversed.
pub(super) fn gradient_with_local_ones(
    loops: &mut Loops,
    weighted: (Value, Value),
    inputs: &[Vector],
) -> (Vector, Vec<LocalGradient>) {
    let (sources, lens): (Vec<Value>, Vec<usize>) = inputs.iter().copied().unzip();
    let (adjoints, local_gradients) = sweep(loops, &[weighted], &sources);
    ((loops.concat(adjoints.into_iter().zip(lens.iter().copied())), lens.iter().sum()), local_gradients)
}

/// Pairs of an operand and a result of one reversed map, where the results are the gradient of one number by the
/// operands. So their derivatives by those operands are symmetric.
pub(super) type LocalGradient = Vec<(Value, Value)>;

fn sweep(loops: &mut Loops, seeds: &[(Value, Value)], inputs: &[Value]) -> (Vec<Value>, Vec<LocalGradient>) {
    let live = loops.live(seeds.iter().map(|&(value, _)| value));
    // An empty input is the constant zero.
    let mut active: FxHashSet<Value> =
        inputs.iter().copied().filter(|&input| !loops.is_zero(input)).collect();
    for &value in &live {
        if loops.operands(value).iter().any(|operand| active.contains(operand)) {
            active.insert(value);
        }
    }
    let (zero, lens, results) = (loops.constant(0.0), loops.lens(), loops.results_by_map(&live));
    let (adjoints, scattered, local_gradients) = Default::default();
    let mut sweep = ReverseSweep { loops, active, adjoints, scattered, local_gradients };
    seeds.iter().for_each(|&(value, adjoint)| sweep.add(value, adjoint));
    for &value in live.iter().rev() {
        sweep.sum_scattered((value, lens[value.index()]));
        match (sweep.loops.node(value).cloned(), sweep.adjoints.get(&value).copied()) {
            (Some(Node { kind: NodeKind::Map(map), operands }), _) => {
                sweep.through_map(&map, &operands, &results[&value])
            }
            (Some(node), Some(adjoint)) => sweep.through_node(&node, adjoint),
            (None, Some(adjoint)) if let Some(rule) = Rule::of(sweep.loops.body(), value) => {
                rule.pull_back(sweep.loops.body(), adjoint)
                    .into_iter()
                    .for_each(|(of, term)| sweep.add(of, term));
            }
            _ => {}
        }
    }
    (inputs.iter().map(|input| *sweep.adjoints.get(input).unwrap_or(&zero)).collect(), sweep.local_gradients)
}

struct ReverseSweep<'a> {
    loops: &'a mut Loops,
    /// The values that depend on an input.
    active: FxHashSet<Value>,
    adjoints: FxHashMap<Value, Value>,
    /// Terms for single elements of an adjoint. All of one vector's go into one sum, however many loops read it.
    scattered: FxHashMap<Value, Scattered>,
    local_gradients: Vec<LocalGradient>,
}

#[derive(Default)]
struct Scattered {
    vectors: Vec<Vector>,
    /// Each term, as an element of one of `vectors`.
    terms: Vec<Slot>,
    /// The element that each term is added to.
    targets: Vec<u32>,
}

impl ReverseSweep<'_> {
    fn add(&mut self, value: Value, term: Value) {
        if self.active.contains(&value) && !self.loops.is_zero(term) {
            let body = self.loops.body();
            self.adjoints.entry(value).and_modify(|sum| *sum = plus(body, *sum, term)).or_insert(term);
        }
    }

    fn through_node(&mut self, node: &Node, adjoint: Value) {
        let whole = node.len();
        match &node.kind {
            NodeKind::Input { .. } | NodeKind::Table(_) | NodeKind::Map(_) | NodeKind::Result(_) => {}
            NodeKind::Pick(_) => self.scatter(node, adjoint),
            NodeKind::Gather(at) => {
                let (operand, len) = node.operands[0];
                let term = self.loops.scatter(adjoint, whole, &at.inverse(len));
                self.add(operand, term);
            }
            NodeKind::Sum(starts) => {
                let segments =
                    starts.spans().zip(0..).map(|(span, sum)| Run::new(sum, 0, span.len())).collect();
                let term = self.loops.gather(adjoint, whole, &segments);
                self.add(node.operands[0].0, term);
            }
            NodeKind::Concat => {
                let mut end = 0;
                for &(piece, len) in &node.operands {
                    end += len;
                    let term = self.loops.gather(adjoint, whole, &Run::over(end - len..end).into());
                    self.add(piece, term);
                }
            }
        }
    }

    /// `results` are the live ones, with their numbers.
    fn through_map(&mut self, map: &Map, operands: &[Vector], results: &[(Value, usize)]) {
        let (results, adjoints): (Vec<Value>, Vec<Value>) = results
            .iter()
            .filter_map(|(own, number)| Some((map.results[*number], self.adjoints.get(own)?)))
            .unzip();
        let (mut code, mut loads, mut sources) = (Body::default(), Vec::new(), Vec::new());
        let results = code.inline(&map.body, &results, |code, load| {
            let (operand, value) = (operands[load].0, self.loops.load(code, &mut loads, operands[load].0));
            let is_new = self.active.contains(&operand) && !sources.contains(&(operand, value));
            sources.extend(is_new.then_some((operand, value)));
            value
        });
        let weighs_by_an_operand = adjoints.iter().any(|adjoint| loads.contains(adjoint));
        let seed =
            |(result, adjoint)| (result, [(0, self.loops.load(&mut code, &mut loads, adjoint))].into());
        let seeds: Vec<_> = results.into_iter().zip(adjoints).map(seed).collect();
        let (operands, sources): (Vec<Value>, Vec<Value>) = sources.into_iter().unzip();
        let adjoints = body::reverse(&mut code, &seeds, &sources);
        let (operands, results): (Vec<Value>, Vec<Value>) = operands
            .into_iter()
            .zip(adjoints)
            .filter_map(|(operand, own)| Some((operand, *own.get(&0)?)))
            .unzip();
        let terms = self.loops.map(Map { rows: map.rows, body: code, results }, &loads);
        let gradient: LocalGradient = operands.into_iter().zip(terms).collect();
        self.local_gradients.extend((!weighs_by_an_operand).then(|| gradient.clone()));
        for (operand, term) in gradient {
            match self.loops.node(operand).cloned() {
                Some(node @ Node { kind: NodeKind::Gather(_) | NodeKind::Pick(_), .. }) => {
                    self.scatter(&node, term)
                }
                _ => self.add(operand, term),
            }
        }
    }

    /// Notes each element of `adjoint` as a term for the element that `node`, a gather or a pick, has read.
    fn scatter(&mut self, node: &Node, adjoint: Value) {
        let mut rows_by_operand = vec![Vec::new(); node.operands.len()];
        match &node.kind {
            NodeKind::Pick(slots) => {
                slots
                    .iter()
                    .enumerate()
                    .for_each(|(row, slot)| rows_by_operand[slot.vector as usize].push((row, slot.index)));
            }
            NodeKind::Gather(at) => {
                rows_by_operand[0]
                    .extend(at.iter().enumerate().filter_map(|(row, at)| Some((row, at? as u32))));
            }
            _ => unreachable!("only these read single elements"),
        }
        for (&(operand, _), rows) in node.operands.iter().zip(rows_by_operand) {
            if self.active.contains(&operand) && !self.loops.is_zero(adjoint) {
                let Scattered { vectors, terms, targets } = self.scattered.entry(operand).or_default();
                terms.extend(rows.iter().map(|&(row, _)| Slot::new(vectors.len(), row)));
                targets.extend(rows.iter().map(|&(_, target)| target));
                vectors.push((adjoint, node.len()));
            }
        }
    }

    fn sum_scattered(&mut self, (value, len): Vector) {
        if let Some(Scattered { vectors, terms, targets }) = self.scattered.remove(&value) {
            let (count, terms) = (terms.len(), self.loops.read(terms, &vectors));
            let sums = self.loops.scatter(terms, count, &Positions::from_table(targets).inverse(len));
            self.add(value, sums);
        }
    }
}
