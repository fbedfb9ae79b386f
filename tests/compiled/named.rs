//! Parameters that are structs.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error, ParameterSet, Table};

use crate::allocations::allocations;
use crate::oracle::{assert_close, dense, differences};
use crate::{is_right, on_every_device};

on_every_device!(a_nested_struct_changes_under_a_plan);

#[derive(Clone, Debug, PartialEq)]
enum Polarity {
    Direct,
    Reversed,
}

#[differentiable]
#[derive(Clone, Copy)]
struct Branch(f64, [f64; 2]);

#[differentiable]
#[derive(Clone)]
struct Pack {
    label: String,
    first: Branch,
    power: i32,
    others: Vec<Branch>,
    polarity: Polarity,
    leak: Option<f64>,
    trim: f32,
}

#[differentiable]
impl Branch {
    fn current(&self, v: f64) -> f64 {
        self.0 * (v / self.1[0]).sinh() + self.1[1]
    }
}

#[sparse_jacobian(parameters(t, pack))]
fn currents(v: &[f64], pack: &Pack, t: f64) -> Vec<f64> {
    let sign = if pack.polarity == Polarity::Direct { 1.0 } else { -1.0 };
    let mut currents = vec![sign * pack.first.current(v[0]).powi(pack.power) + pack.label.len() as f64];
    for (k, branch) in pack.others.iter().enumerate() {
        currents.push(branch.current(v[k + 1]) * t + pack.leak.unwrap_or(0.0) * v[0] * pack.trim as f64);
    }
    currents
}

fn pack() -> Pack {
    let (first, others) = (Branch(1.0, [2.0, 3.0]), vec![Branch(4.0, [5.0, 6.0]), Branch(7.0, [8.0, 9.0])]);
    Pack {
        label: "A".into(),
        first,
        power: 2,
        others,
        polarity: Polarity::Reversed,
        leak: Some(0.5),
        trim: 1.5,
    }
}

/// The pack with these numbers, written out so as not to rest on the order under test.
fn pack_of(p: &[f64]) -> Pack {
    let branch = |k: usize| Branch(p[k], [p[k + 1], p[k + 2]]);
    Pack { first: branch(0), others: vec![branch(3), branch(6)], leak: Some(p[9]), ..pack() }
}

const V: [f64; 3] = [0.3, -0.7, 1.1];
const NUMBERS: [f64; 10] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 0.5];

#[test]
fn the_columns_are_the_numbers_in_the_order_of_the_fields() {
    assert_eq!(pack().numbers(), NUMBERS);
    let names = pack().names();
    assert_eq!([&names[0], &names[5], &names[9]], ["first.0", "others[0].1[1]", "leak"]);

    let found = currents::bind(&pack(), 0.25).parameter_jacobian(&V).unwrap();
    let expected = differences(&|p| currents(&V, &pack_of(&p[1..]), p[0]), &[&[0.25], &NUMBERS[..]].concat());
    assert_close(&dense(found.view()), &expected, 1e-7);

    let (mut changed, halves) = (pack(), NUMBERS.map(|number| number / 2.0));
    assert!(changed.set_numbers(&halves[1..]).is_err());
    changed.set_numbers(&halves).unwrap();
    assert_eq!(currents(&V, &changed, 1.0), currents(&V, &pack_of(&halves), 1.0));
}

fn a_nested_struct_changes_under_a_plan(device: &impl Device) -> Result<(), Error> {
    let mut plan = currents::bind(&pack(), 0.0).compile(device, &V)?;
    let other = pack_of(&NUMBERS.map(f64::sqrt));
    plan.set_parameters((2.0, &other))?;
    is_right(&mut plan, |v| currents(v, &other, 2.0), &V)?;
    plan.set_parameters((3.0, &NUMBERS))?;
    is_right(&mut plan, |v| currents(v, &pack(), 3.0), &V)
}

#[test]
fn a_field_that_is_no_number_cannot_change_under_a_plan() {
    let mut plan = currents::bind(&pack(), 1.0).compile(&Cpu::default(), &V).unwrap();
    let changed = [
        Pack { power: 3, ..pack() },
        Pack { label: "AB".into(), ..pack() },
        Pack { polarity: Polarity::Direct, ..pack() },
        Pack { trim: 2.0, ..pack() },
    ];
    for other in changed {
        let error = plan.set_parameters((2.0, &other)).unwrap_err();
        assert!(
            matches!(error, Error::ConstantChanged { argument: "pack", is_parameter: true, .. }),
            "{error}"
        );
    }
    assert!(plan.set_parameters((2.0, &Pack { leak: None, ..pack() })).is_err());
    is_right(&mut plan, |v| currents(v, &pack(), 1.0), &V).unwrap();
}

#[sparse_jacobian(parameters(main, spares))]
fn ladder(v: &[f64], main: Branch, spares: &[Branch]) -> f64 {
    spares.iter().fold(main.current(v[0]), |total, spare| total * spare.current(v[1]))
}

#[test]
fn structs_go_by_value_and_in_slices() {
    let plain = |v: &[f64], pack: Pack| vec![ladder(v, pack.first, &pack.others)];
    let (old, new) = (pack(), pack_of(&NUMBERS.map(f64::sqrt)));
    let f = ladder::bind(old.first, &old.others);
    let expected = differences(&|p| plain(&V, pack_of(&[p, &[0.0]].concat())), &NUMBERS[..9]);
    assert_close(&dense(f.parameter_jacobian(&V).unwrap().view()), &expected, 1e-7);

    let mut plan = f.compile(&Cpu::default(), &V).unwrap();
    assert_eq!(allocations(|| plan.set_parameters((new.first, &new.others)).unwrap()), 0);
    is_right(&mut plan, |v| plain(v, new.clone()), &V).unwrap();
}

#[derive(Clone)]
struct Sealed(usize);

#[differentiable]
struct Gain {
    factor: f64,
    channel: Sealed,
}

#[sparse_jacobian(parameters(gain))]
fn amplified(x: &[f64], gain: &Gain) -> f64 {
    gain.factor * x[gain.channel.0]
}

#[test]
fn an_opaque_field_bars_only_setting_the_struct() {
    let gain = Gain { factor: 2.0, channel: Sealed(1) };
    assert_eq!(amplified::bind(&gain).parameter_jacobian(&V).unwrap().data(), [V[1]]);
    let mut plan = amplified::bind(&gain).compile(&Cpu::default(), &V).unwrap();
    let error = plan.set_parameters(&Gain { factor: 2.0, channel: Sealed(0) }).unwrap_err();
    assert!(error.to_string().contains("`gain` has changed; derive `Debug`"), "{error}");
}

#[differentiable]
struct Source {
    curve: Table,
    gain: f64,
}

#[sparse_jacobian(parameters(source))]
fn looked_up(x: &[f64], source: &Source) -> f64 {
    source.gain * source.curve.at(x[0])
}

#[test]
fn a_table_in_a_struct_is_compared_by_its_points() {
    let source = |top, gain| Source { curve: Table::linear(&[0.0, 1.0], &[0.0, top]).unwrap(), gain };
    assert_eq!(source(2.0, 1.0).names(), ["gain"]);
    let mut plan = looked_up::bind(&source(2.0, 1.0)).compile(&Cpu::default(), &V).unwrap();
    plan.set_parameters(source(2.0, 3.0)).unwrap();
    assert!(matches!(plan.set_parameters(source(4.0, 3.0)), Err(Error::ConstantChanged { .. })));
    is_right(&mut plan, |x| vec![looked_up(x, &source(2.0, 3.0))], &V).unwrap();
}
