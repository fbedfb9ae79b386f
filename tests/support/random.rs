//! Seeded random numbers, the same on every machine and in every release.

#![allow(dead_code, reason = "each test binary uses a part")]

/// SplitMix64.
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// The place of one of the weights.
    pub fn weighted(&mut self, mut weights: impl Iterator<Item = usize> + Clone) -> usize {
        let (target, mut sum) = (self.below(weights.clone().sum()), 0);
        let reaches = |weight| {
            sum += weight;
            sum > target
        };
        weights.position(reaches).expect("the target is below the sum")
    }

    pub fn within(&mut self, radius: f64) -> f64 {
        self.between(-radius, radius)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }
}
