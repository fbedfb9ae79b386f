//! Tests of long chains and deep nests, which must neither overflow the stack nor take exponential time.

use proc_macro2::TokenStream;

use super::harness::{Case, is_refusal, run_all};
use crate::depth;
use crate::options::Attribute;

/// Function bodies in five parts each. The second and the fourth part are repeated.
const SHAPES: &[[&str; 5]] = &[
    ["", "", "a", " + a * 2.0", ""],
    ["", "a * (", "a", ")", ""],
    ["", "-", "a", "", ""],
    ["", "", "a", ".sin()", ""],
    ["", "", "a", ".own(a)", ""],
    ["", "", "a", " as f64", ""],
    ["", "", "a", ".b[0]?", ""],
    ["", "g(", "a", ")", ""],
    ["", "P { b: ", "a", " }", ""],
    ["", "vec![", "a", "]", ""],
    ["vec![", "", "a", " + a", "]"],
    ["", "{ ", "a", " }", ""],
    ["", "(a, ", "a", ")", ""],
    ["", "if a > 0.0 { a } else ", "{ a }", "", ""],
    ["", "if a > 0.0 { ", "a", " } else { 0.0 }", ""],
    ["", "if a > 0.0 { (", "a", ", 1.0) } else { (a, a) }", ""],
    ["", "match a { 0.0 => a, _ => ", "a", " }", ""],
    ["if ", "", "a > 0.0", " && a > 0.0", " { a } else { a }"],
    ["", "if a > 0.0 { return a; } ", "a", "", ""],
    ["", "if a > 0.0 { if a > 1.0 { return a; } } ", "a", "", ""],
    ["loop { ", "if a > 0.0 { continue; } ", "", "", " }"],
    ["", "for i in 0..2 { ", "y[i] += a;", " }", " a"],
    ["", "y.iter().map(|b| ", "a", ").sum()", ""],
    ["", "y[", "0", "].own(a)", ""],
    ["", "g(y[", "0", "].b)", ""],
    ["", "fn g(a: f64) -> f64 { ", "a", " } g(a)", ""],
    ["", "let y = (y, y); ", "if a > 0.0 { *y.0 = a; } a", "", ""],
    ["match a { ", "0.0 | ", "1.0", "", " => a, _ => a }"],
    ["let b: ", "Option<", "f64", ">", " = a; b"],
    ["let b: ", "Own<", "f64", ">", " = a; b"],
    ["let ", "Own(", "b", ")", " = a; b"],
    ["", "(", "b", ", c)", " = a; a"],
    ["macro_rules! m { () => { ", "", "a", " + a", " } } a"],
];

fn function([start, opening, middle, closing, end]: [&str; 5], count: usize) -> TokenStream {
    let (opening, closing) = (opening.repeat(count), closing.repeat(count));
    format!("fn f(a: f64, y: &mut [f64]) -> f64 {{ {start}{opening}{middle}{closing}{end} }}")
        .parse()
        .unwrap()
}

fn check_each(shapes: &[[&'static str; 5]], check: fn(&Case, [&str; 5])) {
    run_all(shapes.iter().map(|&shape| (shape.concat(), move |case: &Case| check(case, shape))));
}

fn expands_up_to_the_limit(case: &Case, shape: [&str; 5]) {
    let is_allowed = |count: usize| {
        let tokens = function(shape, count);
        depth::check_tokens(&tokens).is_ok() && depth::checked_item(syn::parse2(tokens).unwrap()).is_ok()
    };
    let beyond = [110, 210, 1210].into_iter().find(|&count| !is_allowed(count));
    // Statements in a row have no limit.
    let most =
        beyond.map_or(1 << 9, |beyond| Vec::from_iter(1..beyond).partition_point(|&count| is_allowed(count)));
    let is_refused = |count| {
        is_refusal(&case.expand_unchecked(
            Attribute::Differentiable,
            TokenStream::new(),
            function(shape, count),
        ))
    };
    assert!(!is_refused(most));
    assert_eq!(is_refused(most + 1), beyond.is_some());
}

#[test]
fn no_shape_takes_exponential_time() {
    check_each(SHAPES, |case, shape| {
        assert!(!is_refusal(&case.expand_unchecked(
            Attribute::Differentiable,
            TokenStream::new(),
            function(shape, 32)
        )));
    });
}

#[test]
fn a_sum_expands_up_to_the_limit() {
    check_each(&SHAPES[..1], expands_up_to_the_limit);
}

#[test]
fn syntax_far_beyond_the_limit_is_refused() {
    check_each(&SHAPES[..2], |case, shape| {
        let item = function(shape, 5000);
        assert!(is_refusal(&case.expand_unchecked(Attribute::SparseJacobian, TokenStream::new(), item)));
    });
}

#[test]
fn generic_arguments_far_beyond_the_limit_are_refused() {
    let shapes =
        [["let b: ", "Option<", "f64", ">", " = a; b"], ["let b: ", "Own<u8, ", "f64", ", u8>", " = a; b"]];
    check_each(&shapes, |case, shape| {
        let item = function(shape, 5000);
        assert!(is_refusal(&case.expand_unchecked(Attribute::Differentiable, TokenStream::new(), item)));
    });
}

#[test]
fn comparisons_are_not_taken_for_generic_arguments() {
    let shapes = [
        ["", "if a < 0.0 { g() } ", "", "if a > 0.0 { g() } ", "a"],
        ["", "a < 0.0 && ", "true", " && a > 0.0", ""],
        ["[", "a < 0.0, ", "", "", "]"],
    ];
    for shape in shapes {
        assert!(depth::check_tokens(&function(shape, 300)).is_ok(), "{shape:?}");
    }
}

#[test]
#[ignore = "takes a minute"]
fn every_shape_expands_up_to_the_limit() {
    check_each(SHAPES, expands_up_to_the_limit);
}
