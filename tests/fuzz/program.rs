//! One seed's program.

use crate::random::Random;
use crate::writer::{Kind, Writer};

/// From this seed on, numbers pass through extreme magnitudes.
pub const EXTREME: u64 = 1_000_000;

pub struct Program {
    pub seed: u64,
    /// A module with `model`, its constants, and `plain`, which calls it.
    pub source: String,
    /// The name of its types of number. Programs with the same name can be joined into one function.
    pub signature: String,
    in_place: bool,
    /// Whether values may choose more than numbers, so that a plan may refuse another point.
    moves: bool,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let real = if random.one_in(4) { "f32" } else { "f64" };
        let (element, flavor) = match random.below(10) {
            0 => (Kind::Real, "mixing"),
            1 => (Kind::Complex, "mixing"),
            2 => (Kind::Complex, "holomorphic"),
            _ => (Kind::Real, "only_real"),
        };
        let (in_place, moves) = (random.one_in(2), random.one_in(4));
        let flags = [(true, flavor), (in_place, "in_place"), (moves, "moving"), (seed >= EXTREME, "extreme")];
        let flags: Vec<_> = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();

        let n = random.pick(&[3, 4, 5, 6, 9, 9, 13, 18, 37]);
        let links: Vec<_> = (0..n + 2).map(|_| (random.below(n), random.below(n))).collect();
        let size = 20 + random.below(50);
        let items = Writer::new(random, real, element, &flags).write("program", element, size, "");
        let huge = if real == "f32" { 1e22 } else { 1e170 };
        let source = format!(
            "pub const HUGE: {real} = {huge:e}; pub const N: usize = {n}; pub const C: {real} = 0.8; pub const LINKS: [(usize, usize); N + 2] = \
             {links:?}; {}",
            items.unwrap_or_else(|| panic!("the grammar has no program for the seed {seed}")),
        );
        let signature = format!("{}_{real}", if element == Kind::Real { "real" } else { flavor });
        Self { seed, source, signature, in_place, moves }
    }

    /// The same in `f64` and with no attribute, for the oracle.
    pub fn plain_source(&self) -> String {
        let is_ours = |part: &&str| part.starts_with("differentiable") || part.starts_with("sparse_jacobian");
        let mut parts = self.source.split("#[");
        let first = parts.next().unwrap().to_string();
        let rest = parts.map(|part| match is_ours(&part) {
            true => part.split_once(']').unwrap().1.to_string(),
            false => format!("#[{part}"),
        });
        (first + &rest.collect::<String>()).replace("f32", "f64")
    }

    /// Its function, bound to `t` and `p`.
    pub fn bound(&self) -> String {
        let outputs = if self.in_place { ".outputs(N)" } else { "" };
        format!("{{ use program_{}::*; model::bind(t, p, C, &LINKS){outputs} }}", self.seed)
    }

    /// The expression that judges it. It needs the modules `program_SEED` and `plain_SEED`, and the joined function.
    pub fn call(&self) -> String {
        let Self { seed, moves, signature, in_place, .. } = self;
        format!(
            "{{ use program_{seed}::*; judge::program({seed}, N, {moves}, plain_{seed}::plain, plain, \
             |t, p| judge::joined::bind::<{signature}>(({seed}, t, p), {in_place}.then_some(N))) }}"
        )
    }
}
