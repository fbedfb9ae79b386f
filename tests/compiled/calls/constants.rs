//! A plan owns one copy of each constant that its calls read, and never takes one constant for another.

use std::sync::atomic::{AtomicUsize, Ordering};

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use super::is_followed;
use crate::is_right;
use crate::oracle::points;

static CLONES: AtomicUsize = AtomicUsize::new(0);

struct Counted(Vec<f64>);

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES.fetch_add(1, Ordering::Relaxed);
        Self(self.0.clone())
    }
}

#[differentiable]
impl Counted {
    fn at(&self, t: f64) -> f64 {
        self.0[t as usize] * t
    }
}

struct Pack {
    cells: Vec<Counted>,
    shared: std::sync::Arc<Counted>,
}

#[differentiable]
impl Pack {
    fn cell(&self, k: usize, t: f64) -> f64 {
        self.cells[k % 2].at(t) + self.shared.at(t)
    }
}

#[sparse_jacobian(wrt = x)]
fn packs(x: &[f64], pack: &Pack, others: &[Counted]) -> Vec<f64> {
    (0..x.len()).map(|k| pack.cell(k, x[k]) * others[k % 3].at(x[k])).collect()
}

#[test]
fn a_plan_has_one_copy_of_each_constant_and_outlives_them() -> Result<(), Error> {
    let made = || {
        let curve = |k: usize| Counted(vec![k as f64, 2.0, -(k as f64)]);
        (Pack { cells: vec![curve(1), curve(2)], shared: curve(3).into() }, [4, 5, 6].map(curve))
    };
    let x = points(2, 60, 0.1, 2.9);
    let mut plan = {
        let (pack, others) = made();
        packs::bind(&pack, &others).compile(&Cpu::default(), &x[0])?
    };
    assert!(plan.to_string().contains("6 copies"), "{plan}");
    let (pack, others) = made();
    std::thread::scope(|scope| {
        scope.spawn(|| is_right(&mut plan, |x| packs(x, &pack, &others), &x[1])).join().unwrap()
    })?;
    assert_eq!(CLONES.load(Ordering::Relaxed), 6);
    Ok(())
}

#[derive(Clone)]
struct Plain(Vec<f64>);

#[differentiable]
impl Plain {
    fn at(&self, t: f64) -> f64 {
        self.0[t as usize] * t * t
    }
}

/// It is not `Clone`.
#[differentiable]
struct Marked {
    values: Vec<f64>,
}

#[differentiable]
impl Marked {
    fn at(&self, t: f64) -> f64 {
        self.values[t as usize] * t.sin()
    }
}

#[differentiable]
fn of_slice(values: &[f64], t: f64) -> f64 {
    values[t as usize] * t.exp()
}

#[differentiable]
fn of_marked(marked: &Marked, t: f64) -> f64 {
    marked.values[t as usize] / t
}

#[differentiable]
fn repeatedly(plain: &Plain, t: f64) -> f64 {
    (1..3).map(|k| plain.at(t / f64::from(k))).sum()
}

#[sparse_jacobian]
fn in_one_place(x: &[f64]) -> Vec<f64> {
    let mut y = Vec::new();
    for k in 0..x.len() {
        let plain = Plain(vec![1.0, k as f64]);
        let marked = Marked { values: vec![1.0, k as f64] };
        y.push(
            plain.at(x[k])
                + repeatedly(&plain, x[k])
                + marked.at(x[k])
                + of_slice(&marked.values, x[k])
                + of_marked(&marked, x[k]),
        );
    }
    y
}

#[test]
fn constants_that_follow_each_other_at_one_address_stay_apart() -> Result<(), Error> {
    // At the first point, all of them give the same results.
    let x = vec![vec![0.5; 5], vec![1.5; 5]];
    is_followed(&in_one_place::bind(), in_one_place, &x).map(drop)
}

#[sparse_jacobian(wrt = x)]
fn equal_slices(x: &[f64], table: &[f64]) -> Vec<f64> {
    x.iter().map(|&t| of_slice(table, t) + of_slice(&[3.0, 4.0], t / 2.0)).collect()
}

#[test]
fn slices_of_numbers_are_shared_by_their_contents() -> Result<(), Error> {
    let table = [1.0, 2.0, 5.0];
    let plan =
        is_followed(&equal_slices::bind(&table), |x| equal_slices(x, &table), &points(2, 9, 0.1, 2.9))?;
    assert!(plan.to_string().contains("18 calls, 1 operands, 1 results, 2 copies"), "{plan}");
    Ok(())
}
