//! The phases of a set-up, as a `tracing` subscriber sees them.

use std::fs::{self, File};
use std::path::Path;

use sparse_jacobian::{Cpu, prelude::*};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::util::SubscriberInitExt;

#[sparse_jacobian]
fn product(x: &[f64]) -> f64 {
    x[0] * x[1]
}

#[test]
fn each_phase_is_a_span_and_an_evaluation_is_none() {
    // With only one subscriber, tracing lets the other tests' threads decide that a span is of no interest.
    let _second = tracing_subscriber::fmt().set_default();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("spans.log");
    let log =
        tracing_subscriber::fmt().with_span_events(FmtSpan::NEW).with_writer(File::create(&path).unwrap());
    let _listening = log.without_time().with_level(false).with_target(false).set_default();

    let (f, x) = (product::bind(), [1.0, 2.0]);
    f.prepare(&x).unwrap().evaluate(&f, &x).unwrap();
    f.compile(&Cpu::default(), &x).unwrap().evaluate(&x[..]).unwrap();

    let text = fs::read_to_string(path).unwrap();
    let spans: Vec<&str> = text.lines().map(|line| line.trim_end_matches(": new")).collect();
    let prepare = ["", ":detect", ":color{entries=2}", ":evaluate"]
        .map(|phase| format!("prepare{{unknowns=2}}{phase}"));
    assert_eq!(spans[..4], prepare);
    assert_eq!(spans[4..6], ["compile", "compile:trace"]);
    assert!(spans[6..].iter().all(|span| span.starts_with("compile:")), "{text}");
}
