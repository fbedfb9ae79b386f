//! Strict plans object where a convention decides an entry, and nowhere else.

use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options};

use crate::oracle::{assert_close, dense, differences};

fn strict() -> Options {
    Options::default().strict(true)
}

/// The error must name the line of this file that ends in the comment `// {marker}`.
#[track_caller]
fn assert_names<T>(result: Result<T, Error>, marker: &str) {
    let (Err(Error::ZeroTimesInfinity { location, .. }) | Err(Error::Unconverged { location, .. })) = result
    else {
        panic!("{marker}: {:?}", result.err());
    };
    let line = include_str!("strict.rs").lines().nth(location.line() as usize - 1).unwrap_or_default();
    assert!(location.file() == file!() && line.ends_with(&format!("// {marker}")), "{marker} at {location}");
}

#[sparse_jacobian]
fn singular(x: &[f64], which: &str) -> f64 {
    let (s, t) = (x[0], x[1]);
    match which {
        "uptake" => 3.0 / (1.0 + 0.5 / s) + t,                        // uptake
        "square of a root" => s.sqrt().powi(2),                       // square of a root
        "root of a square" => (s * s).sqrt(),                         // root of a square
        "cancelling" => ((1.0 + s) * (1.0 + t) - s - t - 1.0).sqrt(), // cancelling
        "by a logarithm" => s.ln().exp(),                             // by a logarithm
        "cone" => (-s.hypot(t).powi(2)).exp(),                        // cone
        "powers" => s.powf(1.5).powf(4.0 / 3.0),                      // powers
        "clipped" => (s - 1.0).max(0.0).sqrt() + (t - 1.0).clamp(0.0, 1.0).sqrt() + s * t,
        "switched off" => 0.0 * s.sqrt() + t * t,
        "unused" => [s.sqrt().powi(2), t * t][1],
        _ => s.sqrt() + t,
    }
}

#[test]
fn a_zero_that_meets_an_infinity_is_named() {
    for which in ["uptake", "square of a root", "root of a square", "cancelling", "by a logarithm"] {
        let f = singular::bind(which);
        assert_names(f.prepare_with(&[0.0; 2], strict()), which);
        assert_names(f.prepare_with(&[0.0; 2], strict().scheme(Scheme::Rows)), which);
        assert_names(f.prepare_hessian_with(&[0.0; 2], strict()), which);

        let (x, mut plan) = ([0.5, 0.7], f.prepare_with(&[0.3, 0.4], strict()).unwrap());
        assert_names(plan.evaluate(&f, &[0.0; 2]), which);
        assert!(plan.value()[0].is_nan());
        plan.evaluate(&f, &x).unwrap();
        assert_close(&dense(plan.jacobian()), &differences(&|x| vec![singular(x, which)], &x), 1e-8);
    }
    for which in ["cone", "powers"] {
        singular::bind(which).prepare_with(&[0.0; 2], strict()).unwrap();
        assert_names(singular::bind(which).prepare_hessian_with(&[0.0; 2], strict()), which);
    }
}

#[test]
fn a_zero_that_holds_nearby_and_an_infinity_alone_are_no_alarm() {
    for which in ["clipped", "switched off", "unused", "infinite"] {
        let f = singular::bind(which);
        assert_eq!(
            f.prepare_with(&[0.0; 2], strict()).unwrap().into_jacobian(),
            f.jacobian(&[0.0; 2]).unwrap()
        );
        f.prepare_hessian_with(&[0.0; 2], strict()).unwrap();
    }
}

#[differentiable]
fn refine(i: f64, v: f64, tolerance: f64) -> f64 {
    let residual = i + 0.1 * i.powi(3) - v;
    let is_near = residual.abs() < tolerance; // recursion
    if is_near { i } else { refine(i - residual / (1.0 + 0.3 * i * i), v, tolerance) }
}

/// Solves `i + 0.1 i³ = v` in each of the ways that such loops are written.
#[sparse_jacobian]
fn solve(v: &[f64], guess: f64, tolerance: f64, style: &str) -> f64 {
    let residual = |i: f64| i + 0.1 * i.powi(3) - v[0];
    let newton = |i: f64| i - residual(i) / (1.0 + 0.3 * i * i);
    let (mut i, mut done) = (guess, false);
    match style {
        "while" => loop {
            let is_far = residual(i).abs() > tolerance; // while
            if !is_far {
                break;
            }
            i = newton(i);
        },
        "flag" => {
            while !done {
                done = (residual(i) * residual(i)).sqrt() < tolerance; // flag
                i = if done { i } else { newton(i) };
            }
        }
        "return" => {
            for _ in 0..50 {
                let is_near = residual(i).powi(2) <= tolerance * tolerance; // return
                if is_near {
                    return i;
                }
                i = newton(i);
            }
        }
        "iterator" => {
            let rounds = &mut std::iter::successors(Some(i), |&i| Some(newton(i)));
            i = rounds.find(|&i| residual(i).abs() < tolerance).unwrap(); // iterator
        }
        "recursion" => i = refine(i, v[0], tolerance),
        _ => {
            let is_far = |i: f64| residual(i).abs() > tolerance * v[0]; // fixed point
            while is_far(i) {
                i = v[0] - 0.1 * i.powi(3);
            }
        }
    }
    i
}

const STYLES: [&str; 6] = ["while", "flag", "return", "iterator", "recursion", "fixed point"];

