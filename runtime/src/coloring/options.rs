//! What to color, and how hard to try.

use std::fmt;

use super::order::Order;

/// Which products a coloring is for, and how the entries are recovered from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// Products `A v`, as forward mode gives. Columns of one color share no row.
    Columns,
    /// Products `wᵀ A`, as reverse mode gives. Rows of one color share no column.
    Rows,
    /// Products of both kinds, for a matrix with dense rows and dense columns: a star bicoloring. Each
    /// entry stands alone in one of them.
    Bicolor,
    /// Products `A v` of a symmetric matrix. Each entry or its mirror image stands alone in one of them.
    Star,
    /// Products `A v` of a symmetric matrix, often fewer than [`Self::Star`] needs. Entries are recovered
    /// by substitution, so rounding errors add up along the way.
    Acyclic,
}

impl Scheme {
    pub(super) fn is_symmetric(self) -> bool {
        matches!(self, Self::Star | Self::Acyclic)
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Columns => "columns",
            Self::Rows => "rows",
            Self::Bicolor => "bicolor",
            Self::Star => "star",
            Self::Acyclic => "acyclic",
        })
    }
}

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
