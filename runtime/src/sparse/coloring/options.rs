//! What to color, and how hard to try.

use super::heuristics::order::Order;
pub use crate::base::Scheme;

/// How much work goes into saving colors. Each effort gives the same colors on every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// The textbook greedy algorithm in one order.
    Greedy(Order),
    /// The best of the orders, of formulas for bands and stencils, and of a few rounds of recoloring.
    #[default]
    Default,
    /// The default, then recoloring and local search. Each stage stops after 2²⁸ steps, or sooner on
    /// a small pattern, which makes some seconds in all. It never ends with more colors than the default.
    Thorough,
}

/// Settings for [`Coloring::with_options`](super::Coloring::with_options).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ColoringOptions {
    pub(super) effort: Effort,
    lanes: usize,
}

impl Default for ColoringOptions {
    fn default() -> Self {
        Self { effort: Effort::Default, lanes: 1 }
    }
}

impl ColoringOptions {
    /// Sets how hard to try.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Says that products are computed `lanes` at a time, where the default is one. With 8 lanes and a
    /// lower bound of 6, the search goes on at 9 colors and ends at 8.
    pub fn lanes(self, lanes: usize) -> Self {
        Self { lanes: lanes.max(1), ..self }
    }

    /// The most colors that cost no more than `bound` of them.
    pub(super) fn goal(self, bound: usize) -> usize {
        bound.next_multiple_of(self.lanes)
    }
}
