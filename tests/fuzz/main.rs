//! Random programs, through the real macro and rustc, in every mode. See docs/testing.md.

mod batch;
mod grammar;
mod judge;
mod program;
#[path = "../support/project.rs"]
mod project;
mod writer;

use sparse_jacobian::prelude::*;

use batch::{Batch, Build};
use judge::{Verdict, random};
use program::{EXTREME, Program};

fn agree(name: &'static str, seeds: impl Iterator<Item = u64>, build: Build) {
    let tally = Batch::run(name, seeds, build);
    assert!(tally.failed.is_empty(), "the seeds {:?} fail", tally.failed);
    assert!(tally.agreed >= 10 * tally.unjudged.len(), "the oracle cannot judge {:?}", tally.unjudged);
}

#[test]
fn quick_batch() {
    agree("quick", (0..32).chain(EXTREME..EXTREME + 8), Build::Debug);
}

#[test]
#[ignore = "needs a CUDA device"]
fn quick_batch_on_cuda() {
    agree("quick-cuda", 0..6, Build::Cuda);
}

/// Those of the variable `SEEDS`, or else `default`.
fn seeds(default: &str) -> impl Iterator<Item = u64> {
    let number =
        |text: &str| text.trim().parse::<u64>().expect("SEEDS lists seeds and ranges, such as 7,20..30");
    let range = |part: &str| match part.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(part)..number(part) + 1,
    };
    std::env::var("SEEDS")
        .unwrap_or(default.into())
        .split(',')
        .flat_map(range)
        .collect::<Vec<_>>()
        .into_iter()
}

#[test]
#[ignore = "takes an hour"]
fn long_batch() {
    agree("long", seeds("0..9000,1000000..1001000"), Build::Long);
}

#[test]
#[ignore = "needs a CUDA device, and takes minutes"]
fn cuda_batch() {
    agree("cuda", seeds("6..96,1000000..1000010"), Build::Cuda);
}

#[test]
#[ignore = "takes minutes"]
fn release_batch() {
    agree("optimized", seeds("0..16,1000000..1000008"), Build::Release);
}

#[test]
fn the_programs_use_every_method_in_the_tables_of_slopes() {
    let written: String = (0..150).map(|seed| Program::new(seed).source).collect();
    let table = include_str!("../../runtime/src/ops/table.rs");
    let methods = table.split("$with! {").skip(1).filter_map(|rows| rows.split("---").next());
    let complex =
        include_str!("../../runtime/src/active/complex/functions.rs").split("holomorphic! {").skip(1);
    let rows = methods.chain(complex.filter_map(|rows| rows.split('}').next())).flat_map(str::lines);
    let names: Vec<_> = rows.filter_map(|row| Some(row.split_once(" => ")?.0.trim())).collect();
    assert!(names.len() > 60, "{names:?}");
    let unused: Vec<_> = names.iter().filter(|name| !written.contains(&format!(".{name}("))).collect();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn the_programs_have_tables_roots_and_stated_slopes() {
    let written: String = (0..150).map(|seed| Program::new(seed).source).collect();
    for part in [".curve(", ".grid(", "implicit(freeze(p", "implicit(freeze([", "slope("] {
        assert!(written.contains(part), "{part}");
    }
}

#[sparse_jacobian(wrt = x, parameters(t, p))]
fn nearly(x: &[f64], t: f64, p: &[f64], error: f64) -> Vec<f64> {
    vec![x[0] * x[1] * t + p[0] + error * (x[1] - sparse_jacobian::freeze(x[1]))]
}

#[test]
#[cfg_attr(feature = "cuda", ignore = "needs a CUDA device")]
fn the_judge_sees_a_small_error_in_a_slope() {
    let plain: fn(&[f64], f64, &[f64]) -> Vec<f64> = |x, t, p| nearly(x, t, p, 0.0);
    assert_eq!(judge::program(0, 2, false, plain, plain, |t, p| nearly::bind(t, p, 0.0)), Verdict::Agrees);
    let verdict = judge::program(0, 2, false, plain, plain, |t, p| nearly::bind(t, p, 1e-5));
    assert!(matches!(&verdict, Verdict::Disagrees(faults) if faults.contains("row 0")), "{verdict:?}");
}
