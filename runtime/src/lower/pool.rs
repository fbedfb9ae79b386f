//! The constants that kernels load. They lie at the end of the arena.

use rustc_hash::FxHashMap;

use super::tile::{Stream, StridedPlace};
use crate::ir::Run;

pub(super) struct ConstantPool {
    start: usize,
    numbers: Vec<f64>,
    /// The addresses of single constants, by their bits.
    addresses: FxHashMap<u64, usize>,
}

impl ConstantPool {
    pub(super) fn new(start: usize) -> Self {
        Self { start, numbers: vec![0.0, 1.0], addresses: FxHashMap::default() }
    }

    /// Its first address. Positions 0 and 1 from there hold 0 and 1, for masks.
    pub(super) fn start(&self) -> StridedPlace {
        StridedPlace::in_arena(self.start)
    }

    /// Moves it. Addresses that it has given out must be moved as far.
    pub(super) fn move_to(&mut self, start: usize) {
        self.addresses.values_mut().for_each(|address| *address = *address - self.start + start);
        self.start = start;
    }

    pub(super) fn end(&self) -> usize {
        self.start + self.numbers.len()
    }

    /// The address of `number`, which all who ask for it share.
    pub(super) fn address(&mut self, number: f64) -> usize {
        *self.addresses.entry(number.to_bits()).or_insert_with(|| {
            self.numbers.push(number);
            self.start + self.numbers.len() - 1
        })
    }

    /// Copies of `numbers` in their order, so that reading them needs no table.
    pub(super) fn stream(&mut self, numbers: impl IntoIterator<Item = f64>) -> Stream {
        let first = self.end();
        self.numbers.extend(numbers);
        Stream { place: StridedPlace::in_arena(first), positions: Run::over(0..self.end() - first).into() }
    }

    pub(super) fn into_numbers(self) -> Vec<f64> {
        self.numbers
    }
}
