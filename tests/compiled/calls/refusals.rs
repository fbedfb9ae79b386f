//! Where a helper cannot become a call, the program builds, and the plan names the line and the way out.

use std::cell::Cell;
use std::collections::HashMap;

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use super::{calls, root};
use crate::is_right;

#[derive(Clone)]
struct Borrowing<'a>(&'a [f64]);

#[derive(Clone)]
struct Caching(Vec<f64>, Cell<usize>);

struct Unique(Vec<f64>);

const LINE: u32 = line!();
#[differentiable]
fn borrowing(table: &Borrowing, t: f64) -> f64 {
    table.0[t as usize] * t
}

#[differentiable]
fn caching(table: &Caching, t: f64) -> f64 {
    table.0[t as usize + table.1.get()] * t
}

#[differentiable]
fn unique(table: &Unique, t: f64) -> f64 {
    table.0[t as usize] * t
}

#[differentiable]
impl Borrowing<'_> {
    fn at(&self, t: f64) -> f64 {
        self.0[t as usize] * t
    }
}

#[differentiable]
fn hidden(map: HashMap<usize, f64>) -> f64 {
    map[&(map[&0] as usize)] * map[&0]
}

#[sparse_jacobian(wrt = x)]
fn recorded(x: &[f64], a: &Borrowing<'_>, b: &Caching, c: &Unique) -> Vec<f64> {
    let own = a.0[x[4] as usize] * x[4];
    let mut map = HashMap::new();
    map.insert(0, x[5]);
    map.insert(1, x[0]);
    vec![borrowing(a, x[0]), caching(b, x[1]), unique(c, x[2]), a.at(x[3]), own, hidden(map), root(x[6])]
}

#[test]
fn each_recorded_line_is_listed_and_then_named_with_its_reason() -> Result<(), Error> {
    let values = vec![2.0, 3.0];
    let (a, b, c) = (Borrowing(&values), Caching(values.clone(), Cell::new(0)), Unique(values.clone()));
    let mut plan = recorded::bind(&a, &b, &c).compile(&Cpu::default(), &[0.5; 7])?;
    let expected =
        [(3, "borrows"), (8, "`Sync`"), (13, "`Clone`"), (19, "move it"), (30, "move it"), (25, "`Clone`")];
    let mut lines = expected.map(|(line, _)| LINE + line);
    lines.sort_unstable();
    assert_eq!(Vec::from_iter(plan.value_dependent_lines().iter().map(|site| site.line())), lines, "{plan}");
    for (input, (line, words)) in expected.into_iter().enumerate() {
        let mut x = [0.5; 7];
        x[input] = 1.5;
        let Err(Error::NotCompilable { location, reason, .. }) = plan.evaluate(&x) else { panic!("{x:?}") };
        assert!(location.line() == LINE + line && reason.contains(words), "{location}: {reason}");
        assert!(plan.to_string().contains(&format!("recorded {location}: {reason}")));
    }
    is_right(&mut plan, |x| recorded(x, &a, &b, &c), &[0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 9.0])
}

#[differentiable]
fn picked(u: &[f64], t: f64) -> f64 {
    u[t as usize] * t
}

#[differentiable]
fn walked(u: &[f64], t: f64) -> f64 {
    let steps = u.iter().take_while(|&&own| own < t).count();
    t * steps as f64
}

#[sparse_jacobian]
fn indexes(x: &[f64]) -> [f64; 2] {
    [picked(x, x[0]), walked(&x[2..], x[1])]
}

#[test]
fn an_index_into_many_unknowns_is_refused_once_it_moves() -> Result<(), Error> {
    let at = |first: [f64; 2]| Vec::from_iter(first.into_iter().chain((0..20).map(f64::from)));
    let mut plan = indexes::bind().compile(&Cpu::default(), &at([4.5, 2.5]))?;
    assert_eq!(plan.jacobian().to_sprs()?.outer_view(0).unwrap().indices(), [0, 4]);
    assert_eq!(plan.value_dependent_lines().len(), 2, "{plan}");
    for moved in [[7.5, 2.5], [4.5, 9.5]] {
        let Err(Error::NotCompilable { location, reason, .. }) = plan.evaluate(&at(moved)) else { panic!() };
        assert!(location.file() == file!() && reason.contains("did not read"), "{location}: {reason}");
        is_right(&mut plan, |x| indexes(x).into(), &at([4.2, 1.5]))?;
    }
    Ok(())
}

#[differentiable]
fn sorted(u: &[f64]) -> Vec<f64> {
    let mut sorted = u.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[sparse_jacobian]
fn sorts(x: &[f64]) -> Vec<f64> {
    sorted(x)
}

#[test]
fn a_helper_for_many_numbers_stays_recorded() -> Result<(), Error> {
    let x: Vec<f64> = (0..100).map(f64::from).collect();
    let plan = sorts::bind().compile(&Cpu::default(), &x)?;
    assert!(
        plan.to_string().contains("too many numbers") && plan.jacobian().to_sprs()?.nnz() == 100,
        "{plan}"
    );
    Ok(())
}

fn no_twin(x: f64) -> f64 {
    x * x
}

#[differentiable]
fn with_unit(t: f64) -> (f64, f64) {
    (t.powi(t as i32), 3.0)
}

#[sparse_jacobian]
fn needs_a_constant(x: &[f64]) -> f64 {
    let (value, unit) = with_unit(x[0]);
    value * no_twin(unit)
}

#[test]
fn a_result_that_must_be_constant_keeps_its_helper_recorded() -> Result<(), Error> {
    let mut plan = needs_a_constant::bind().compile(&Cpu::default(), &[2.5])?;
    assert!(plan.to_string().contains("needed as a constant"), "{plan}");
    is_right(&mut plan, |x| vec![needs_a_constant(x)], &[2.2])
}

#[differentiable]
fn checked_root(x: f64) -> f64 {
    assert!(x > 0.0);
    if x > 1.0 { x.sqrt() } else { x }
}

#[sparse_jacobian]
fn checked(x: &[f64]) -> f64 {
    checked_root(x[0])
}

#[test]
fn a_helper_with_only_selects_and_assertions_stays_machine_code() -> Result<(), Error> {
    assert_eq!(calls(&checked::bind().compile(&Cpu::default(), &[2.0])?), [""; 0]);
    Ok(())
}

#[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "its test is ignored"))]
fn a_gpu_records_the_decisions_of_helpers(device: &impl Device) -> Result<(), Error> {
    let mut plan = super::chain::bind().compile(device, &[0.5, 0.5])?;
    assert!(!plan.value_dependent_lines().is_empty());
    assert!(plan.evaluate(&[90.0, 0.5]).unwrap_err().to_string().contains("compile for `Cpu`"));
    is_right(&mut plan, super::chain, &[0.5, 0.5])
}

crate::cuda::cuda_test!(on_cuda, a_gpu_records_the_decisions_of_helpers);
