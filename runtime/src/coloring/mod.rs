//! Colorings of sparsity patterns.
