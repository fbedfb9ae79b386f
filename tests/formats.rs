//! The readers and the writer that the examples use.

#[path = "../examples/formats/mod.rs"]
mod formats;

use std::path::Path;

use formats::text::{Result, Text};
use formats::{grid, matpower, matrix_market};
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

const CASE: &str = "function mpc = small
mpc.baseMVA = 50;
mpc.bus = [
7 3 0 0 0 0 1 1 0 110 1 1.1 0.9;
3 1 25 10 5 -20 1 0.98 -180 110 1 1.05 0.95;
];
mpc.gen = [
7 0 0 Inf -25 1 100 1 100 5;
];
mpc.branch = [
7 3 0.01 0.1 0.02 0 0 0 0 0 1 -360 90;
];
mpc.gencost = [
2 0 0 3 0.5 2 7;
];
";

/// `CASE`, with each piece of text replaced by the one beside it.
fn edited(edits: &[(&str, &str)]) -> Text {
    let edit = |text: String, &(old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    };
    Text::new("case.m", &edits.iter().fold(CASE.to_string(), edit))
}

#[test]
fn a_matpower_case_is_read_per_unit() {
    use std::f64::consts::{FRAC_PI_2, PI};
    let matpower::Dispatch { case, base, demands, limits, generators, references } =
        matpower::parse_dispatch(&edited(&[])).unwrap();
    assert_eq!((base, references), (50.0, vec![0]));
    assert_eq!(case.buses[1], grid::Bus { angle: -PI, magnitude: 0.98, shunt: (0.1, -0.4) });
    let line = grid::Branch {
        from: 0,
        to: 1,
        resistance: 0.01,
        reactance: 0.1,
        charging: 0.02,
        tap: 1.0,
        shift: 0.0,
    };
    assert_eq!(case.branches, [line]);
    assert_eq!(demands[1], matpower::Demand { load: (0.5, 0.2), magnitude: 0.95..=1.05 });
    assert_eq!(
        limits,
        [matpower::BranchLimits { rating: f64::INFINITY, angle: f64::NEG_INFINITY..=FRAC_PI_2 }]
    );
    let (active, reactive) = (0.1..=2.0, -0.5..=f64::INFINITY);
    assert_eq!(generators, [matpower::Generator { bus: 0, active, reactive, cost: [7.0, 100.0, 1250.0] }]);
}

#[test]
fn a_matpower_case_as_people_have_it() {
    let spellings: [&[_]; 13] = [
        &[("\n", "\r\n"), ("function", "\u{feff}% It's a [title];\r\nfunction")],
        &[(" ", "\t")],
        &[("7 3 0.01 0.1 0.02 0 0 0 0 0 1 -360 90;", "7,3, 0.01,1e-1 , 0.02,0,0,0,0,0,+1,-360,90,")],
        &[(";\n", " % 1,5 or 2; ]\n")],
        &[("[\n", "["), (";\n]", "]"), ("0.9;\n", "0.9; "), ("];\n", "]; ")],
        &[("0.1 0.02", "0.1... and so on\n 0.02")],
        &[("mpc.gen = [", "%{\nmpc.gen = [1];\n%}\nmpc.gen = [\n% 3 0 0 9 -9 1 100 1 100 5;")],
        &[(" 5;", " 5 0 0 0;"), (" 90;", " 90 12.5 -3;"), ("3 0.5 2 7;", "4 0 0.5 2 7 0;")],
        &[(
            "mpc.gen =",
            "mpc.version = '2';\nmpc.bus_name = {\n'A ''1'' 5% }';\n'B';\n};\nmpc.areas = [1 7];\nmpc.gen =",
        )],
        &[("mpc.", ""), ("mpc", "[baseMVA, bus, gen, branch, gencost]"), ("7;\n];", "7;\n];\nreturn;")],
        // Equipment that is out of service, or on an isolated bus.
        &[(" 90;", " 90;\n3 7 0 0 0 0 0 0 0 0 0 0 0;")],
        &[("gen = [", "gen = [3 0 0 0 0 1 100 0 0 9"), ("gencost = [", "gencost = [1 0 0 1 0 0 0")],
        &[
            ("bus = [", "bus = [9 4 1 1 0 0 1 1 0 110 1 1.1 0.9"),
            (" 90;", " 90;\n9 7 0 1 0 0 0 0 0 0 1 0 0;"),
        ],
    ];
    for edits in spellings {
        assert_eq!(
            matpower::parse_dispatch(&edited(edits)),
            matpower::parse_dispatch(&edited(&[])),
            "{edits:?}"
        );
    }
    for no_limit in [" 0 0", " -360 360", ""] {
        let dispatch = matpower::parse_dispatch(&edited(&[(" -360 90", no_limit)])).unwrap();
        assert_eq!(dispatch.limits[0].angle, f64::NEG_INFINITY..=f64::INFINITY);
    }
}

