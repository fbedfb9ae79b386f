//! How a graph prints, and what the verifier refuses.

use super::{Layout, Loops, Map, NodeKind, Slot};
use crate::ir::{Body, Positions, Run, Value};
use crate::ops::Op;

fn with_input(len: usize) -> (Loops, Value) {
    let mut loops = Loops::default();
    let input = loops.input(0, Layout::reals_of(len))[0];
    (loops, input)
}

fn product(rows: usize) -> Map {
    let mut body = Body::default();
    let factors = [0, 1].map(|load| body.load(load));
    let results = vec![body.apply(Op::MUL, &factors)];
    Map { rows, body, results }
}

#[test]
fn a_graph_prints_as_the_module_says() {
    let (mut loops, x) = with_input(100);
    let neighbors = [0..99, 1..100].map(|range| loops.gather(x, 100, &Run::over(range).into()));
    let y = loops.map(product(99), &neighbors);
    assert_eq!(loops.verify(&y), Ok(()));

    let documented = include_str!("mod.rs").split("```").nth(1).unwrap().replace("//! ", "");
    assert_eq!(format!("text\n{}\n", loops.listing(&y)), documented + "return v4\n");
}

#[track_caller]
fn is_refused(rule: &str, build: impl FnOnce(&mut Loops, Value) -> Value) {
    let (mut loops, x) = with_input(4);
    let result = build(&mut loops, x);
    let message = loops.verify(&[result]).unwrap_err();
    assert!(message.contains(rule), "{message}");
}

#[test]
fn the_verifier_refuses_wrong_lengths_and_positions() {
    is_refused("outside", |loops, x| loops.gather(x, 4, &Positions::listed([1, 4])));
    is_refused("outside", |loops, x| loops.pick(vec![Slot::new(0, 4)], |_| (x, 4)));
    is_refused("outside", |loops, x| loops.add(NodeKind::Sum(Positions::listed([0, 3, 2, 4])), [(x, 4)]));
    is_refused("outside", |loops, x| loops.map(product(4), &[x])[0]);
    is_refused("misstates a length", |loops, x| loops.map(product(3), &[x, x])[0]);
    is_refused("confuses a map", |loops, x| loops.add(NodeKind::Result(0), [(x, 4)]));
    is_refused("mixes lengths", |loops, x| {
        let shorter = loops.gather(x, 4, &Positions::listed([1, 2]));
        loops.apply(Op::ADD, &[x, shorter])
    });
}
