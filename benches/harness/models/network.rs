//! Power grids of any size: a made-up one with the uneven degrees of a continental grid, or copies of a given one.

use super::random::Random;
use crate::formats::grid::{Branch, Bus, Case};

/// How many buses lie around each substation.
const REGION: usize = 120;

/// A tree of short lines, with loops and substations that bring it to about seven branches for four buses.
pub fn generate(buses: usize) -> Case {
    let mut random = Random::new(0);
    let mut ends = Vec::new();
    for bus in 1..buses {
        ends.push((bus - 1 - random.below(bus.min(10)), bus));
        match random.below(12) {
            0..3 if bus % REGION > 0 => ends.push((bus - bus % REGION, bus)),
            3..9 => ends.push((bus - 1 - random.below(bus.min(REGION)), bus)),
            _ => {}
        }
    }
    let branch = |(from, to)| Branch {
        from,
        to,
        resistance: 0.003 + random.within(0.002),
        reactance: 0.03 + random.within(0.02),
        charging: 0.01,
        tap: 1.0 + random.within(0.05),
        shift: 0.0,
    };
    let branches = ends.into_iter().map(branch).collect();
    let bus = |_| Bus {
        angle: random.within(0.3),
        magnitude: 1.0 + random.within(0.05),
        shunt: (0.0, random.within(0.1)),
    };
    Case { buses: (0..buses).map(bus).collect(), branches }
}

/// Copies of a grid, each tied to the one before. Their admittances differ, so that they share no constants.
pub fn repeat(case: &Case, copies: usize) -> Case {
    let mut whole = Case { buses: Vec::new(), branches: Vec::new() };
    for copy in 0..copies {
        let (first, factor) = (whole.buses.len(), 1.0 + 0.01 * copy as f64);
        let bus = |bus: &Bus| Bus { shunt: (factor * bus.shunt.0, factor * bus.shunt.1), ..*bus };
        let branch = |branch: &Branch| Branch {
            from: first + branch.from,
            to: first + branch.to,
            resistance: branch.resistance / factor,
            reactance: branch.reactance / factor,
            charging: branch.charging * factor,
            ..*branch
        };
        whole.buses.extend(case.buses.iter().map(bus));
        whole.branches.extend(case.branches.iter().map(branch));
        if copy > 0 {
            whole.branches.extend(case.branches.first().map(|tie| Branch { from: first - 1, ..branch(tie) }));
        }
    }
    whole
}
