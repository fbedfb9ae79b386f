//! The kinds of coloring. They are defined here because an error names them.

use std::fmt;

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
    pub(crate) fn is_symmetric(self) -> bool {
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
