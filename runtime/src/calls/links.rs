//! Lets a call read a table of parameters as it reads a constant.
//!
//! As operands, all its entries would be copied for each row. Instead the argument is *linked* to the plan's parameters,
//! and a thread writes them to its copy only when they have been set anew. No derivative by them is to be had that way.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use crate::active::{Active, Mode};
use crate::trace::{Recorded, with_tape};

/// An argument with fewer parameters takes them as operands, so that all like it share one template.
const FEWEST_LINKED: usize = 32;

/// The parameters of one plan, end to end, where its calls can read them.
#[derive(Default)]
pub(crate) struct LinkedParameters {
    values: RwLock<Vec<f64>>,
    /// How often they have been set.
    version: AtomicU64,
}

impl LinkedParameters {
    /// Sets them to what `append` adds to an empty list. No kernel of the plan may be running.
    pub(crate) fn set(&self, append: impl FnOnce(&mut Vec<f64>)) {
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        values.clear();
        append(&mut values);
        self.version.fetch_add(1, Ordering::Relaxed);
    }
}

/// The holes of an argument that hold parameters.
pub(super) struct Links {
    source: Arc<LinkedParameters>,
    pub(super) positions: Vec<u32>,
    /// The number of the parameter at each position.
    pub(super) parameters: Vec<u32>,
    /// One of them. As an operand that nothing reads, it tells the compiler that the call is no constant.
    pub(super) anchor: Recorded,
}

impl Links {
    /// Takes the parameters out of `holes`, if they are many.
    pub(super) fn take(holes: &mut Vec<(u32, Recorded)>, source: &Arc<LinkedParameters>) -> Option<Self> {
        if holes.len() < FEWEST_LINKED {
            return None;
        }
        let entries: Range<usize> = with_tape(|tape| tape.parameter_entries());
        let is_parameter = |(_, number): &(u32, Recorded)| entries.contains(&number.node.index());
        let &(_, anchor) = holes.iter().filter(|hole| is_parameter(hole)).nth(FEWEST_LINKED - 1)?;
        let (positions, parameters) = holes
            .extract_if(.., |hole| is_parameter(hole))
            .map(|(position, number)| (position, (number.node.index() - entries.start) as u32))
            .unzip();
        Some(Self { source: source.clone(), positions, parameters, anchor })
    }

    /// Unless `version` is the latest, updates it, reads the parameters into `numbers`, and returns `true`.
    #[inline]
    pub(super) fn read_if_changed<N: Mode>(
        &self,
        version: &mut u64,
        numbers: &mut Vec<Active<f64, N>>,
    ) -> bool {
        let latest = self.source.version.load(Ordering::Relaxed);
        let has_changed = std::mem::replace(version, latest) != latest;
        if has_changed {
            let values = self.source.values.read().unwrap_or_else(PoisonError::into_inner);
            numbers.clear();
            numbers.extend(self.parameters.iter().map(|&number| Active::constant(values[number as usize])));
        }
        has_changed
    }
}
