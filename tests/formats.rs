//! The readers and the writer that the examples use.

#[path = "../examples/formats/mod.rs"]
mod formats;

use std::path::Path;

use formats::text::{Result, Text};
use formats::{grid, matrix_market};
use sparse_jacobian::sprs::CsMat;

fn matrix(kind: &str, body: &str) -> Result<CsMat<f64>> {
    matrix_market::parse(&Text::new("m.mtx", &format!("%%MatrixMarket matrix {kind}\n{body}")))
}

fn entries(matrix: Result<CsMat<f64>>) -> Vec<(usize, usize, f64)> {
    matrix.unwrap().iter().map(|(&value, (row, column))| (row, column, value)).collect()
}

#[track_caller]
fn fails<T: std::fmt::Debug>(result: Result<T>, start: &str) {
    let message = result.unwrap_err();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn every_field_and_symmetry() {
    let cases: [(_, _, &[_]); 9] = [
        ("coordinate real general", "2 3 2\n1 3 -1.5D1\n2 1 0", &[(0, 2, -15.0), (1, 0, 0.0)]),
        ("coordinate real general", "1 1 2\n1 1 2\n1 1 3", &[(0, 0, 5.0)]),
        ("coordinate integer symmetric", "2 2 2\n1 1 4\n2 1 5", &[(0, 0, 4.0), (0, 1, 5.0), (1, 0, 5.0)]),
        ("coordinate real skew-symmetric", "2 2 1\n2 1 5", &[(0, 1, -5.0), (1, 0, 5.0)]),
        ("coordinate complex hermitian", "2 2 1\n2 1 3 4", &[(0, 1, 3.0), (1, 0, 3.0)]),
        ("coordinate pattern general", "2 2 1\n2 1", &[(1, 0, 1.0)]),
        ("array complex general", "2 2\n0 0\n0 1\n3 0\n0 0", &[(0, 1, 3.0), (1, 0, 0.0)]),
        ("array real symmetric", "2 2\n0\n2\n3", &[(0, 1, 2.0), (1, 0, 2.0), (1, 1, 3.0)]),
        ("array real skew-symmetric", "2 2\n2", &[(0, 1, -2.0), (1, 0, 2.0)]),
    ];
    for (kind, body, expected) in cases {
        assert_eq!(entries(matrix(kind, body)), expected, "{kind}");
    }
}

#[test]
fn a_matrix_as_people_save_it() {
    let text = "\u{feff}%%matrixmarket MATRIX Coordinate Real GENERAL\r\n% note\r\n\r\n 2\t2  1\r\n%\r\n2 1 +.5\r\n\r\n";
    assert_eq!(entries(matrix_market::parse(&Text::new("m.mtx", text))), [(1, 0, 0.5)]);
}

#[test]
fn a_broken_matrix_gets_its_line() {
    let general = |body| matrix("coordinate real general", body);
    fails(general("% only\n% comments\n"), "m.mtx:3: the file ends before the sizes");
    fails(general("2 2 3\n1 1 1\n2 2 1\n"), "m.mtx:4: the file ends before entry 3 of 3");
    fails(general("2 2 1\n1 1"), "m.mtx:3: expected `row column value`");
    fails(general("2 2 1\n1 1 1\n2 2 1"), "m.mtx:4: there are more than 1 entries");
    fails(general("2 2 1\n0 1 1"), "m.mtx:3: the row is `0`");
    fails(general("2 2 1\n1 3 1"), "m.mtx:3: the column is `3`");
    fails(general("2 2 1\n1 1 1,5"), "m.mtx:3: the value is `1,5`");
    fails(general("99999999999999 2 0"), "m.mtx:2: the number of rows");
    fails(matrix("coordinate real symmetric", "2 3 0"), "m.mtx:2: 2 by 3 is not square");
    fails(matrix("coordinate quaternion general", ""), "m.mtx:1: the header has `quaternion`");
    fails(matrix_market::parse(&Text::new("m.mtx", "2 2 0")), "m.mtx:1: expected a header");
    fails(matrix_market::parse(&Text::new("m.mtx", "")), "m.mtx:1: the file ends before its header");
}

#[test]
fn a_written_matrix_reads_back_exactly() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("written.mtx");
    let matrix = CsMat::new((2, 3), vec![0, 2, 3], vec![0, 2, 1], vec![0.1 + 0.2, 0.0, -1e-300]);
    matrix_market::write(&path, matrix.view()).unwrap();
    assert_eq!(matrix_market::read(&path), Ok(matrix));
}

const BUSES: &str = "# angle_degrees magnitude shunt_g shunt_b\n0 1 0 0\n180 0.9 0.1 0.2\n";

fn case(buses: &str, branches: &str) -> Result<grid::Case> {
    grid::parse(&Text::new("buses.txt", buses), &Text::new("branches.txt", branches))
}

#[test]
fn a_grid_as_people_save_it() {
    let case = case(BUSES, "\u{feff}# header\r\n\r\n1.0e0\t0  0.01 0.1 0.02 1.05 -180 # a note\r\n").unwrap();
    let pi = std::f64::consts::PI;
    assert_eq!(case.buses[1], grid::Bus { angle: pi, magnitude: 0.9, shunt: (0.1, 0.2) });
    let branch = grid::Branch {
        from: 1,
        to: 0,
        resistance: 0.01,
        reactance: 0.1,
        charging: 0.02,
        tap: 1.05,
        shift: -pi,
    };
    assert_eq!(case.branches, [branch]);
}

#[test]
fn a_broken_grid_gets_its_file_and_line() {
    let with_branch = |line| case(BUSES, &format!("0 1 0 0.1 0 1 0\n{line}"));
    fails(
        with_branch("0 2 0 0.1 0 1 0"),
        "branches.txt:2: the `to` bus is `2`; write a whole number from 0 to 1",
    );
    fails(with_branch("-1 1 0 0.1 0 1 0"), "branches.txt:2: the `from` bus is `-1`");
    fails(with_branch("0.5 1 0 0.1 0 1 0"), "branches.txt:2: the `from` bus is `0.5`");
    fails(with_branch("0 1 0 0 0 1 0"), "branches.txt:2: the impedance is zero");
    fails(with_branch("0 1 0 0.1 0 0 0"), "branches.txt:2: the tap is zero");
    fails(with_branch("0 1 0 1e999 0 1 0"), "branches.txt:2: reactance is `1e999`");
    fails(with_branch("0 1 0 0.1"), "branches.txt:2: expected `from to resistance");
    fails(case("0 1 0 0\n0 NaN 0 0", ""), "buses.txt:2: magnitude is `NaN`");
    fails(case("# nothing\n", ""), "buses.txt:1: the file ends before its first bus");
    fails(case(BUSES, ""), "branches.txt:1: the file ends before its first branch");
    fails(grid::read(Path::new("no-such-folder")), "no-such-folder");
}
