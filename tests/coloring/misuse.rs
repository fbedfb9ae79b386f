//! Bad arguments get a message that names the cause.

use sparse_jacobian::coloring::{self, Coloring, Scheme};
use sparse_jacobian::sprs::CsMat;

use crate::errors::says;
use crate::patterns::from_entries;

#[test]
fn unsuitable_patterns() {
    says(Coloring::new(from_entries((2, 3), []).view(), Scheme::Star), "2 by 3");
    says(Coloring::new(from_entries((3, 3), [(2, 0)]).view(), Scheme::Acyclic), "(2, 0) but not (0, 2)");
    says(
        Coloring::new(CsMat::<f64>::zero((1, usize::MAX / 2)).view(), Scheme::Columns),
        "rows or columns in one matrix",
    );
}

#[test]
fn unsuitable_colors() {
    let matrix = from_entries((2, 2), [(0, 0), (1, 0), (1, 1)]);
    let check = |columns, rows| Coloring::from_colors(matrix.view(), Scheme::Columns, columns, rows);
    says(check(&[Some(0), Some(0)], &[]), "entry (1, 0)");
    says(check(&[Some(0), None], &[]), "entry (1, 1)");
    says(check(&[Some(0)], &[]), "found 1 column colors, but the pattern calls for 2");
    says(check(&[Some(0), Some(1)], &[None]), "found 1 row colors");
    says(check(&[Some(0), Some(u32::MAX)], &[]), "too high");
}

#[test]
fn arguments_that_do_not_fit() {
    let identity = CsMat::<f64>::eye(2);
    let coloring = Coloring::new(identity.view(), Scheme::Columns).unwrap();
    says(coloring.compress(from_entries((3, 2), []).view()), "found 3 rows");
    says(coloring.compress(from_entries((2, 1), []).view()), "found 1 columns");
    says(coloring.compress(from_entries((2, 2), [(0, 1)]).view()), "entry (0, 1) is outside");
    says(coloring.decompress(&[1.0; 3]), "found 3 numbers");
    says(coloring.differences(|_, _| (), &[1.0]), "found 1 inputs");
    says(coloring::check(|_, _| (), &[1.0], identity.view()), "found 1 inputs");
    let by_rows = Coloring::new(identity.view(), Scheme::Rows).unwrap();
    says(by_rows.differences(|_, _| (), &[1.0, 2.0]), "Scheme::Columns");
}
