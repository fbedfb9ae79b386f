//! Public matrices, against the best counts that ColPack gets on them.

use std::path::Path;

use sparse_jacobian::coloring::{Effort, Scheme};

use crate::formats::matrix_market;
use crate::literal::checked;
use crate::patterns::{entries, from_entries};

/// Our count and ColPack's for each matrix and scheme in its table, with the matrix's name.
fn counts(schemes: &[Scheme], effort: Effort) -> Vec<(usize, usize, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/matrices");
    let table = std::fs::read_to_string(folder.join("colpack.tsv")).unwrap();
    let mut records = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = records.next().unwrap();
    let mut counts = Vec::new();
    for record in records {
        let matrix = matrix_market::read(&folder.join(record[0]).with_extension("mtx")).unwrap();
        let matrix = from_entries(matrix.shape(), entries(&matrix));
        assert_eq!(matrix.nnz().to_string(), record[3], "entries of {}", record[0]);
        for &scheme in schemes {
            let field = header.iter().position(|name| *name == format!("{scheme}_best")).unwrap();
            if let Ok(theirs) = record[field].parse() {
                let ours = checked(&matrix, scheme, effort).unwrap().colors();
                counts.push((ours, theirs, format!("{} {scheme}", record[0])));
            }
        }
    }
    counts
}

#[test]
#[ignore = "needs ../shared"]
fn default_effort_needs_no_more_column_colors_in_total() {
    let counts = counts(&[Scheme::Columns], Effort::Default);
    let (ours, theirs) = counts.iter().fold((0, 0), |sums, count| (sums.0 + count.0, sums.1 + count.1));
    assert!(0 < ours && ours <= theirs, "{counts:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn thorough_effort_never_loses_and_often_wins() {
    let schemes = [Scheme::Columns, Scheme::Rows, Scheme::Bicolor, Scheme::Star, Scheme::Acyclic];
    let counts = counts(&schemes, Effort::Thorough);
    assert_eq!(counts.iter().find(|(ours, theirs, _)| ours > theirs), None);
    assert!(counts.iter().filter(|(ours, theirs, _)| ours < theirs).count() >= 15, "{counts:?}");
}
