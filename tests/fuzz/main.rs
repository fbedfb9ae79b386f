//! Random programs, through the real macro and rustc, in every mode. docs/testing.md tells how to run more.

mod batch;
mod grammar;
mod judge;
mod program;
#[path = "../support/project.rs"]
mod project;
mod writer;

use std::ops::Range;

use batch::Batch;
use judge::random;

fn agree(name: &'static str, seeds: Range<u64>, on_cuda: bool) {
    let tally = Batch::run(name, seeds, on_cuda);
    assert!(tally.failed.is_empty(), "the seeds {:?} fail", tally.failed);
    assert!(
        tally.agreed >= 10 * tally.unjudged.len(),
        "the oracle cannot judge the seeds {:?}",
        tally.unjudged
    );
}

#[test]
fn quick_batch() {
    agree("quick", 0..40, false);
}

#[test]
#[ignore = "takes most of an hour"]
fn long_batch() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..2100".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range, such as 7..8");
    agree(
        "long",
        first.parse().unwrap()..end.parse().unwrap(),
        cfg!(feature = "cuda") && std::env::var("EMULATED_CUDA").is_ok(),
    );
}

#[test]
#[ignore]
fn show() {
    let seeds = std::env::var("SEEDS").unwrap();
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let p = program::Program::new(seed);
        println!("mod s{seed} {{ {} }}", p.plain_source());
    }
}
