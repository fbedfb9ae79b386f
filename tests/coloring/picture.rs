//! What the SVG shows.

use sparse_jacobian::coloring::{Coloring, Scheme};

use crate::patterns::{Matrix, arrowhead, from_entries, stencil};

fn svg(matrix: &Matrix, scheme: Scheme) -> String {
    Coloring::new(matrix.view(), scheme).unwrap().svg()
}

/// The inks and the filled cells in each panel.
fn panels(svg: &str) -> Vec<(usize, usize)> {
    svg.split("<g ")
        .skip(1)
        .map(|panel| (panel.matches("<path").count(), panel.matches("z").count()))
        .collect()
}

#[test]
fn a_small_pattern_shows_each_entry_in_both_forms() {
    let grid = stencil([4, 4, 1], 1, false);
    assert_eq!(panels(&svg(&grid, Scheme::Columns)), [(5, 64), (5, 64)]);
    assert_eq!(panels(&svg(&grid, Scheme::Rows)), [(5, 64), (5, 64)]);
    assert_eq!(panels(&svg(&arrowhead(10, 1), Scheme::Bicolor)), [(3, 28), (2, 19), (1, 9)]);
}

#[test]
fn a_large_pattern_gets_an_outline_and_a_close_up() {
    let picture = svg(&stencil([301, 301, 1], 1, false), Scheme::Columns);
    assert!(picture.contains("90601 × 90601") && picture.len() < 30_000, "{picture}");
    assert_eq!(panels(&picture)[2..], [(5, 80), (5, 80)]);
}

#[test]
fn empty_patterns_are_blank() {
    for shape in [(0, 0), (0, 500), (500, 0), (500, 500)] {
        assert_eq!(panels(&svg(&from_entries(shape, []), Scheme::Columns)), [(0, 0)]);
    }
}
