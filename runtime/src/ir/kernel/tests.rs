//! What the verifier refuses.

use super::{Access, Body, Buffer, Fusion, Index, Kernel, Portion, Precision, Program, Rows, TILE};
use crate::ops::Op;

/// Copies an input of four numbers to an output of eight, after `change`.
fn copy(change: impl FnOnce(&mut Kernel)) -> Program {
    let [load, store] =
        [Buffer::Input(0), Buffer::Output(0)].map(|buffer| Access { buffer, index: 0, offset: 0 });
    let (mut body, indices) = (Body::default(), vec![Index::Affine { stride: 1 }]);
    let stores = vec![(body.load(0), store)];
    let mut kernel = Kernel { rows: Rows::Count(4), indices, loads: vec![load], body, stores, lookups: None };
    change(&mut kernel);
    Program {
        runs_once: false,
        precision: Precision::Double,
        inputs: vec![4],
        outputs: vec![8],
        kernels: vec![kernel],
        fusion: None,
        routines: Vec::new(),
    }
}

#[track_caller]
fn is_refused(rule: &str, change: impl FnOnce(&mut Kernel)) {
    let message = copy(change).verify().unwrap_err().to_string();
    assert!(message.contains(rule), "{message}");
}

#[test]
fn the_verifier_refuses_what_leaves_a_buffer_or_a_table() {
    copy(|_| {}).verify().unwrap();
    for offset in [-1, 1, i64::MAX] {
        is_refused("outside", |kernel| kernel.loads[0].offset = offset);
    }
    for stride in [-1, 2, i64::MAX, (u64::MAX / 3 + 1) as i64] {
        is_refused("outside", |kernel| kernel.indices[0] = Index::Affine { stride });
    }
    is_refused("outside", |kernel| kernel.stores[0].1.offset = 5);
    is_refused("outside", |kernel| kernel.indices[0] = Index::Table(vec![0, 4, 2, 3]));
    is_refused("wrong length", |kernel| kernel.indices[0] = Index::Table(vec![0, 1, 2]));
    is_refused("other runs", |kernel| kernel.indices[0] = Index::Runs { starts: vec![0], stride: 1 });
    is_refused("malformed runs", |kernel| kernel.rows = Rows::Tiles(vec![0, TILE as u32 + 1]));
    is_refused("malformed runs", |kernel| kernel.rows = Rows::Segments(vec![0, 3, 2]));
    is_refused("malformed load", |kernel| kernel.loads.clear());
    is_refused("malformed load", |kernel| kernel.stores[0].1.buffer = Buffer::Input(0));
    is_refused("lacks an index", |kernel| kernel.loads[0].index = 1);
    is_refused("lacks a buffer", |kernel| kernel.loads[0].buffer = Buffer::Input(1));
}

#[test]
fn the_verifier_refuses_a_look_up_that_could_leave_its_buffer() {
    let looking_up = |field, pool: std::ops::Range<usize>| {
        let mut program = copy(|kernel| {
            kernel.stores[0].0 = kernel.body.apply(Op::Lookup(field), &[kernel.stores[0].0]);
            kernel.locate_lookups(Buffer::Input(0), pool);
        });
        program.inputs[0] = 24;
        program.verify().map_err(|error| error.to_string())
    };
    assert_eq!(looking_up(15, 4..24), Ok(()));
    assert!(looking_up(15, 4..25).unwrap_err().contains("outside"));
    assert!(looking_up(16, 4..24).unwrap_err().contains("outside"));
    assert!(looking_up(0, 4..4).unwrap_err().contains("lacks its look-ups"));
}

#[test]
fn the_verifier_refuses_rows_that_could_race() {
    is_refused("twice", |kernel| kernel.indices[0] = Index::Table(vec![0, 1, 2, 1]));
    is_refused("before", |kernel| kernel.loads[0] = Access { offset: 3, ..kernel.stores[0].1 });
}

#[test]
fn single_assignment_holds_across_kernels() {
    let second_half = |kernel: &mut Kernel| {
        kernel.loads[0] = kernel.stores[0].1;
        kernel.stores[0].1.offset = 4;
    };
    let mut program = copy(|_| {});
    program.kernels.extend(copy(second_half).kernels);
    assert_eq!(program.check_single_assignment(), Ok(()));
    program.kernels.reverse();
    assert_eq!(program.check_single_assignment(), Err("reads a place before it is written"));
    program.kernels[0] = program.kernels[1].clone();
    assert_eq!(program.check_single_assignment(), Err("writes a place twice"));
}

/// Two tiles pass their numbers through the `slots` at the output's start, in the chains that have these portions.
fn fused(slots: [u32; 2], chains: &[&[(usize, usize)]]) -> Result<(), String> {
    let passing = |is_read: bool| {
        copy(|kernel| {
            kernel.rows = Rows::Tiles(vec![0, 2, 4]);
            kernel.indices.push(Index::Runs { starts: slots.into(), stride: 1 });
            let slot = Access { index: 1, ..kernel.stores[0].1 };
            match is_read {
                true => (kernel.loads[0], kernel.stores[0].1.offset) = (slot, 4),
                false => kernel.stores[0].1 = slot,
            }
        })
    };
    let portion = |&(kernel, run): &(usize, usize)| Portion { kernel, runs: run..run + 1 };
    let chains = chains.iter().map(|chain| chain.iter().map(portion).collect()).collect();
    let kernels = [false, true].into_iter().flat_map(|is_read| passing(is_read).kernels).collect();
    let program = Program { kernels, fusion: Some(Fusion { kernels: 0..2, chains }), ..copy(|_| {}) };
    program.verify().map_err(|error| error.to_string())
}

#[test]
fn only_one_chain_may_touch_what_it_writes() {
    let tiles: [&[_]; 2] = [&[(0, 0), (1, 0)], &[(0, 1), (1, 1)]];
    assert_eq!(fused([0, 0], &[&tiles.concat()]), Ok(()));
    assert_eq!(fused([0, 2], &tiles), Ok(()));
    assert!(fused([0, 0], &tiles).unwrap_err().contains("twice"));
    assert!(
        fused([0, 2], &[&[(0, 0), (0, 1), (1, 0)], &[(1, 1)]]).unwrap_err().contains("before it is written")
    );
    assert!(
        fused([0, 2], &[&[(0, 0), (1, 0), (1, 1)], &[(0, 1)]]).unwrap_err().contains("another chain reads")
    );
    assert!(fused([0, 2], &tiles[..1]).unwrap_err().contains("each run"));
}
