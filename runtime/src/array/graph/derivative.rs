//! Forward and reverse mode, each as an addition to the graph.

use rustc_hash::FxHashMap;

use super::{Graph, Kind, Link, Positions, Run};
use crate::base::{Error, limits, memory};
use crate::ir::{Instruction, Value};
use crate::ops::{Kink, Op, sign_argument};

impl Graph {
    /// The tangents of `results` in each of `lanes` directions, given those of the sources in `seeds`.
    ///
    /// Each lane is a vector of its own, so the lanes of an element share one row of a kernel. For more
    /// directions than a row should hold, each tangent is `passes` times as long as its value.
    pub fn forward(
        &mut self,
        seeds: &[(Value, Vec<Value>)],
        results: &[Value],
        lanes: usize,
        passes: usize,
    ) -> Result<Vec<Vec<Value>>, Error> {
        let (zero, lens) = (self.constant(0.0), self.lens());
        let mut tangents: FxHashMap<Value, Vec<Value>> = seeds.iter().cloned().collect();
        // An empty source is this constant.
        tangents.remove(&zero);
        for value in self.cone(results.iter().copied()) {
            if !self.operands(value).iter().any(|operand| tangents.contains_key(operand)) {
                continue;
            }
            let len = lens[value.index()];
            limits::ELEMENTS.check(len.saturating_mul(passes))?;
            let tangent = |of: Value, lane: usize| tangents.get(&of).map_or(zero, |lanes| lanes[lane]);
            let in_each_pass = Positions::identity(len).repeated(passes, 0);
            let mut own = vec![zero; lanes];
            match self.instruction(value) {
                Instruction::Apply(Op::Select, [test, yes, no]) => {
                    let test = self.gather(test, len, &in_each_pass);
                    for (lane, own) in own.iter_mut().enumerate() {
                        *own = self.apply(Op::Select, &[test, tangent(yes, lane), tangent(no, lane)]);
                    }
                }
                Instruction::Apply(op, arguments) => {
                    for (argument, slope) in self.terms(op, arguments, value) {
                        let slope = slope.map(|multiplier| self.gather(multiplier, len, &in_each_pass));
                        for (lane, own) in own.iter_mut().enumerate() {
                            let term = self.times(tangent(argument, lane), slope);
                            *own = self.plus(*own, term);
                        }
                    }
                }
                Instruction::Load(link) => {
                    let link = self.links[link].clone();
                    let (kind, order) = link.in_passes(passes)?;
                    for (lane, own) in own.iter_mut().enumerate() {
                        let operands =
                            link.operands.iter().map(|&(of, len)| (tangent(of, lane), len * passes));
                        let moved = self.link(kind.clone(), operands);
                        *own = self.gather(moved, len * passes, &order);
                    }
                }
                Instruction::Constant(_) => {}
            }
            tangents.insert(value, own);
        }
        Ok(results.iter().map(|result| tangents.get(result).cloned().unwrap_or(vec![zero; lanes])).collect())
    }

    /// Whether `results` are computed through any kink.
    pub fn has_kinks(&self, results: &[Value]) -> bool {
        let is_kink = |value| matches!(self.instruction(value), Instruction::Apply(op, _) if Kink::of(op).is_some() || sign_argument(op).is_some());
        self.cone(results.iter().copied()).into_iter().any(is_kink)
    }

    /// The same `results` on [one side](Kink) of each kink: the one that the tangents in `direction` lead to.
    pub fn on_one_side(
        &mut self,
        direction: &[(Value, Vec<Value>)],
        results: &[Value],
    ) -> Result<Vec<Value>, Error> {
        let mut copies = vec![Value::at(0); self.size()];
        for value in self.cone(results.iter().copied()) {
            let copy = |old: Value| copies[old.index()];
            copies[value.index()] = match self.instruction(value) {
                Instruction::Constant(_) => value,
                Instruction::Load(link) => {
                    let Link { kind, operands } = self.links[link].clone();
                    self.link(kind, operands.into_iter().map(|(old, len)| (copy(old), len)))
                }
                Instruction::Apply(op, arguments) => {
                    let mut arguments = arguments.map(copy);
                    if let Some(k) = sign_argument(op) {
                        let probe = self.forward(direction, &arguments[k..=k], 1, 1)?[0][0];
                        arguments[k] = self.body.leaning(arguments[k], probe);
                    }
                    let ([a, b, _], ordinary) = (arguments, self.apply(op, &arguments));
                    match Kink::of(op) {
                        Some(kink) => {
                            let probes = self.forward(direction, &[a, b], 1, 1)?;
                            self.body.on_one_side(kink, [a, b], [probes[0][0], probes[1][0]], ordinary)
                        }
                        None => ordinary,
                    }
                }
            };
        }
        Ok(results.iter().map(|result| copies[result.index()]).collect())
    }

