//! Judges a driver's `model` at its `POINTS` against differences of the plain function.
//!
//! `survey/run` makes each driver a program with this file as a module of it. With the argument `compiled`, the program
//! judges one compiled plan at distant points, and prints whether it follows them.

use super::{POINTS, model};

/// The exit status for a number that is wrong, which is graver than an error.
const WRONG: i32 = 3;

/// For each input and each output, a slope and a bound on its error.
type Differences = Vec<Vec<(f64, f64)>>;

pub fn main() {
    #[cfg(not(feature = "plain"))]
    if std::env::args().any(|argument| argument == "compiled") {
        return plans::compiled();
    }
    for x in POINTS {
        let differences =
            sharp_differences(x).unwrap_or_else(|| panic!("differences cannot judge the point {x:?}"));
        #[cfg(not(feature = "plain"))]
        plans::prepared(x, &differences).unwrap_or_else(plans::Fault::exit);
    }
}

fn sharp_differences(x: &[f64]) -> Option<Differences> {
    let differences: Differences = (0..x.len()).map(|column| differences(x, column)).collect();
    let scaled = || {
        differences
            .iter()
            .zip(x)
            .flat_map(|(column, x)| column.iter().map(move |&(slope, doubt)| (slope * x, doubt * x)))
    };
    let largest = scaled().fold(0.0, |largest: f64, (slope, _)| largest.max(slope.abs()));
    let is_sharp = scaled().all(|(_, doubt)| doubt.abs() < 1e-4 * largest);
    is_sharp.then_some(differences)
}

/// For each output, the slope along one input by Richardson's extrapolation, and a bound on its error.
fn differences(x: &[f64], column: usize) -> Vec<(f64, f64)> {
    let step = 1e-4 * x[column].abs();
    let at = |steps: f64| {
        let mut moved = x.to_vec();
        moved[column] += steps * step;
        model(&moved).to_vec()
    };
    let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(at);
    let estimate = |row: usize| {
        let (near, far) =
            ((right[row] - left[row]) / (2.0 * step), (far_right[row] - far_left[row]) / (4.0 * step));
        (near + (near - far) / 3.0, 4.0 * (near - far).abs() + 1e-14 * right[row].abs() / step)
    };
    (0..left.len()).map(estimate).collect()
}

#[cfg(not(feature = "plain"))]
mod plans {
    use sparse_jacobian::sprs::CsMatView;
    use sparse_jacobian::{Cpu, Error, Function, Signature, sparse_jacobian};

    use super::{Differences, POINTS, WRONG, model, sharp_differences};

    /// The distant points that are wanted, and the most that are tried.
    const DISTANT: usize = 8;
    const TRIED: usize = 200;

    pub enum Fault {
        Error(Error),
        Wrong(String),
    }

    impl Fault {
        pub fn exit<T>(self) -> T {
            let (message, status) = match self {
                Self::Error(error) => (error.to_string(), 1),
                Self::Wrong(message) => (message, WRONG),
            };
            eprintln!("{message}");
            std::process::exit(status)
        }
    }

    pub fn prepared(x: &[f64], differences: &Differences) -> Result<(), Fault> {
        let f = model::bind();
        let mut plan = f.prepare(x).map_err(Fault::Error)?;
        plan.evaluate(&f, x).map_err(Fault::Error)?;
        judge(x, plan.value(), plan.jacobian(), differences)
    }

    /// The driver's lines as a helper, which is the way out for a decision among them.
    #[sparse_jacobian]
    fn in_a_helper(x: &[f64]) -> Vec<f64> {
        model(x).to_vec()
    }

    pub fn compiled() {
        let points = distant_points();
        // Before this line come the function's own panics, at points outside its domain.
        eprintln!("compiling");
        assert!(points.len() > POINTS.len(), "no distant point can be judged");
        match follows(&model::bind(), &points) {
            Ok(()) => println!("as written"),
            Err(Fault::Error(error)) => {
                eprintln!("{error}");
                follows(&in_a_helper::bind(), &points).unwrap_or_else(Fault::exit);
                println!("in a helper");
            }
            Err(wrong) => wrong.exit(),
        }
    }

    fn follows<S>(f: &impl Function<S>, points: &[(Vec<f64>, Differences)]) -> Result<(), Fault>
    where
        S: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64>,
    {
        let mut plan = f.compile(&Cpu::default(), POINTS[0]).map_err(Fault::Error)?;
        points.iter().try_for_each(|(x, differences)| {
            plan.evaluate(x).map_err(Fault::Error)?;
            judge(
                x,
                plan.value().as_slice(),
                plan.jacobian().to_sprs().map_err(Fault::Error)?.view(),
                differences,
            )
        })
    }

    /// The driver's points, and others with each coordinate between a half and one and a half times theirs.
    ///
    /// A point counts if the function has as many outputs there, and a plan can be prepared there. That must be right too.
    fn distant_points() -> Vec<(Vec<f64>, Differences)> {
        let mut state = 1_u64;
        let mut factor = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            0.5 + (state >> 11) as f64 / (1_u64 << 53) as f64
        };
        let moved = POINTS.iter().cycle().take(TRIED).map(|x| x.iter().map(|x| x * factor()).collect());
        let judged = |x: Vec<f64>| {
            let differences = sharp_differences(&x).filter(|_| model(&x).len() == model(POINTS[0]).len())?;
            match prepared(&x, &differences) {
                Ok(()) => Some((x, differences)),
                Err(Fault::Error(_)) => None,
                Err(wrong) => wrong.exit(),
            }
        };
        let all = POINTS.iter().map(|x| x.to_vec()).chain(moved);
        all.filter_map(|x| std::panic::catch_unwind(|| judged(x)).ok()?)
            .take(POINTS.len() + DISTANT)
            .collect()
    }

    fn judge(
        x: &[f64],
        values: &[f64],
        jacobian: CsMatView<'_, f64>,
        differences: &Differences,
    ) -> Result<(), Fault> {
        let expect = |what: String, found: f64, expected: f64, tolerance: f64| match (found - expected).abs()
            <= tolerance
        {
            true => Ok(()),
            false => Err(Fault::Wrong(format!(
                "at {x:?}, {what} is {found}, but should be {expected} within {tolerance:.1e}"
            ))),
        };
        for (row, value) in model(x).to_vec().into_iter().enumerate() {
            expect(format!("output {row}"), values[row], value, 1e-9 * value.abs() + 1e-300)?;
            let slopes = || differences.iter().map(|column| column[row]);
            let largest =
                slopes().zip(x).fold(0.0, |largest: f64, ((slope, _), x)| largest.max((slope * x).abs()));
            for (column, (slope, doubt)) in slopes().enumerate() {
                let found = jacobian.get(row, column).copied().unwrap_or(0.0);
                let tolerance = doubt + 1e-6 * slope.abs() + 1e-9 * largest / x[column].abs();
                expect(format!("entry ({row}, {column})"), found, slope, tolerance)?;
            }
        }
        Ok(())
    }
}
