//! The benchmarks' hand-derived Jacobians at small sizes, and the check that rests on them.

#[path = "../examples/formats/mod.rs"]
mod formats;
#[path = "../benches/harness/mod.rs"]
mod harness;

use formats::grid::{self, Case};
use formats::text::Text;
use harness::method::{Evaluator, Method};
use harness::options::Options;
use harness::problem::{Problem, Workload};
use harness::{Outcome, check};
use sparse_jacobian::Error;
use sparse_jacobian::sprs::CsMat;

/// With a phase shifter, and two branches between the same buses.
fn small_grid() -> Case {
    let buses = Text::new("buses", "0 1.02 0 0\n-4 0.98 0.01 0.2\n7 1.01 0 -0.1");
    let branches = Text::new("branches", "0 1 0.02 0.1 0.03 1 0\n2 1 0.01 0.2 0 0.95 3\n1 2 0 0.3 0 1 0");
    grid::parse(&buses, &branches).unwrap()
}

/// Each workload at its smallest size and at a larger one, and tied copies of a given grid.
fn problems() -> Vec<(String, Problem)> {
    let sizes = Workload::ALL.into_iter().zip([6, 6, 130, 60, 20]);
    let generated = sizes.flat_map(|(workload, size)| [(workload, 5, None), (workload, size, None)]);
    let problem = |(workload, size, grid): (Workload, usize, Option<Case>)| {
        (format!("{workload}:{size}"), Problem::new(workload, size, grid.as_ref()).unwrap())
    };
    generated.chain([(Workload::PowerFlow, 9, Some(small_grid()))]).map(problem).collect()
}

#[test]
fn hand_derived_jacobians_match_differences() {
    // Small enough not to cross a branch of `euler`.
    const STEP: f64 = 1e-7;
    for (name, problem) in problems() {
        let mut by_hand = Method::ByHand.set_up(&problem).unwrap();
        by_hand.evaluate(&problem.x).unwrap();
        let jacobian = by_hand.jacobian().unwrap().unwrap().to_dense();
        for column in 0..problem.x.len() {
            let [ahead, behind] = [STEP, -STEP].map(|step| {
                let (mut x, mut y) = (problem.x.clone(), vec![0.0; problem.outputs()]);
                x[column] += step;
                problem.call(&x, &mut y);
                y
            });
            for row in 0..problem.outputs() {
                let (found, expected) = (jacobian[(row, column)], (ahead[row] - behind[row]) / (2.0 * STEP));
                let is_close = (found - expected).abs() <= 1e-5 * (1.0 + expected.abs());
                assert!(
                    is_close,
                    "{name}: entry ({row}, {column}) is {found}, and by differences {expected}"
                );
            }
        }
    }
}

#[test]
fn every_method_matches_by_hand() {
    for (name, problem) in problems() {
        for method in Method::ALL {
            let outcome = check::against_by_hand(&problem, &mut *method.set_up(&problem).unwrap());
            outcome.unwrap_or_else(|error| panic!("{name}, {method}: {error}"));
        }
    }
}

/// The hand-derived results, with one fault.
struct Faulty<'a> {
    correct: Box<dyn Evaluator + 'a>,
    value: Vec<f64>,
    fault: Fault,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Value,
    Entry(f64),
    Pattern,
    Stale,
}

impl Evaluator for Faulty<'_> {
    fn evaluate(&mut self, x: &[f64]) -> Result<(), Error> {
        if self.fault != Fault::Stale || self.value.is_empty() {
            self.correct.evaluate(x)?;
        }
        self.value = self.correct.value().to_vec();
        self.value[1] += if self.fault == Fault::Value { 1e-9 } else { 0.0 };
        Ok(())
    }

    fn value(&self) -> &[f64] {
        &self.value
    }

    fn jacobian(&self) -> Outcome<Option<CsMat<f64>>> {
        let mut jacobian = self.correct.jacobian()?.unwrap();
        match self.fault {
            Fault::Entry(error) => jacobian[[1, 2]] += error,
            Fault::Pattern => jacobian.insert(1, 20, 0.0),
            Fault::Value | Fault::Stale => {}
        }
        Ok(Some(jacobian))
    }
}

#[test]
fn the_check_names_what_differs() {
    let problem = Problem::new(Workload::Bratu, 5, None).unwrap();
    for (fault, start) in [
        (Fault::Value, "value 1 "),
        (Fault::Entry(1e-9), "entry (1, 2) "),
        (Fault::Entry(f64::NAN), "entry (1, 2) is NaN"),
        (Fault::Pattern, "row 1 "),
        (Fault::Stale, "entry (0, 0) "),
    ] {
        let mut faulty =
            Faulty { correct: Method::ByHand.set_up(&problem).unwrap(), value: Vec::new(), fault };
        let error = check::against_by_hand(&problem, &mut faulty).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn arguments_choose_workloads_and_sizes() {
    let parse = |line: &str| Options::parse(line.split(' ').chain(["--bench"]).map(String::from));
    let (options, grid) = (parse("euler:50 --rounds 2 power_flow").unwrap(), small_grid());
    assert_eq!(options.rounds, Some(2));
    assert_eq!(options.sizes(Some(&grid)), [(Workload::Euler, 50), (Workload::PowerFlow, 3)]);

    for line in ["oiler", "euler:many", "euler:0", "--rounds 0", "--grid", "--fast"] {
        assert!(parse(line).is_err(), "{line}");
    }
    assert!(Problem::new(Workload::Euler, 4, None).is_err());
    assert!(Problem::new(Workload::PowerFlow, 7, Some(&grid)).is_err());
}
