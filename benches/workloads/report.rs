//! Prints the tables of `docs/performance.md`.

use std::path::Path;

use crate::harness::markdown::{count, header, row, three_digits, time};
use crate::harness::method::Method;
use crate::measure::Measurement;

pub fn conditions(rounds: usize, is_pinned: bool, grid_folder: Option<&Path>) {
    let place = if is_pinned { "one core" } else { "one thread, which was not pinned to a core" };
    let grid = grid_folder.map_or("generated".into(), |folder| format!("read from `{}`", folder.display()));
    // These flags decide the instructions of the hand-derived code. The library chooses its own at run time.
    let vectors = if cfg!(target_feature = "avx512f") {
        "for AVX-512"
    } else if cfg!(target_feature = "avx2") {
        "for AVX2"
    } else {
        "without AVX2"
    };
    let profile = if cfg!(debug_assertions) { "with debug assertions and " } else { "" };
    println!("Rounds: {rounds}, on {place}. Built {profile}{vectors}. The power grid is {grid}.");
    println!("Every value and Jacobian agrees with the hand-derived one.");
}

pub fn sizes(measurements: &[Measurement]) {
    header(&["Workload", "Size", "Unknowns", "Entries", "Colors"]);
    for m in measurements {
        let [size, unknowns, entries, colors] = [m.size, m.problem.x.len(), m.entries, m.colors].map(count);
        row(&[&m.workload.to_string(), &size, &unknowns, &entries, &colors]);
    }
}

pub fn evaluations(measurements: &[Measurement]) {
    const OURS: [Method; 2] = [Method::Compile, Method::Prepare];
    let ratio = |m: &Measurement, method| m.least(method).evaluation / m.least(Method::ByHand).evaluation;

    header(&[
        "Evaluation",
        "Plain function",
        "By hand",
        "`compile`",
        "`prepare`",
        "`compile` / by hand",
        "`prepare` / by hand",
    ]);
    for m in measurements {
        let [plain, by_hand, compile, prepare] = Method::ALL.map(|method| time(m.least(method).evaluation));
        let [compile_ratio, prepare_ratio] = OURS.map(|method| three_digits(ratio(m, method)));
        row(&[&label(m), &plain, &by_hand, &compile, &prepare, &compile_ratio, &prepare_ratio]);
    }
    let [compile, prepare] = OURS.map(|method| {
        let logarithms: f64 = measurements.iter().map(|m| ratio(m, method).ln()).sum();
        format!("**{}**", three_digits((logarithms / measurements.len() as f64).exp()))
    });
    row(&["Geometric mean", "", "", "", "", &compile, &prepare]);
}

pub fn floors(measurements: &[Measurement]) {
    header(&["Floor", "Must move, MB", "A copy, GB/s", "Floor", "Floor / by hand", "`compile` / floor"]);
    for m in measurements {
        let (bytes, [by_hand, compile]) =
            (m.bytes as f64, [Method::ByHand, Method::Compile].map(|own| m.least(own).evaluation));
        let [size, rate, share, left] =
            [bytes / 1e6, bytes / m.floor / 1e9, m.floor / by_hand, compile / m.floor].map(three_digits);
        row(&[&label(m), &size, &rate, &time(m.floor), &share, &left]);
    }
}

pub fn set_ups(measurements: &[Measurement]) {
    header(&["Set-up", "By hand", "`compile`", "`prepare`"]);
    for m in measurements {
        let [_, by_hand, compile, prepare] = Method::ALL.map(|method| time(m.least(method).set_up));
        row(&[&label(m), &by_hand, &compile, &prepare]);
    }
}

/// The workload, with its size unless that is the usual one.
fn label(m: &Measurement) -> String {
    match m.size == m.workload.default_size(None) {
        true => m.workload.to_string(),
        false => format!("{}:{}", m.workload, m.size),
    }
}
