//! The handle that a recorded number carries: a node of the dependency graph, or an entry of the operation tape.

use crate::base::limits;
use crate::base::run::Stamped;

/// An index into the graph or the tape, with two flags that spare most operations a look-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TraceNode(pub(crate) u32);

/// A flag: the value depends on the input, but no derivative reaches it.
pub(super) const INERT: u32 = 1 << 31;
/// A flag: the value is a choice or a select, so it depends on which arm reads it.
pub(super) const CHOICE: u32 = 1 << 30;
pub(super) const INDEX: u32 = CHOICE - 1;
const _: () = assert!(limits::OPERATIONS.most <= INDEX as usize);

impl TraceNode {
    pub(crate) const CONSTANT: Self = Self(0);
    /// The result of a piecewise constant function of the input.
    pub(crate) const STEPPED: Self = Self(INERT);

    #[inline]
    pub(super) fn new(index: usize, varies: bool, is_choice: bool) -> Self {
        Self(index as u32 | if varies { 0 } else { INERT } | if is_choice { CHOICE } else { 0 })
    }

    /// The node that a number carries. A number from another run halts this run.
    #[inline(always)]
    pub(crate) fn of(id: Stamped) -> Self {
        Self(id.checked(id.unchecked() & INDEX == 0))
    }

    pub(crate) fn input(column: usize) -> Self {
        Self(column as u32 + 1)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 & INDEX) as usize
    }

    /// Whether a derivative reaches the value.
    #[inline]
    pub(crate) fn varies(self) -> bool {
        self != Self::CONSTANT && self.0 & INERT == 0
    }

    #[inline]
    pub(crate) fn is_choice(self) -> bool {
        self.0 & CHOICE != 0
    }

    /// The node of another value that the same inputs reach.
    #[inline]
    pub(super) fn passed_on(self) -> Self {
        Self(self.0 & !CHOICE)
    }

    #[inline]
    pub(super) fn stepped(self) -> Self {
        if self == Self::CONSTANT { self } else { Self::STEPPED }
    }
}
