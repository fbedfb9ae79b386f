//! Why a coloring could not be made or used.

use std::fmt;

use crate::base::Scheme;

/// Why a coloring could not be made or used. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColoringError {
    /// The scheme needs a symmetric pattern, but the matrix is not square.
    #[non_exhaustive]
    NotSquare {
        /// The rows and columns of the matrix.
        shape: (usize, usize),
    },
    /// The scheme needs a symmetric pattern, but an entry has no mirror image.
    #[non_exhaustive]
    NotSymmetric {
        /// The row and column of that entry.
        entry: (usize, usize),
    },
    /// The given colors do not determine an entry.
    #[non_exhaustive]
    Unrecoverable {
        /// The row and column of the first such entry.
        entry: (usize, usize),
    },
    /// A given color is higher than any coloring needs.
    #[non_exhaustive]
    ColorTooHigh {
        /// That color.
        color: u32,
        /// How many rows or columns there are to color.
        lines: usize,
    },
    /// The matrix has an entry that the colored pattern lacks.
    #[non_exhaustive]
    OutsidePattern {
        /// The row and column of that entry.
        entry: (usize, usize),
    },
    /// An argument does not fit the pattern.
    #[non_exhaustive]
    Length {
        /// What was counted.
        what: &'static str,
        /// How many the pattern calls for.
        expected: usize,
        /// How many there were.
        found: usize,
    },
    /// Finite differences were asked of a coloring that is not by columns.
    #[non_exhaustive]
    NotByColumns {
        /// The scheme of that coloring.
        scheme: Scheme,
    },
}

impl ColoringError {
    pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }
}

impl fmt::Display for ColoringError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotSquare { shape: (rows, cols) } => {
                write!(f, "a {rows} by {cols} pattern is not symmetric; color its columns, its rows or both")
            }
            Self::NotSymmetric { entry: (row, column) } => write!(
                f,
                "the pattern has entry ({row}, {column}) but not ({column}, {row}); store both triangles, \
                 or color its columns, its rows or both"
            ),
            Self::Unrecoverable { entry } => write!(
                f,
                "entry {entry:?} cannot be recovered under these colors; give its column or its row a color \
                 that sets it apart"
            ),
            Self::ColorTooHigh { color, lines } => {
                write!(f, "color {color} is too high for {lines} rows or columns; number the colors from 0")
            }
            Self::OutsidePattern { entry } => {
                write!(f, "entry {entry:?} is outside the colored pattern; color a pattern that includes it")
            }
            Self::Length { what, expected, found } => {
                write!(f, "found {found} {what}, but the pattern calls for {expected}")
            }
            Self::NotByColumns { scheme } => {
                write!(f, "finite differences cannot use the {scheme} scheme; color with `Scheme::Columns`")
            }
        }
    }
}

impl std::error::Error for ColoringError {}
