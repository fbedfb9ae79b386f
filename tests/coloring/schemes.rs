//! Every scheme at every effort, on irregular patterns.

use sparse_jacobian::coloring::{Coloring, ColoringOptions, Effort, Order, Scheme};

use crate::literal::{self, checked};
use crate::patterns::{self, Matrix, from_entries};
use crate::random::Random;

const ORDERS: [Order; 5] = [
    Order::Natural,
    Order::LargestFirst,
    Order::SmallestLast,
    Order::IncidenceDegree,
    Order::DynamicLargestFirst,
];

/// The matrix under each scheme, made symmetric where that is needed.
fn cases(matrix: &Matrix) -> impl Iterator<Item = (Scheme, Matrix)> {
    let plain = [Scheme::Columns, Scheme::Rows, Scheme::Bicolor].map(|scheme| (scheme, matrix.clone()));
    plain
        .into_iter()
        .chain([Scheme::Star, Scheme::Acyclic].map(|scheme| (scheme, patterns::mirrored(matrix))))
}

#[test]
fn more_effort_never_costs_colors() {
    let mut saved_by_search = Vec::new();
    for seed in 0..40 {
        for (scheme, matrix) in cases(&patterns::random(seed, 24)) {
            let colors = |effort| {
                checked(&matrix, scheme, effort).unwrap_or_else(|why| panic!("seed {seed}: {why}")).colors()
            };
            let greedy = ORDERS.map(|order| colors(Effort::Greedy(order)));
            let (default, thorough) = (colors(Effort::Default), colors(Effort::Thorough));
            assert!(thorough <= default, "seed {seed}, {scheme}: {thorough} after {default}");
            assert!(
                greedy.iter().all(|&count| default <= count),
                "seed {seed}, {scheme}: {default} after {greedy:?}"
            );
            saved_by_search.extend((thorough < default).then_some(scheme));
        }
    }
    for scheme in [Scheme::Bicolor, Scheme::Star, Scheme::Acyclic] {
        assert!(saved_by_search.contains(&scheme), "the search never helped {scheme}");
    }
}

/// Rows of over 512 entries are treated apart.
#[test]
fn structures_with_dense_lines_are_recovered() {
    let mut dense = 0;
    for seed in 0..40 {
        let structure = patterns::structured(seed, 800);
        if patterns::mirrored(&structure).max_outer_nnz() <= 512 {
            continue;
        }
        dense += 1;
        for (scheme, matrix) in cases(&structure) {
            let effort = [Effort::Default, Effort::Greedy(ORDERS[seed as usize % 5])][seed as usize % 2];
            checked(&matrix, scheme, effort).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        }
    }
    assert!(dense >= 3, "only {dense} have a dense row");
}

#[test]
fn the_search_finds_a_planted_coloring_and_repeats_itself() {
    // Each row has one column from each class modulo 4.
    let mut random = Random::new(1);
    let matrix = from_entries((130, 120), (0..4 * 130).map(|k| (k / 4, 4 * random.below(30) + k % 4)));
    let mut names: Vec<usize> = (0..120).collect();
    (1..120).for_each(|end| names.swap(end, random.below(end + 1)));
    let matrix = from_entries(matrix.shape(), patterns::entries(&matrix).map(|(i, j)| (i, names[j])));

    let color = |effort| checked(&matrix, Scheme::Columns, effort).unwrap();
    let thorough = color(Effort::Thorough);
    assert!(color(Effort::Default).colors() > 4);
    assert_eq!(thorough.colors(), 4);
    assert_eq!(thorough.column_colors(), color(Effort::Thorough).column_colors());

    // With eight lanes, those last colors are not worth a search.
    let wide = ColoringOptions::default().effort(Effort::Thorough).lanes(8);
    assert!(
        (5..=8).contains(&Coloring::with_options(matrix.view(), Scheme::Columns, wide).unwrap().colors())
    );
}

#[test]
fn natural_order_is_the_textbook_algorithm_past_a_word_of_colors() {
    let mut random = Random::new(3);
    let matrix = from_entries((30, 700), (0..4500).map(|_| (random.below(30), random.below(700))));
    let coloring = checked(&matrix, Scheme::Columns, Effort::Greedy(Order::Natural)).unwrap();
    assert!(coloring.colors() > 128);
    assert_eq!(coloring.column_colors(), literal::first_fit(&matrix));
}

#[test]
fn patterns_without_entries_need_no_colors() {
    for shape in [(0, 0), (0, 3), (3, 0), (1, 1), (4, 2)] {
        for (scheme, matrix) in cases(&from_entries(shape, [])) {
            for effort in ORDERS.map(Effort::Greedy).into_iter().chain([Effort::Default, Effort::Thorough]) {
                assert_eq!(checked(&matrix, scheme, effort).unwrap().colors(), 0);
            }
        }
    }
}

#[test]
fn storage_order_does_not_matter() {
    for (scheme, matrix) in cases(&patterns::random(5, 30)) {
        let by_columns = matrix.to_csc();
        let coloring = Coloring::new(by_columns.view(), scheme).unwrap();
        assert_eq!(coloring.decompress(&coloring.compress(by_columns.view()).unwrap()), Ok(matrix));
    }
}

#[test]
fn the_validity_check_agrees_with_the_definitions() {
    let mut verdicts = Vec::new();
    for seed in 0..300 {
        // With a full diagonal, being recoverable is the same as being a star or acyclic coloring.
        let matrix = patterns::random(seed, 10);
        let diagonal = (0..matrix.rows().max(matrix.cols())).map(|i| (i, i));
        let side = diagonal.len();
        for (scheme, matrix) in cases(&from_entries((side, side), patterns::entries(&matrix).chain(diagonal)))
        {
            let valid = Coloring::new(matrix.view(), scheme).unwrap();
            let (mut columns, mut rows) = (valid.column_colors().to_vec(), valid.row_colors().to_vec());
            let mut random = Random::new(seed);
            let changed = if scheme == Scheme::Rows { &mut rows } else { &mut columns };
            changed[random.below(side)] = Some(random.below(side) as u32);

            let verdict = Coloring::from_colors(matrix.view(), scheme, &columns, &rows).is_ok();
            assert_eq!(verdict, literal::is_valid(&matrix, scheme, &columns, &rows), "seed {seed}, {scheme}");
            if !verdicts.contains(&(scheme, verdict)) {
                verdicts.push((scheme, verdict));
            }
        }
    }
    assert_eq!(verdicts.len(), 10, "each scheme should meet both verdicts");
}
