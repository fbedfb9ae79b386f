//! An arm that is not taken has no effect, and neither panics nor hangs.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian]
fn local_effects(x: &[f64]) -> Vec<f64> {
    let (mut kept, mut count, mut flag, mut order) = (Vec::new(), 0, false, [0, 1]);
    let (mut stack, mut rest, mut slot) = (vec![x[0], x[1]], x.iter(), Some(x[2]));
    let mut calls = 0;
    let mut tick = || calls += 1;
    for &v in x {
        if v > 0.0 {
            kept.push(v * v);
        }
        if v > 0.0 {
            count += 1;
        }
        if v > 0.0 {
            tick();
        }
    }
    if x[0] > 0.0 {
        flag = true;
    }
    if x[0] > 0.0 {
        order.swap(0, 1);
    }
    let popped = if x[1] > 0.0 { stack.pop().unwrap() } else { 0.0 };
    let skipped = if x[1] > 0.0 { *rest.next().unwrap() } else { 0.0 };
    let taken = if x[2] > 0.0 { slot.take().unwrap() } else { 0.0 };
    vec![
        kept.iter().sum(),
        x[0] * f64::from(count + 10 * calls),
        if flag { x[1] } else { x[2] },
        x[order[0]],
        popped + 2.0 * stack.iter().sum::<f64>(),
        skipped + 2.0 * rest.next().unwrap(),
        taken + 2.0 * slot.unwrap_or(0.0),
    ]
}

