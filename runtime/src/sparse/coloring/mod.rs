//! Colorings of sparsity patterns, which recover a sparse matrix from a few products with it.
//!
//! Columns that share no row can share a color: their sum still shows each entry. One product for each
//! color then gives the whole matrix. A [`Coloring`] does this for any `sprs` pattern, by columns, by rows,
//! by both, or using symmetry: see [`Scheme`].
//!
//! ```
//! use sparse_jacobian::coloring::{Coloring, Scheme};
//! use sparse_jacobian::sprs::{CsMat, TriMat};
//!
//! // An arrowhead: the diagonal, the first row and the first column.
//! let mut entries = TriMat::new((100, 100));
//! for i in 0..100 {
//!     for (row, column) in [(i, i), (0, i), (i, 0)] {
//!         entries.add_triplet(row, column, i as f64);
//!     }
//! }
//! let matrix: CsMat<f64> = entries.to_csr();
//!
//! assert_eq!(Coloring::new(matrix.view(), Scheme::Columns)?.colors(), 100);
//! assert_eq!(Coloring::new(matrix.view(), Scheme::Bicolor)?.colors(), 3);
//!
//! let star = Coloring::new(matrix.view(), Scheme::Star)?;
//! let products = star.compress(matrix.view())?;
//! assert_eq!(products.len(), 2 * 100);
//! assert_eq!(star.decompress(&products)?, matrix);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For a function that cannot be differentiated exactly, [`Coloring::differences`] estimates the Jacobian,
//! and [`check`](check()) tests one from any source.

mod budget;
mod colored;
mod conflicts;
mod finite_differences;
mod graph;
mod heuristics;
mod options;
mod palette;
mod picture;
mod recovery;
mod schemes;

pub use colored::Coloring;
pub use finite_differences::check::check;
pub use finite_differences::comparison::Comparison;
pub use heuristics::order::Order;
pub use options::{ColoringOptions, Effort, Scheme};
pub(crate) use picture::svg;
pub(crate) use schemes::columns::{color_columns, first_clash, lower_bound};
pub(crate) use schemes::ordered::color_star_in_order;

pub use crate::base::ColoringError;
