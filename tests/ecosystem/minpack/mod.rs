//! Systems and fits against the published minima of Moré, Garbow and Hillstrom, from their starts and ten times those.

mod problems;

use problems::{Case, cases, residuals};
use sparse_jacobian::interop::Solver;

/// As in the paper, a start of zeros becomes one of tens.
fn start(case: &Case, factor: f64) -> Vec<f64> {
    let is_zero = case.start.iter().all(|&x| x == 0.0);
    case.start.iter().map(|x| if is_zero && factor > 1.0 { factor } else { factor * x }).collect()
}

fn sum_of_squares(case: &Case, x: &[f64]) -> f64 {
    residuals(x, case.problem, case.outputs).iter().map(|r| r * r).sum()
}

fn is_published(case: &Case, x: &[f64]) -> bool {
    case.minima.iter().any(|minimum| (sum_of_squares(case, x) - minimum).abs() <= 1e-5 * minimum + 1e-18)
}

/// Whether no move of one unknown by a thousandth lowers the sum of squares beyond rounding.
fn is_local_minimum(case: &Case, x: &[f64]) -> bool {
    let moved = |k: usize, factor: f64| {
        Vec::from_iter((0..x.len()).map(|j| if j == k { factor * x[j] } else { x[j] }))
    };
    let least = (1.0 - 1e-9) * sum_of_squares(case, x);
    (0..x.len())
        .all(|k| [0.999, 1.001].into_iter().all(|factor| sum_of_squares(case, &moved(k, factor)) >= least))
}

/// The problems that end at a minimum which the paper does not list, and those that end with an error.
fn fit_all(factor: f64) -> [Vec<usize>; 2] {
    let [mut elsewhere, mut failed] = [Vec::new(), Vec::new()];
    for case in cases() {
        match Solver::default().fit(&residuals::bind(case.problem, case.outputs), &start(&case, factor)) {
            Ok(fit) if is_published(&case, &fit.x) => {}
            Ok(fit) => {
                assert!(is_local_minimum(&case, &fit.x), "problem {} has not converged", case.problem);
                elsewhere.push(case.problem);
            }
            Err(_) => failed.push(case.problem),
        }
    }
    [elsewhere, failed]
}

/// The square problems with a root that end with an error.
fn solve_all(factor: f64) -> Vec<usize> {
    let square = cases().into_iter().filter(|case| case.outputs == case.start.len());
    let fails = |case: &Case| {
        let outcome =
            Solver::default().solve(&residuals::bind(case.problem, case.outputs), &start(case, factor));
        let is_solved = outcome.is_ok_and(|root| {
            assert!(sum_of_squares(case, &root.x) < 1e-18, "problem {} has not converged", case.problem);
            true
        });
        !is_solved && case.minima[0] == 0.0
    };
    square.filter(fails).map(|case| case.problem).collect()
}

#[track_caller]
fn assert_among(found: &[usize], known: &[usize]) {
    assert!(found.iter().all(|problem| known.contains(problem)), "{found:?} is not among {known:?}");
}

#[test]
fn from_the_standard_starts() {
    let [elsewhere, failed] = fit_all(1.0);
    assert_among(&elsewhere, &[26]);
    assert_among(&failed, &[]);
    // It ends at the published local minimum, which is no root.
    assert_among(&solve_all(1.0), &[2]);
}

#[test]
fn from_ten_times_those() {
    let [elsewhere, failed] = fit_all(10.0);
    assert_among(&elsewhere, &[12, 19, 26]);
    assert_among(&failed, &[5, 6, 10]);
    assert_among(&solve_all(10.0), &[2, 26, 35]);
}
