//! How one run covers every arm of a branch on differentiated values.
//!
//! `speculation` decides which untaken arms run, and recovers from those that panic. `assignments` keeps each arm's
//! writes from the other arms. `decisions` turns each comparison on a tape into a select or a check.

pub(super) mod assignments;
pub(super) mod decisions;
pub(super) mod speculation;
