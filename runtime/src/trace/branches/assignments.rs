//! Assignments inside arms, recorded so that every arm can run and none disturbs another.
//!
//! An assignment does not replace a variable's number. It puts a choice there: the new number under
//! the decisions that lead to this arm, and the old one otherwise. A read follows the choice by the
//! decisions that lead to the reader. Nothing has to be undone, so this works through any reference,
//! closure or helper. Once the branch is over, the choice counts as the union of its outcomes.

use crate::active::{Active, Mode};
use crate::base::run::Stamped;
use crate::ops::Real;
use crate::trace::pattern::graph::Choice;
use crate::trace::{Recording, Site, TraceNode};

/// A recorded number of either precision.
#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    pub(crate) value: f64,
    pub(crate) node: TraceNode,
}

impl Recorded {
    #[inline]
    pub(crate) fn constant(value: f64) -> Self {
        Self { value, node: TraceNode::CONSTANT }
    }

    /// A number from another run halts this one.
    #[inline(always)]
    pub(crate) fn stamped(value: f64, id: Stamped) -> Self {
        Self { value, node: TraceNode::of(id) }
    }

    #[inline]
    pub(crate) fn id(self) -> Stamped {
        Stamped::own(self.node.0)
    }

    #[inline]
    pub(crate) fn of<T: Real, M: Mode<Tangent<T> = Stamped>>(number: Active<T, M>) -> Self {
        Self::stamped(number.value.widened(), number.tangent)
    }

    #[inline]
    pub(crate) fn active<T: Real, M: Mode<Tangent<T> = Stamped>>(self) -> Active<T, M> {
        Active { value: T::of(self.value), tangent: self.id() }
    }

    #[inline]
    pub(crate) fn is_same(self, other: Self) -> bool {
        self.node == other.node && self.value.to_bits() == other.value.to_bits()
    }
}

/// A branch on the path to the running arm.
#[derive(Clone, Copy)]
pub(crate) struct Decision {
    /// An id that tells this evaluation of a condition from all others.
    pub(crate) condition: u64,
    /// The condition's node, if there is a tape.
    pub(crate) test: TraceNode,
    /// The condition's actual value.
    pub(crate) actual: bool,
    /// The arm that is running. It differs from `actual` while the run speculates.
    pub(crate) taken: bool,
    pub(crate) site: Site,
}

impl Decision {
    pub(crate) fn is_speculative(&self) -> bool {
        self.taken != self.actual
    }
}

impl Recording {
    pub(crate) fn read(&self, mut number: Recorded) -> Recorded {
        if let Some(tape) = &self.tape {
            return self.read_on_tape(tape, number);
        }
        for decision in &self.path {
            if let Some(outcomes) = self.outcomes(number, decision) {
                number = outcomes[usize::from(decision.taken)];
            }
        }
        number
    }

    pub(crate) fn overwrite(&mut self, old: Recorded, new: Recorded) -> Recorded {
        let (seen, new) = (self.read(old), self.read(new));
        self.on_tape(|tape| tape.assigned(seen, new));
        self.select_from(0, old, new)
    }

    /// `old`, but `new` where the decisions from `depth` on lead to the running arm.
    pub(crate) fn select_from(&mut self, depth: usize, old: Recorded, new: Recorded) -> Recorded {
        let Some(&decision) = self.path.get(depth) else { return new };
        let (mut outcomes, own) =
            (self.outcomes(old, &decision).unwrap_or([old; 2]), usize::from(decision.taken));
        outcomes[own] = self.select_from(depth + 1, outcomes[own], new);
        match &mut self.tape {
            Some(tape) => tape.select(decision.test, outcomes[1], outcomes[0]),
            None => Recorded {
                value: outcomes[usize::from(decision.actual)].value,
                node: self.graph.choose(Choice { condition: decision.condition, outcomes }),
            },
        }
    }

    /// What `number` is where the decision's condition fails and where it holds, if it is a choice by that.
    #[inline]
    fn outcomes(&self, number: Recorded, decision: &Decision) -> Option<[Recorded; 2]> {
        if let Some(tape) = &self.tape {
            let [test, yes, no] = tape.select_of(number.node)?;
            return (test == decision.test).then(|| [tape.number(no), tape.number(yes)]);
        }
        let choice = self.graph.choice(number.node)?;
        (choice.condition == decision.condition).then_some(choice.outcomes)
    }

    /// What a branch yields when one arm gave `actual` and another gave `other`.
    pub(crate) fn merge(&mut self, actual: Recorded, other: Recorded) -> Recorded {
        if self.tape.is_some() {
            // An exact tape rules the other arm out by a check.
            let Some(test) = self.unknown_test(true) else { return actual };
            return self.on_tape(|tape| tape.select(test, actual, other)).unwrap_or(actual);
        }
        let node = match self.graph.union(actual.node, other.node) {
            TraceNode::CONSTANT if actual.value.to_bits() != other.value.to_bits() => TraceNode::STEPPED,
            node => node,
        };
        Recorded { node, ..actual }
    }
}
