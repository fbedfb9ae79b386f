//! Assignments inside arms, recorded so that every arm can run and none disturbs another.
//!
//! An assignment does not replace a variable's number. It puts a choice there: the new number under
//! the decisions that lead to this arm, and the old one otherwise. A read follows the choice by the
//! decisions that lead to the reader. Nothing has to be undone, so this works through any reference,
//! closure or helper. Once the branch is over, the choice counts as the union of its outcomes.

use super::nodes::Choice;
use super::{Node, Recording, Site, current};
use crate::number::{Active, Mode, Real};

/// A recorded number of either precision.
#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    pub(crate) value: f64,
    pub(crate) node: Node,
}

impl Recorded {
    #[inline]
    pub(crate) fn constant(value: f64) -> Self {
        Self { value, node: Node::CONSTANT }
    }

    #[inline]
    pub(crate) fn of<T: Real, M: Mode<Tangent<T> = Node>>(number: Active<T, M>) -> Self {
        Self { value: number.value.widened(), node: number.tangent }
    }

    #[inline]
    pub(crate) fn active<T: Real, M: Mode<Tangent<T> = Node>>(self) -> Active<T, M> {
        Active { value: T::of(self.value), tangent: self.node }
    }

    #[inline]
    pub(super) fn is_same(self, other: Self) -> bool {
        self.node == other.node && self.value.to_bits() == other.value.to_bits()
    }
}

/// One step on the way to an arm.
#[derive(Clone, Copy)]
pub(crate) struct Decision {
    /// Tells this evaluation of a condition from all others.
    pub(crate) condition: u64,
    /// Its node, if there is a tape.
    pub(crate) test: Node,
    /// What the values say.
    pub(crate) actual: bool,
    /// The way that the run goes.
    pub(crate) taken: bool,
    pub(crate) site: Site,
}

impl Decision {
    pub(crate) fn is_speculative(&self) -> bool {
        self.taken != self.actual
    }
}

#[inline(never)]
pub(super) fn read(number: Recorded) -> Recorded {
    current(|recording| recording.read(number))
}

impl Recording {
    pub(crate) fn read(&self, mut number: Recorded) -> Recorded {
        if let Some(tape) = &self.tape {
            return self.read_on_tape(tape, number);
        }
        for decision in &self.path {
            if let Some(choice) = self.graph.choice(number.node)
                && choice.condition == decision.condition
            {
                number = choice.outcomes[usize::from(decision.taken)];
            }
        }
        number
    }

    pub(crate) fn overwrite(&mut self, old: Recorded, new: Recorded) -> Recorded {
        let (seen, new) = (self.read(old), self.read(new));
        let Some(tape) = &mut self.tape else { return self.overwrite_from(0, old, new) };
        tape.assigned(seen, new);
        self.select_from(0, old, new)
    }

    fn overwrite_from(&mut self, depth: usize, old: Recorded, new: Recorded) -> Recorded {
        let Some(&Decision { condition, actual, taken, .. }) = self.path.get(depth) else { return new };
        let earlier = self.graph.choice(old.node).filter(|choice| choice.condition == condition);
        let mut outcomes = earlier.map_or([old; 2], |choice| choice.outcomes);
        outcomes[usize::from(taken)] = self.overwrite_from(depth + 1, outcomes[usize::from(taken)], new);
        let node = self.graph.choose(Choice { condition, outcomes });
        Recorded { value: outcomes[usize::from(actual)].value, node }
    }

    /// What a branch yields when one arm gave `actual` and another gave `other`.
    pub(crate) fn merge(&mut self, actual: Recorded, other: Recorded) -> Recorded {
        let node = match self.graph.union(actual.node, other.node) {
            Node::CONSTANT if actual.value.to_bits() != other.value.to_bits() => Node::STEPPED,
            node => node,
        };
        Recorded { node, ..actual }
    }
}