#[test]
fn a_broken_matpower_case_gets_its_line() {
    for (old, new, start) in [
        ("= 50", "= 0", "2: `baseMVA` must be"),
        ("= 50", "= 100/2", "2: expected data"),
        ("= 50;", "= 50; mpc.baseMVA = 60;", "2: `baseMVA` is set a second time"),
        ("7 3 0 0", "7 2 0 0", "3: no bus is the reference"),
        ("7 3 0 0", "7 5 0 0", "4: the bus's type (column 2) is 5"),
        ("3 1 25", "7 1 25", "5: bus 7 is listed twice"),
        ("3 1 25", "3.5 1 25", "5: the bus (column 1) is 3.5"),
        ("1 25 10", "1 NaN 10", "5: Pd (column 3) is NaN"),
        ("1 25 10", "1 30 - 5 10", "5: column 4 is `-`"),
        ("1 25 10", "1 25", "5: this row has 12 numbers"),
        ("1.05 0.95", "0.95 1.05", "5: Vmin (column 13) is 1.05"),
        ("0.95;\n];", "0.95;", "6: the matrix above never ends"),
        ("0.95;\n];", "0.95;\n]';", "6: expected data"),
        (" 100 5;", " 100;", "8: a row of `gen` needs 10 numbers"),
        ("7 0 0 Inf", "7,,0 Inf", "8: expected a number"),
        ("7 3 0.01", "7 4 0.01", "11: the bus (column 2) is 4"),
        ("0.01 0.1 0.02", "0,01 0,1 0,02", "11: a comma here may be a decimal mark"),
        ("0.01 0.1", "0 0", "11: the impedance is zero"),
        ("0.02 0", "0.02 -1", "11: rateA (column 6) is -1"),
        (" 90;", ";", "11: there is an angmin but no angmax"),
        ("2 7;", "2 7;\n2 0 0 3 0 0 0;", "13: there are 2 costs for 1 generators"),
        ("2 0 0 3", "1 0 0 3", "14: the kind of cost (column 1) is 1"),
        ("2 0 0 3", "2 0 0 4", "14: the number of coefficients (column 4) is 4"),
        ("2 0 0 3", "2 0 0 4 1", "14: a coefficient (column 5) is 1"),
        ("7;\n];", "7;", "14: the file ends before the `];`"),
        ("mpc.gencost = [\n2 0 0 3 0.5 2 7;\n];", "", "13: the file ends before `mpc.gencost` is set"),
        ("7;\n];", "7;\n];\nmpc.bus(:, 3) = mpc.bus(:, 3) / 1e3;", "16: expected data"),
        ("7;\n];", "7;\n];\nmpc.dcline = [7 3 1];", "16: the model has no place for `dcline`"),
        ("7;\n];", "7;\n];\n%{", "16: this comment never ends"),
    ] {
        fails(matpower::parse_dispatch(&edited(&[(old, new)])), &format!("case.m:{start}"));
    }
}

#[test]
fn a_matpower_grid_needs_no_costs() {
    let case = matpower::parse_grid(&edited(&[("2 0 0 3", "1 0 0 3"), ("mpc.gen =", "mpc.other =")]));
    assert_eq!(case.unwrap(), matpower::parse_dispatch(&edited(&[])).unwrap().case);
}
