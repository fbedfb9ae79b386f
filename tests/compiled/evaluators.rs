//! One interface over both kinds of plan.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error, Evaluator, Function, Options, Prepared, Route};

use crate::on_every_device;
use crate::oracle::{assert_close, dense, differences, points};

on_every_device!(a_compiled_route_gives_every_result);

#[sparse_jacobian(parameters(t, rates))]
fn chain(x: &[f64], t: f64, rates: &[f64], shift: f64) -> Vec<f64> {
    x.windows(2).zip(rates).map(|(x, rate)| rate * x[0] * (x[1] * t).sin() + shift).collect()
}

fn gives_every_result(route: &impl Route, options: Options) -> Result<(), Error> {
    let [start, x, v, rates] = &points(4, 5, 0.5, 1.5)[..] else { unreachable!() };
    let mut f = Evaluator::new(chain::bind(0.0, &start[1..], 3.0), route, start, options)?;
    assert_eq!((f.structure().shape(), f.structure().nnz()), ((4, 5), 8));
    for (round, t) in [(1, 0.7), (2, 1.9)] {
        f.rebind(chain::bind(t, &rates[1..], 3.0));
        let expected = differences(&|x| chain(x, t, &rates[1..], 3.0), x);
        let jv: Vec<f64> = expected.iter().map(|row| row.iter().zip(v).map(|(j, v)| j * v).sum()).collect();
        let wj: Vec<f64> = (0..5).map(|k| expected.iter().zip(v).map(|(row, w)| row[k] * w).sum()).collect();
        assert_close(&[f.value(x)?], &[chain(x, t, &rates[1..], 3.0)], 1e-14);
        assert_close(&[f.jvp(x, v)?], &[jv], 1e-8);
        assert_close(&[f.vjp(x, &v[..4])?], &[wj], 1e-8);
        assert_close(&dense(f.jacobian(x)?), &expected, 1e-8);
        let by_parameters = differences(&|p| chain(x, p[0], &p[1..], 3.0), &[&[t], &rates[1..]].concat());
        assert_close(&dense(f.parameter_jacobian(x)?), &by_parameters, 1e-8);

        let counts = f.statistics();
        assert_eq!(
            [counts.values, counts.jacobians, counts.parameter_jacobians, counts.fallbacks],
            [round, round, round, 0]
        );
        assert!(matches!(f.value(&x[1..]), Err(Error::InputLength { .. })));
        assert!(matches!(f.jvp(x, &v[1..]), Err(Error::VectorLength { .. })));
    }
    Ok(())
}

fn a_compiled_route_gives_every_result(device: &impl Device) -> Result<(), Error> {
    gives_every_result(device, Options::default())?;
    gives_every_result(device, Options::default().csc(true))
}

#[test]
fn so_does_a_prepared_one() -> Result<(), Error> {
    gives_every_result(&Prepared, Options::default())?;
    gives_every_result(&None::<Cpu>, Options::default().csc(true))
}

#[derive(Clone, Copy, Debug)]
struct Drive {
    level: f64,
}

#[sparse_jacobian(wrt = x)]
fn driven(x: &[f64], gain: f64, drive: Drive, table: &[f64], steps: Vec<usize>) -> f64 {
    x[0] * (gain + drive.level + table[0] + steps[0] as f64)
}

#[test]
fn a_constant_that_changes_is_named() {
    let (table, drive, x) = ([1.0, 2.0], Drive { level: 1.0 }, [2.0]);
    let same = || driven::bind(1.0, drive, &table[..1], vec![1]);
    let changed = [
        ("gain", driven::bind(2.0, drive, &table[..1], vec![1])),
        ("drive", driven::bind(1.0, Drive { level: 2.0 }, &table[..1], vec![1])),
        ("table", driven::bind(1.0, drive, &table[1..], vec![1])),
        ("steps", driven::bind(1.0, drive, &table[..1], vec![2])),
    ];
    let mut compiled = Evaluator::new(same(), &Cpu::default(), &x, Options::default()).unwrap();
    let mut prepared = Evaluator::new(same(), &Prepared, &x, Options::default()).unwrap();
    for (name, f) in changed {
        prepared.rebind(f.clone());
        assert_eq!(prepared.value(&x).unwrap(), [10.0]);
        compiled.rebind(f);
        assert!(compiled.value(&x).unwrap_err().to_string().contains(&format!("parameters({name})")));
        assert!(matches!(compiled.jacobian(&x), Err(Error::ConstantChanged { .. })));
        compiled.rebind(same());
        assert_eq!(compiled.value(&x).unwrap(), [8.0]);
    }
}

#[sparse_jacobian]
fn weighted(x: &[f64], weight: impl Fn(usize) -> f64) -> f64 {
    x[0] * weight(0)
}

#[test]
fn a_closure_is_comparable_only_if_it_captures_nothing() {
    fn value(f: impl Function<weighted>) -> Result<f64, Error> {
        Ok(Evaluator::new(f, &Cpu::default(), &[1.0], Options::default())?.value(&[2.0])?[0])
    }
    let level = 4.0;
    assert_eq!(value(weighted::bind(|_| 3.0)), Ok(6.0));
    assert!(matches!(
        value(weighted::bind(move |_| level)),
        Err(Error::NotComparable { argument: "weight", .. })
    ));
}

/// The number of terms depends on the input, and with the third the pattern grows.
#[sparse_jacobian(parameters(scale))]
fn truncated(x: &[f64], scale: f64) -> f64 {
    let mut sum = 0.0;
    for k in 0..x[0] as usize {
        sum += scale * x[1 + k / 2] * x[0];
    }
    sum
}

#[test]
fn a_prepared_plan_takes_the_points_that_kernels_refuse() -> Result<(), Error> {
    for grows in [false, true] {
        let mut f = Evaluator::new(
            truncated::bind(2.0),
            &Cpu::default(),
            &[1.5, 1.0, 1.0],
            Options::default().grow(grows),
        )?;
        for (x, fallbacks) in [([2.5, 3.0, 4.0], 3), ([1.25, 3.0, 4.0], 3)] {
            assert_eq!(f.value(&x)?, [truncated(&x, 2.0)]);
            assert_close(&dense(f.jacobian(&x)?), &differences(&|x| vec![truncated(x, 2.0)], &x), 1e-8);
            assert_eq!(f.parameter_jacobian(&x)?.data(), [truncated(&x, 1.0)]);
            assert_eq!(f.statistics().fallbacks, fallbacks);
        }
        match f.jacobian(&[3.5, 3.0, 4.0]) {
            Ok(jacobian) => assert!(grows && jacobian.data() == [20.0, 14.0, 7.0]),
            Err(error) => assert!(!grows && matches!(error, Error::PatternChanged { .. })),
        }
        assert_eq!(f.jacobian(&[1.5, 3.0, 4.0])?.data(), &[6.0, 3.0, 0.0][..2 + usize::from(grows)]);
    }
    Ok(())
}