#[test]
fn local_state_is_that_of_the_path_taken() {
    let points = [[-1.0, -2.0, -3.0], [1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [-1.0, 2.0, -3.0]];
    agrees_growing(&local_effects::bind(), local_effects, &points);
}

fn bump(count: &mut u32) {
    *count += 1;
}

#[differentiable]
fn add_and_swap(pair: &mut [f64], v: f64) {
    pair[0] += v;
    pair.swap(0, 1);
}

struct Ticket(u32);

impl Ticket {
    fn draw(&mut self) -> f64 {
        self.0 += 1;
        f64::from(self.0)
    }
}

#[sparse_jacobian]
fn borrowed_effects(x: &[f64]) -> Vec<f64> {
    let (mut count, mut pair, mut ticket, mut range) = (0, [x[0], x[1]], Ticket(0), 0..10);
    let (mut p, mut q, cell) = (x[0], x[1], Cell::new(x[0]));
    let go = x[0] > 0.0;
    if go {
        bump(&mut count);
    }
    if go {
        add_and_swap(&mut pair, x[1]);
    }
    if go {
        std::mem::swap(&mut p, &mut q);
    }
    if go {
        cell.set(x[1]);
    }
    if go {
        for _ in &mut range {}
    }
    let drawn = if go { ticket.draw() * x[1] } else { 0.0 };
    let counts = [f64::from(count), ticket.draw(), range.count() as f64];
    vec![pair[0], pair[1], p, q, cell.get(), drawn, counts[0] * x[0], counts[1] * x[0], counts[2] * x[0]]
}

#[test]
fn nothing_changes_through_a_mutable_borrow() {
    agrees_growing(&borrowed_effects::bind(), borrowed_effects, &[[-1.0, 2.0], [1.0, 2.0]]);
}

#[derive(Default)]
struct Witness {
    cell: Cell<usize>,
    atomic: AtomicUsize,
    log: RefCell<Vec<usize>>,
    locked: Mutex<usize>,
}

impl Witness {
    fn seen(&self) -> (usize, usize, Vec<usize>, usize) {
        (self.cell.get(), self.atomic.load(Relaxed), self.log.take(), *self.locked.lock().unwrap())
    }
}

#[differentiable]
fn noting(v: f64, witness: &Witness) -> f64 {
    witness.log.borrow_mut().push(1);
    v
}

#[sparse_jacobian]
fn shared_effects(x: &[f64], y: &mut [f64], witness: &Witness) {
    let closure = |v: f64| {
        witness.log.borrow_mut().push(2);
        v
    };
    if x[0] > 0.0 {
        witness.cell.set(witness.cell.get() + 1);
        y[0] += x[1];
    }
    if x[0] > 0.0 {
        witness.atomic.fetch_add(1, Relaxed);
        y[0] += x[1];
    }
    if x[0] > 0.0 {
        *witness.locked.lock().unwrap() += 1;
    }
    if x[0] > 0.0 {
        witness.log.borrow_mut().push(0);
    }
    y[0] += if x[0] > 0.0 { noting(x[1], witness) } else { x[0] };
    y[0] += if x[0] > 0.0 { closure(x[1]) } else { 0.0 };
}

#[test]
fn shared_state_is_touched_only_by_the_path_taken() {
    let witness = Witness::default();
    let f = shared_effects::bind(&witness).outputs(1);
    let mut plan = f.prepare_with(&[-1.0, 2.0], sparse_jacobian::Options::default().grow(true)).unwrap();
    assert_eq!(witness.seen(), (0, 0, vec![], 0));

    plan.evaluate(&f, &[1.0, 2.0]).unwrap();
    assert_eq!(dense(plan.jacobian()), [[0.0, 4.0]]);
    assert!(witness.seen().2.starts_with(&[0, 1, 2]));
}

/// Each untaken arm would panic at a negative `x[0]`, if `table` is empty.
#[sparse_jacobian(wrt = x)]
fn panicky(x: &[f64], table: &[f64]) -> Vec<f64> {
    let (go, size) = (x[0] > 0.0, table.len());
    let asserted = if go {
        assert!(x[0] > 0.0 && size > 0);
        x[1]
    } else {
        x[0]
    };
    vec![
        asserted,
        if go { table[0] * x[1] } else { x[0] },
        if go { table.first().unwrap() * x[1] } else { x[0] },
        if go { table[size - 1] * x[1] } else { x[0] },
        if go { (6 / size) as f64 * x[1] } else { x[0] },
        if go { x[1].clamp(0.0, x[0]) } else { x[0] },
        if x[1] < 100.0 { x[1] } else { unreachable!("out of range") },
        if x[1] < 100.0 { x[1] } else { x[x[1] as usize + 100] },
    ]
}

#[test]
fn a_panic_stays_in_its_arm() {
    let x = [-1.0, 2.0];
    let mut plan = agrees_growing(&panicky::bind(&[]), |x| panicky(x, &[]), &[x]);
    plan.evaluate(&panicky::bind(&[3.0]), &[4.0, 2.0]).unwrap();
    assert_close(&dense(plan.jacobian()), &differences(&|x| panicky(x, &[3.0]), &[4.0, 2.0]), 1e-8);
}

#[sparse_jacobian]
fn upwind(u: &[f64], du: &mut [f64]) {
    for i in 0..u.len() {
        du[i] = if u[i] > 0.0 { u[i] - u[i - 1] } else { u[i + 1] - u[i] };
    }
}

#[test]
fn an_index_out_of_bounds_at_the_ends_spares_the_other_rows() {
    let points = [[-1.0, 1.0, 1.0, 1.0, 1.0], [-1.0, -1.0, -1.0, -1.0, 1.0]];
    let plan = agrees(&upwind::bind().outputs(5), in_place(5, upwind), &points);
    assert_eq!(plan.jacobian().nnz(), 2 + 3 * 3 + 2);
}

#[differentiable]
fn halved(v: f64) -> f64 {
    if v.abs() < 1.0 { v } else { halved(0.5 * v) }
}

#[differentiable]
fn branching(v: f64) -> f64 {
    if v < 1.0 { v * v } else { branching(v - 1.0) + branching(v - 2.0) }
}

/// The loop would never end at a negative `x[0]`, nor the recursions if they ignored their conditions.
#[sparse_jacobian]
fn endless(x: &[f64]) -> [f64; 3] {
    let mut doubled = x[0];
    if x[0] > 0.0 {
        while doubled < 10.0 {
            doubled *= 2.0;
        }
    }
    [doubled, halved(x[1]), branching(x[1])]
}

#[test]
fn loops_and_recursion_end() {
    agrees(&endless::bind(), |x| endless(x).to_vec(), &[[-1.0, 0.3], [1.5, 5.3]]);
}

fn doubled_to_one<T: num_traits::Float>(mut v: T) -> T {
    while v < T::one() {
        v = v + v;
    }
    v
}

/// Each first arm would never end, or take all memory, where the second is taken.
#[sparse_jacobian]
fn unbounded(x: &[f64]) -> Vec<f64> {
    let pieces = |width: f64| (1.0 / width.abs()).ceil() as usize;
    vec![
        if x[0] > 1e-3 { vec![x[1]; pieces(x[0])].iter().sum() } else { x[1] },
        if x[0] > 1e-3 { (0..pieces(x[0])).map(|k| k as f64).sum::<f64>() * x[1] } else { x[1] },
        if x[0] > 1e-3 { doubled_to_one(x[0]) } else { x[1] },
    ]
}

#[test]
fn an_untaken_arm_may_not_count_or_compare_without_end() {
    agrees_growing(&unbounded::bind(), unbounded, &[[-1e-13, 2.0], [0.3, 2.0]]);
}
