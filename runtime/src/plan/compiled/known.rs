//! The values that are in memory, and what is known of their derivatives.

use super::flow::Slot;

/// A derivative with respect to `key`: a column, or past the columns, an earlier known value.
#[derive(Clone, Copy)]
pub(super) struct Partial {
    pub(super) key: u32,
    pub(super) slot: Slot,
}

/// A number among the [`Knowns`].
pub(super) type Known = u32;

pub(super) struct Knowns {
    pub(super) columns: usize,
    values: Vec<Slot>,
    /// Whether tasks that read it take it for an unknown of their own, and leave the chain rule to sums.
    opaque: Vec<bool>,
    starts: Vec<u32>,
    partials: Vec<Partial>,
}

impl Knowns {
    pub(super) fn new(columns: usize) -> Self {
        Self { columns, values: Vec::new(), opaque: Vec::new(), starts: vec![0], partials: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    /// The values and their derivatives.
    pub(super) fn size(&self) -> usize {
        self.len() + self.partials.len()
    }

    pub(super) fn push(
        &mut self,
        value: Slot,
        partials: impl Iterator<Item = Partial>,
        opaque: bool,
    ) -> Known {
        self.values.push(value);
        self.opaque.push(opaque);
        self.partials.extend(partials);
        self.starts.push(self.partials.len() as u32);
        self.len() as Known - 1
    }

    #[inline]
    pub(super) fn value(&self, known: Known) -> Slot {
        self.values[known as usize]
    }

    #[inline]
    pub(super) fn is_opaque(&self, known: Known) -> bool {
        self.opaque[known as usize]
    }

    #[inline]
    pub(super) fn partials(&self, known: Known) -> &[Partial] {
        &self.partials[self.starts[known as usize] as usize..self.starts[known as usize + 1] as usize]
    }

    #[inline]
    pub(super) fn key(&self, known: Known) -> u32 {
        self.columns as u32 + known
    }

    /// The value that `key` stands for, unless it is a column.
    #[inline]
    pub(super) fn behind(&self, key: u32) -> Option<Known> {
        key.checked_sub(self.columns as u32)
    }
}