    /// The adjoints of `sources`, given those of the values in `seeds`.
    pub fn reverse(&mut self, seeds: &[(Value, Value)], sources: &[Value]) -> Vec<Value> {
        let (zero, cone) = (self.constant(0.0), self.cone(seeds.iter().map(|&(value, _)| value)));
        // Only what depends on a source has an entry.
        let mut adjoints: FxHashMap<Value, Value> = sources.iter().map(|&source| (source, zero)).collect();
        adjoints.remove(&zero);
        for &value in &cone {
            if self.operands(value).iter().any(|operand| adjoints.contains_key(operand)) {
                adjoints.insert(value, zero);
            }
        }
        let add = |graph: &mut Self, adjoints: &mut FxHashMap<_, _>, terms: &[(Value, Value)]| {
            for &(value, term) in terms {
                adjoints.entry(value).and_modify(|sum| *sum = graph.plus(*sum, term));
            }
        };
        add(self, &mut adjoints, seeds);
        for &value in cone.iter().rev() {
            if let Some(&adjoint) = adjoints.get(&value).filter(|&&adjoint| adjoint != zero) {
                let terms = self.pulled_back(value, adjoint);
                add(self, &mut adjoints, &terms);
            }
        }
        sources.iter().map(|source| adjoints.get(source).copied().unwrap_or(zero)).collect()
    }

    /// What the `adjoint` of `value` adds to that of each operand.
    fn pulled_back(&mut self, value: Value, adjoint: Value) -> Vec<(Value, Value)> {
        let zero = self.constant(0.0);
        let link = match self.instruction(value) {
            Instruction::Constant(_) => return Vec::new(),
            Instruction::Apply(Op::Select, [test, yes, no]) => {
                let arms = [(yes, [test, adjoint, zero]), (no, [test, zero, adjoint])];
                return arms.map(|(arm, choices)| (arm, self.apply(Op::Select, &choices))).into();
            }
            Instruction::Apply(op, arguments) => {
                let terms = self.terms(op, arguments, value).into_iter();
                return terms.map(|(of, slope)| (of, self.times(adjoint, slope))).collect();
            }
            Instruction::Load(link) => self.links[link].clone(),
        };
        let (whole, mut end) = (link.len(), 0);
        let term = |&(operand, len): &(Value, usize)| {
            end += len;
            let positions = match &link.kind {
                Kind::Gather(at) => return (operand, self.scatter(adjoint, whole, &at.inverse(len))),
                Kind::Sum(starts) => {
                    starts.spans().zip(0..).map(|(span, k)| Run::new(k, 0, span.len())).collect()
                }
                Kind::Concat | Kind::Source { .. } => Run::over(end - len..end).into(),
            };
            (operand, self.gather(adjoint, whole, &positions))
        };
        link.operands.iter().map(term).collect()
    }

    /// Each argument that passes its derivative on, with its slope's multipliers.
    fn terms(&mut self, op: Op, arguments: [Value; 3], result: Value) -> Vec<(Value, [Value; 2])> {
        crate::ir::terms(&mut self.body, op, arguments, result)
    }

    fn times(&mut self, derivative: Value, multipliers: [Value; 2]) -> Value {
        multipliers
            .into_iter()
            .fold(derivative, |product, multiplier| self.apply(Op::STRONG_MUL, &[product, multiplier]))
    }

    fn plus(&mut self, a: Value, b: Value) -> Value {
        match [a, b].map(|term| self.body.as_constant(term) == Some(0.0)) {
            [true, _] => b,
            [_, true] => a,
            _ => self.apply(Op::ADD, &[a, b]),
        }
    }
}

impl Link {
    /// The same link for vectors that hold one pass after another, and the order in which to read its result.
    fn in_passes(&self, passes: usize) -> Result<(Kind, Positions), Error> {
        let (len, in_order) = (self.operands[0].1, Positions::identity(self.len() * passes));
        if let (Kind::Gather(positions) | Kind::Sum(positions), 2..) = (&self.kind, passes) {
            memory::check_memory(positions.bytes().saturating_mul(passes))?;
        }
        Ok(match &self.kind {
            Kind::Gather(positions) => (Kind::Gather(positions.repeated(passes, len)), in_order),
            Kind::Sum(starts) => {
                let firsts = starts.select(&Positions::identity(self.len())).repeated(passes, len);
                (
                    Kind::Sum(firsts.runs().map(|(_, run)| run).chain([Run::one(len * passes)]).collect()),
                    in_order,
                )
            }
            Kind::Concat | Kind::Source { .. } => {
                let lens: Vec<usize> = self.operands.iter().map(|&(_, len)| len * passes).collect();
                (self.kind.clone(), Positions::interleaved(&lens, passes))
            }
        })
    }
}
