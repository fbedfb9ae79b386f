//! The definitions, spelled out with no thought of speed.

use std::collections::{BTreeMap, BTreeSet};

use sparse_jacobian::coloring::{Coloring, ColoringOptions, Effort, Scheme};

use crate::patterns::{Matrix, entries};

type Colors<'a> = &'a [Option<u32>];

/// Colors a matrix, and insists that the result is valid and gives the matrix back.
pub fn checked(matrix: &Matrix, scheme: Scheme, effort: Effort) -> Result<Coloring, String> {
    let options = ColoringOptions::default().effort(effort);
    let coloring =
        Coloring::with_options(matrix.view(), scheme, options).map_err(|error| error.to_string())?;
    let (columns, rows) = (coloring.column_colors(), coloring.row_colors());
    let used = |colors: Colors| colors.iter().flatten().collect::<BTreeSet<_>>().len();
    let products = products(matrix, columns, rows);
    let claims = [
        ("is valid", is_valid(matrix, scheme, columns, rows)),
        ("counts its colors", coloring.colors() == used(columns) + used(rows)),
        ("respects its lower bound", coloring.lower_bound() <= coloring.colors()),
        ("compresses", coloring.compress(matrix.view()).as_ref() == Ok(&products)),
        ("decompresses", coloring.decompress(&products).as_ref() == Ok(matrix)),
    ];
    match claims.into_iter().find(|(_, holds)| !holds) {
        Some((claim, _)) => Err(format!("it is false that this {effort:?} coloring {claim}: {coloring}")),
        None => Ok(coloring),
    }
}

pub fn is_valid(matrix: &Matrix, scheme: Scheme, columns: Colors, rows: Colors) -> bool {
    let by_row = lists(matrix.rows(), entries(matrix));
    let by_column = lists(matrix.cols(), entries(matrix).map(|(i, j)| (j, i)));
    let mut edges = entries(matrix).filter(|(i, j)| i != j);
    let is_proper =
        || entries(matrix).all(|(i, j)| columns[j].is_some() && (i == j || columns[i] != columns[j]));
    match scheme {
        Scheme::Columns => entries(matrix).all(|(i, j)| is_alone(j, &by_row[i], columns)),
        Scheme::Rows => entries(matrix).all(|(i, j)| is_alone(i, &by_column[j], rows)),
        Scheme::Bicolor => {
            entries(matrix).all(|(i, j)| is_alone(j, &by_row[i], columns) || is_alone(i, &by_column[j], rows))
        }
        Scheme::Star => {
            // A path a, b, c, d in two colors.
            let continues =
                |b: usize, c: usize| by_row[b].iter().any(|&a| a != c && columns[a] == columns[c]);
            is_proper() && !edges.any(|(b, c)| continues(b, c) && continues(c, b))
        }
        Scheme::Acyclic => {
            let mut by_colors = BTreeMap::<_, Vec<_>>::new();
            for (i, j) in edges.filter(|&(i, j)| columns[i] < columns[j]) {
                by_colors.entry((columns[i], columns[j])).or_default().push((i, j));
            }
            is_proper() && by_colors.into_values().all(is_forest)
        }
        _ => panic!("{scheme} needs a definition here"),
    }
}

fn lists(count: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut lists = vec![Vec::new(); count];
    pairs.for_each(|(list, member)| lists[list].push(member));
    lists
}

fn is_alone(member: usize, list: &[usize], colors: Colors) -> bool {
    colors[member].is_some() && list.iter().all(|&other| other == member || colors[other] != colors[member])
}

/// Whether plucking leaves removes every edge.
fn is_forest(mut edges: Vec<(usize, usize)>) -> bool {
    loop {
        let mut degrees = BTreeMap::<usize, usize>::new();
        edges.iter().flat_map(|&(i, j)| [i, j]).for_each(|end| *degrees.entry(end).or_default() += 1);
        let before = edges.len();
        edges.retain(|(i, j)| degrees[i] > 1 && degrees[j] > 1);
        if edges.len() == before {
            return edges.is_empty();
        }
    }
}

/// The matrix times each column seed, then each row seed times the matrix.
fn products(matrix: &Matrix, columns: Colors, rows: Colors) -> Vec<f64> {
    let mut products = Vec::new();
    for (lines, colors) in [(matrix.to_csc(), columns), (matrix.to_csr(), rows)] {
        for color in colors.iter().flatten().collect::<BTreeSet<_>>() {
            let mut product = vec![0.0; lines.inner_dims()];
            for (line, _) in lines.outer_iterator().zip(colors).filter(|(_, own)| **own == Some(*color)) {
                line.iter().for_each(|(index, value)| product[index] += value);
            }
            products.extend(product);
        }
    }
    products
}

/// Each column in turn takes the lowest color of no earlier column that shares a row with it.
pub fn first_fit(matrix: &Matrix) -> Vec<Option<u32>> {
    let by_row = lists(matrix.rows(), entries(matrix));
    let mut colors = vec![None; matrix.cols()];
    for (column, rows) in lists(matrix.cols(), entries(matrix).map(|(i, j)| (j, i))).iter().enumerate() {
        let taken: BTreeSet<_> =
            rows.iter().flat_map(|&row| &by_row[row]).map(|&other| colors[other]).collect();
        colors[column] = (0..).find(|&color| !taken.contains(&Some(color))).filter(|_| !rows.is_empty());
    }
    colors
}
