//! On random structures, every plan with any options gives a known matrix to the bit, or names what is wrong.

use sparse_jacobian::array::{Array, SparseArray};
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error, Options};

use crate::patterns::{Matrix, entries, from_entries, mirrored, structured};
use crate::random::Random;

const SEEDS: u64 = 100;

type Terms = [(usize, usize, f64)];

#[sparse_jacobian]
fn linear(x: &[f64], y: &mut [f64], terms: &Terms) {
    for &(i, j, a) in terms {
        y[i] += a * x[j];
    }
}

#[sparse_jacobian]
fn quadratic(x: &[f64], terms: &Terms) -> f64 {
    terms.iter().map(|&(i, j, a)| 0.5 * a * x[i] * x[j]).sum()
}

#[sparse_jacobian(wrt = u)]
fn product(u: &Array<f64, Cpu>, a: &SparseArray<f64, Cpu>) -> Array<f64, Cpu> {
    a.dot(u)
}

fn terms(matrix: &Matrix) -> Vec<(usize, usize, f64)> {
    matrix.iter().map(|(&a, (i, j))| (i, j, a)).collect()
}

/// Calls `case` with each seed, which a panic prints.
fn for_seeds(case: impl Fn(Matrix, &mut Random) + std::panic::RefUnwindSafe) {
    for seed in 0..SEEDS {
        let outcome = std::panic::catch_unwind(|| case(structured(seed, 60), &mut Random::new(!seed)));
        assert!(outcome.is_ok(), "seed {seed}");
    }
}

/// Options drawn by lot, and what they should do.
struct Drawn {
    options: Options,
    csc: bool,
    /// The entries that must be stored.
    stored: Vec<(usize, usize)>,
    /// An entry that the user's pattern lacks, and that the plan may not add.
    lacking: Option<(usize, usize)>,
}

fn draw(matrix: &Matrix, is_symmetric: bool, random: &mut Random) -> Drawn {
    let [csc, diagonal, grow, is_given, is_short] = [(); 5].map(|()| random.below(2) == 0);
    let ((rows, cols), mut stored) = (matrix.shape(), Vec::from_iter(entries(matrix)));
    let mut options = Options::default().csc(csc).diagonal(diagonal).grow(grow);
    let mut lacking = None;
    if is_given {
        stored.extend((0..random.below(20)).map(|_| (random.below(rows), random.below(cols))));
        lacking = entries(matrix).nth(random.below(matrix.nnz() + 1)).filter(|_| is_short);
        let is_kept = |&(i, j): &_| Some((i, j)) != lacking && !(is_symmetric && Some((j, i)) == lacking);
        let given = from_entries((rows, cols), stored.iter().copied().filter(is_kept));
        options = options.pattern(&if random.below(2) == 0 { given.to_csc() } else { given });
    }
    stored.extend((0..rows.min(cols)).map(|k| (k, k)).filter(|_| diagonal));
    Drawn { options, csc, stored, lacking: lacking.filter(|&(i, j)| !(grow || diagonal && i == j)) }
}

/// `matrix` at the places that `structure` stores.
fn filled(mut structure: Matrix, matrix: &Matrix, csc: bool) -> Matrix {
    for (i, mut row) in structure.outer_iterator_mut().enumerate() {
        row.iter_mut().for_each(|(j, entry)| *entry = matrix.get(i, j).copied().unwrap_or(0.0));
    }
    if csc { structure.to_csc() } else { structure }
}

#[test]
fn jacobians() {
    for_seeds(|matrix, random| {
        let (terms, x) = (terms(&matrix), vec![1.0; matrix.cols()]);
        let f = linear::bind(&terms).outputs(matrix.rows());
        for scheme in [None, Some(Scheme::Columns), Some(Scheme::Rows), Some(Scheme::Bicolor)] {
            let Drawn { options, csc, stored, lacking } = draw(&matrix, false, random);
            match (f.prepare_with(&x, scheme.into_iter().fold(options, Options::scheme)), lacking) {
                (Err(Error::PatternChanged { row, .. }), Some((i, _))) => assert_eq!(row, i),
                (Ok(plan), None) => {
                    assert_eq!(
                        plan.into_jacobian(),
                        filled(from_entries(matrix.shape(), stored), &matrix, csc)
                    );
                }
                other => panic!("{scheme:?}: {other:?}"),
            }
        }
    });
}

#[test]
fn hessians() {
    for_seeds(|matrix, random| {
        let (matrix, lower) = (mirrored(&matrix), random.below(2) == 0);
        let (terms, x) = (terms(&matrix), vec![1.0; matrix.cols()]);
        let Drawn { options, csc, stored, lacking } = draw(&matrix, true, random);
        match (quadratic::bind(&terms).prepare_hessian_with(&x, options.lower_triangle(lower)), lacking) {
            (Err(Error::PatternChanged { row, .. }), Some((i, j))) => assert!(row == i || row == j),
            (Ok(plan), None) => {
                let stored =
                    stored.into_iter().flat_map(|(i, j)| [(i, j), (j, i)]).filter(|(i, j)| !lower || j <= i);
                assert_eq!(plan.into_hessian(), filled(from_entries(matrix.shape(), stored), &matrix, csc));
            }
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn compiled_loops_and_arrays() {
    for_seeds(|matrix, random| {
        let (cpu, x) = (Cpu::default().interpreted(), vec![1.0; matrix.cols()]);
        let loops = linear::bind(&terms(&matrix)).outputs(matrix.rows()).compile(&cpu, &x).unwrap();
        assert_eq!(loops.jacobian().to_sprs().unwrap(), matrix);

        let given = if random.below(2) == 0 { matrix.to_csc() } else { matrix.clone() };
        let (a, u) =
            (SparseArray::from_sprs(&cpu, given.view()).unwrap(), Array::from_slice(&cpu, &x).unwrap());
        assert_eq!(product::bind(&a).compile(&cpu, &u).unwrap().jacobian().to_sprs().unwrap(), matrix);
    });
}

#[test]
fn the_users_colors_work_or_their_clash_is_named() {
    let verdicts = std::sync::Mutex::new([0; 2]);
    for_seeds(|matrix, random| {
        let clashes = |colors: &[usize], row: usize, [a, b]: [usize; 2]| {
            a != b && colors[a] == colors[b] && matrix.get(row, a).and(matrix.get(row, b)).is_some()
        };
        // Colors of their own, with any names, and then some of them shared.
        let mut colors: Vec<usize> = (0..matrix.cols()).map(|k| usize::MAX - k * (usize::MAX / 97)).collect();
        for _ in 0..random.below(8) {
            colors[random.below(matrix.cols())] = colors[random.below(matrix.cols())];
        }
        let is_valid = !entries(&matrix).any(|(row, a)| (0..a).any(|b| clashes(&colors, row, [a, b])));
        verdicts.lock().unwrap()[usize::from(is_valid)] += 1;

        let (terms, x) = (terms(&matrix), vec![1.0; matrix.cols()]);
        match linear::bind(&terms).outputs(matrix.rows()).prepare_with(&x, Options::default().colors(&colors))
        {
            Ok(plan) => assert!(is_valid && plan.into_jacobian() == matrix),
            Err(Error::ColorClash { row, columns, .. }) => assert!(clashes(&colors, row, columns)),
            Err(error) => panic!("{error}"),
        }
    });
    assert!(verdicts.into_inner().unwrap().iter().all(|&count| count > 20));
}