#[test]
fn a_loop_that_starts_on_its_root_is_named() {
    for (style, tolerance) in
        STYLES.into_iter().flat_map(|style| [1e-4, 1e-12].map(|tolerance| (style, tolerance)))
    {
        for (v, root) in [(1.1, 1.0), (1.1, 1.0 + 1e-13), (0.5125, 0.5)] {
            assert_names(solve::bind(root, tolerance, style).prepare_with(&[v], strict()), style);
        }
    }
    // One step from nearly the root gives the slope, but not yet the curvature.
    let warm = solve::bind(1.0 + 1e-9, 1e-12, "while");
    assert_close(&dense(warm.prepare_with(&[1.1], strict()).unwrap().jacobian()), &[vec![1.0 / 1.3]], 1e-8);
    assert_names(warm.prepare_hessian_with(&[1.1], strict()), "while");
}

#[test]
fn a_loop_that_converges_is_no_alarm() {
    for (style, tolerance) in
        STYLES.into_iter().flat_map(|style| [1e-6, 1e-14].map(|tolerance| (style, tolerance)))
    {
        let f = solve::bind(0.0, tolerance, style);
        let (mut plan, mut second) =
            (f.prepare_with(&[1.1], strict()).unwrap(), f.prepare_hessian_with(&[1.1], strict()).unwrap());
        for v in (1..60).map(|k| [f64::from(k) / 40.0]) {
            plan.evaluate(&f, &v).unwrap_or_else(|error| panic!("{style}, {tolerance}, {v:?}: {error}"));
            second.evaluate(&f, &v).unwrap_or_else(|error| panic!("{style}, {tolerance}, {v:?}: {error}"));
        }
    }
}

/// `1.5^a`, by the binomial series.
#[sparse_jacobian]
fn power(a: &[f32]) -> f32 {
    let (mut term, mut sum, mut k) = (1.0, 0.0, 0.0);
    loop {
        sum += term;
        term *= (a[0] - k) * 0.5 / (k + 1.0);
        k += 1.0;
        let has_ended = sum + term == sum; // series
        if has_ended {
            break sum;
        }
    }
}

#[test]
fn a_series_that_ends_exactly_is_named() {
    for a in [0.0, 1.0, 3.0] {
        assert_names(power::bind().prepare_with(&[a], strict()), "series");
        let slope = power::bind().prepare_with(&[a + 0.4], strict()).unwrap().jacobian().data()[0];
        assert!((slope / (1.5_f32.powf(a + 0.4) * 1.5_f32.ln()) - 1.0).abs() < 1e-5);
    }
}

/// The same, with a tolerance that is relative to the sum.
#[sparse_jacobian]
fn relative_power(a: &[f64]) -> f64 {
    let (mut term, mut sum) = (1.0_f64, 1.0_f64);
    for k in (0..200).map(f64::from) {
        term *= (a[0] - k) * 0.5 / (k + 1.0);
        sum += term;
        let has_ended = term.abs() < sum.abs() * 1e-15; // relative
        if has_ended {
            break;
        }
    }
    sum
}

#[test]
fn a_tolerance_with_a_derivative_hides_nothing() {
    let f = relative_power::bind();
    for a in [1.0, 2.0, 7.0] {
        assert_names(f.prepare_with(&[a], strict()), "relative");
        assert_names(f.prepare_hessian_with(&[a], strict()), "relative");
        f.prepare_hessian_with(&[a + 0.3], strict()).unwrap();
    }
}

/// Its loops end on tests that are not about convergence.
#[sparse_jacobian]
fn searches(x: &[f64]) -> f64 {
    let (mut sum, mut k) = (0.0, 0);
    while k < x.len() {
        sum += if x[k].abs() < 1e-12 { x[k] } else { x[k].sin() };
        k += 1;
    }
    let mut height = x[0];
    while height > 0.0 {
        height -= 0.25;
    }
    for knot in [0.0, 1.0, 2.0] {
        if x[0] <= knot {
            return sum + height * knot;
        }
    }
    sum
}

#[test]
fn other_loops_are_no_alarm() {
    for x in [[1.0, 0.0], [0.0, 0.0], [0.99999, 0.0], [3.0, 1e-13]] {
        searches::bind().prepare_with(&x, strict()).unwrap();
    }
}

#[test]
fn check_covers_the_hessian_and_names_the_line() {
    let cone = singular::bind("cone").check(&[0.0; 2]).unwrap();
    assert!(cone.error() < 1e-6 && cone.hessian_error().unwrap() > 0.5, "{cone}");
    assert!(cone.to_string().contains("the Hessian") && cone.to_string().contains("strict.rs:"), "{cone}");

    let warm = solve::bind(1.0, 1e-12, "while").check(&[1.1]).unwrap();
    assert!(warm.error() > 0.5 && warm.location().unwrap().file() == file!(), "{warm}");

    let fine = singular::bind("cone").check(&[0.3, 0.4]).unwrap();
    assert!(
        fine.error() < 1e-6 && fine.hessian_error().unwrap() < 1e-6 && fine.location().is_none(),
        "{fine}"
    );
}

#[differentiable(slope(x) = 1.1 * x.cos())]
fn misstated(x: f64) -> f64 {
    x.sin()
}

#[sparse_jacobian]
fn in_small_units(x: &[f64], has_mistake: bool) -> [f64; 3] {
    [(3.4e-10 / x[0]).powi(6), -x[1].log10(), if has_mistake { 1.0 + misstated(x[2]) } else { x[2] }]
}

#[test]
fn check_follows_the_size_of_small_inputs() {
    let fine = in_small_units::bind(false).check(&[4e-10, 1e-9, 1e-20]).unwrap();
    assert!(fine.error() < 1e-6 && fine.hessian_error().unwrap() < 1e-6, "{fine}");
    assert_eq!(in_small_units::bind(true).check(&[1.0, 1.0, 1e-20]).unwrap().worst_entry(), Some((2, 2)));
}
