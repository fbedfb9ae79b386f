//! What keeps searches repeatable: work is counted rather than timed, and random numbers have a fixed seed.

/// The most elements in a table of a local search. A search that needs more is skipped.
pub(super) const LARGEST_TABLE: usize = 1 << 25;

/// An allowance of steps, each about one visit to an entry of the pattern.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn new(steps: usize) -> Self {
        Self(steps)
    }

    /// Takes `steps` from the allowance, and tells whether any is left.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}

/// What each stage of the thorough effort may spend on a pattern with `entries`.
pub(super) fn thorough_steps(entries: usize) -> usize {
    64 * entries.min(1 << 11).pow(2)
}

/// How many orderings of `cost` steps each the default effort may try on a pattern with `entries`.
pub(super) fn affordable_orderings(entries: usize, cost: usize) -> usize {
    ((128 * entries + (1 << 23)) / cost.max(1)).max(1)
}

/// Steele, Lea and Flood's SplitMix64 generator.
#[derive(Default)]
pub(super) struct Random(u64);

impl Random {
    /// A number in `0..end`.
    pub(super) fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(bits ^ bits >> 31) * end as u128) >> 64) as usize
    }

    pub(super) fn shuffle<T>(&mut self, items: &mut [T]) {
        for end in (1..items.len()).rev() {
            items.swap(end, self.below(end + 1));
        }
    }
}
