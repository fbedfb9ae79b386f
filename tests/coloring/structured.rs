//! Patterns whose best colorings are known.

use sparse_jacobian::coloring::{Coloring, Effort, Scheme};

use crate::literal::checked;
use crate::patterns::{Matrix, arrowhead, brusselator, entries, from_entries, stencil};

fn colors(matrix: &Matrix, scheme: Scheme) -> usize {
    checked(matrix, scheme, Effort::Default).unwrap().colors()
}

#[test]
fn stencils_get_one_color_for_each_point() {
    for [nx, ny] in [[10, 10], [32, 32], [37, 50], [100, 100]] {
        assert_eq!(colors(&stencil([nx, ny, 1], 1, false), Scheme::Columns), 5, "{nx} by {ny}");
        assert_eq!(colors(&stencil([nx, ny, 1], 2, false), Scheme::Columns), 9, "{nx} by {ny}");
    }
    for shape in [[8, 8, 8], [20, 20, 20], [7, 14, 9]] {
        assert_eq!(colors(&stencil(shape, 1, false), Scheme::Rows), 7, "{shape:?}");
    }
}

#[test]
fn the_brusselator_fills_eight_lanes() {
    for n in [32, 128] {
        let matrix = brusselator(n);
        assert!(colors(&matrix, Scheme::Columns) <= 8, "{n}");
        let interleave = |index| index % (n * n) * 2 + index / (n * n);
        let matrix =
            from_entries(matrix.shape(), entries(&matrix).map(|(i, j)| (interleave(i), interleave(j))));
        assert!(colors(&matrix, Scheme::Columns) <= 8, "{n}, interleaved");
    }
    assert!(Coloring::new(brusselator(512).view(), Scheme::Columns).unwrap().colors() <= 8);
}

#[test]
fn one_stray_entry_does_not_fool_the_formula() {
    let grid = stencil([30, 30, 1], 1, false);
    for column in [0, 1, 2, 3, 4] {
        let matrix = from_entries(grid.shape(), entries(&grid).chain([(615, column)]));
        assert!((6..=8).contains(&colors(&matrix, Scheme::Columns)));
    }
}

#[test]
fn bands_get_their_width_and_rings_at_most_one_more() {
    for (n, width) in [(300, 1), (300, 3), (301, 3), (300, 15), (314, 15), (200, 70)] {
        let band = (0..n).flat_map(|i| (i..i + width).map(move |j| (i, j)));
        assert_eq!(colors(&from_entries((n, n + width), band.clone()), Scheme::Columns), width);
        let ring = from_entries((n, n), band.map(|(i, j)| (i, j % n)));
        assert_eq!(colors(&ring, Scheme::Columns), n.div_ceil(n / width), "{n} columns, {width} wide");
    }
}

#[test]
fn substitution_halves_a_band() {
    let band = (0..60).flat_map(|i| (0..60_usize).filter(move |j| j.abs_diff(i) <= 3).map(move |j| (i, j)));
    let matrix = from_entries((60, 60), band);
    assert_eq!([Scheme::Star, Scheme::Acyclic].map(|scheme| colors(&matrix, scheme)), [7, 4]);
}

#[test]
fn borders_cost_one_color_each() {
    for n in [30, 600] {
        let counts = [Scheme::Columns, Scheme::Bicolor, Scheme::Star, Scheme::Acyclic];
        assert_eq!(counts.map(|scheme| colors(&arrowhead(n, 2), scheme)), [n, 5, 3, 3]);
    }
}

/// Quadratic time or memory would never finish.
#[test]
fn dense_rows_stay_near_linear() {
    let n = 1_000_000;
    // Color 0 is free in the dense row, yet no column there can take it.
    let pairs = (1..n).flat_map(|i| [(0, i), (i, 0), (i, i)]);
    assert_eq!(Coloring::new(from_entries((n, n), pairs).view(), Scheme::Columns).unwrap().colors(), n);

    let arrowhead = arrowhead(100_000, 1);
    let count = |scheme| Coloring::new(arrowhead.view(), scheme).unwrap().colors();
    assert_eq!([Scheme::Bicolor, Scheme::Star, Scheme::Acyclic].map(count), [3, 2, 2]);
}
