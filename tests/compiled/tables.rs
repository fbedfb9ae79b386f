//! Tables: their values by definition and by SciPy, and their derivatives in every mode.

use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error, Table, Table2d, Table2dF32, TableF32};

use crate::every_mode::{is_right_in_every_mode, is_right_when_compiled, is_right_when_prepared};
use crate::on_every_device;
use crate::oracle::{assert_close, dense, differences, points};
use crate::random::Random;

on_every_device!(
    kernels_follow_every_kind_of_table,
    kernels_find_the_piece_at_knots_and_extremes,
    single_precision_tables_run_in_kernels,
    maps_of_arrays_read_tables,
);

type Constructor = fn(&[f64], &[f64]) -> Result<Table, Error>;

const KNOTS: [f64; 6] = [-1.0, -0.7, 0.1, 0.25, 1.0, 2.5];
const VALUES: [f64; 6] = [0.5, 0.6, -1.0, -1.0, 2.0, 2.1];
const KINDS: [Constructor; 3] = [Table::linear, Table::cubic, Table::monotone_cubic];

fn even(count: usize) -> Vec<f64> {
    (0..count).map(|k| -1.0 + 2.3 * k as f64 / (count - 1) as f64).collect()
}

fn uneven(count: usize, random: &mut Random) -> Vec<f64> {
    let mut knots: Vec<f64> = (0..count).map(|_| random.within(1.0)).collect();
    knots.sort_by(f64::total_cmp);
    knots
}

#[test]
fn cubics_agree_with_scipy() {
    // From `CubicSpline(.., bc_type="natural")` and `PchipInterpolator` in SciPy 1.17.
    let expected = [
        [
            0.5763930461073318,
            -0.43840242346938796,
            -1.0321838624338626,
            0.10256719576719606,
            2.943046107331822,
        ],
        [0.569023569023569, -0.49375000000000024, -1.0, 0.3374222222222223, 2.0904006046863186],
        [0.014643874643874635, 0.9900767462847249, 1.5624022860552238, 2.763335728985696, 4.090317728896409],
    ];
    let tables = [
        Table::cubic(&KNOTS, &VALUES),
        Table::monotone_cubic(&KNOTS, &VALUES),
        Table::monotone_cubic(&KNOTS, &[0.0, 0.1, 1.5, 1.6, 4.0, 4.1]),
    ];
    let found = tables.map(|table| [-0.9, -0.2, 0.2, 0.6, 2.0].map(|x| table.as_ref().unwrap().at(x)));
    assert_close(&found, &expected, 1e-14);
}

#[test]
fn a_linear_table_is_its_definition_for_any_count_of_knots() {
    let random = &mut Random::new(1);
    for knots in (2..40).flat_map(|count| [even(count), uneven(count, &mut Random::new(count as u64))]) {
        let values: Vec<f64> = knots.iter().map(|_| random.within(1.0)).collect();
        let table = Table::linear(&knots, &values).unwrap();
        for x in (0..100).map(|_| random.within(1.5)) {
            let k = (1..knots.len() - 1).filter(|&k| knots[k] <= x).count();
            let expected =
                values[k] + (values[k + 1] - values[k]) * (x - knots[k]) / (knots[k + 1] - knots[k]);
            assert_close(&[[table.at(x)]], &[[expected]], 1e-12);
        }
    }
}

#[test]
fn every_kind_passes_through_its_points_and_goes_on_straight() {
    for table in KINDS.map(|kind| kind(&KNOTS, &VALUES).unwrap()) {
        assert_eq!(KNOTS.map(|knot| table.at(knot)), VALUES);
        for (end, outward) in [(KNOTS[0], -1.0), (KNOTS[5], 1.0)] {
            let slope = (table.at(end) - table.at(end - 1e-8 * outward)) / 1e-8;
            assert_close(&[[table.at(end + 7.0 * outward)]], &[[table.at(end) + 7.0 * slope]], 1e-6);
        }
        assert!(table.at(f64::NAN).is_nan() && table.at(f64::NEG_INFINITY) == f64::NEG_INFINITY);
    }
    let line = KINDS.map(|kind| kind(&[1.0, 3.0], &[2.0, 6.0]).unwrap().at(2.5).abs());
    assert_eq!(line, [5.0; 3]);
}

#[test]
fn a_monotone_cubic_stays_between_its_values() {
    let random = &mut Random::new(2);
    for knots in (2..30).map(|count| uneven(count, &mut Random::new(count as u64))) {
        let values: Vec<f64> = knots.iter().map(|_| (3.0 * random.within(1.0)).powi(3).round()).collect();
        let table = Table::monotone_cubic(&knots, &values).unwrap();
        for (ends, heights) in knots.windows(2).zip(values.windows(2)) {
            let along: Vec<f64> =
                (0..=20).map(|k| table.at(ends[0] + (ends[1] - ends[0]) * f64::from(k) / 20.0)).collect();
            let sign = (heights[1] - heights[0]).signum();
            assert!(along.windows(2).all(|pair| sign * (pair[1] - pair[0]) > -1e-12), "{along:?}");
        }
    }
}

#[test]
fn the_units_of_the_knots_do_not_matter() {
    for (kind, unit) in KINDS.into_iter().flat_map(|kind| [(kind, 1e-150), (kind, 1e150)]) {
        let (table, scaled) =
            (kind(&KNOTS, &VALUES).unwrap(), kind(&KNOTS.map(|knot| knot * unit), &VALUES).unwrap());
        assert_close(
            &[[-3.0, -0.2, 0.6].map(|x| scaled.at(x * unit))],
            &[[-3.0, -0.2, 0.6].map(|x| table.at(x))],
            1e-14,
        );
    }
}

#[test]
fn a_grid_is_a_table_of_tables() {
    let (random, xs, ys) = (&mut Random::new(3), KNOTS, even(4));
    let values: Vec<f64> = (0..xs.len() * ys.len()).map(|_| random.within(1.0)).collect();
    for (grid, kind) in
        [Table2d::linear(&xs, &ys, &values), Table2d::cubic(&xs, &ys, &values)].into_iter().zip(KINDS)
    {
        let grid = grid.unwrap();
        for [x, y] in (0..200).map(|_| [random.within(3.0), random.within(2.0)]) {
            let column: Vec<f64> = values.chunks(ys.len()).map(|row| kind(&ys, row).unwrap().at(y)).collect();
            assert_close(&[[grid.at(x, y)]], &[[kind(&xs, &column).unwrap().at(x)]], 1e-12);
        }
        assert_eq!(grid.at(xs[4], ys[1]), values[4 * ys.len() + 1]);
        assert!(grid.at(f64::NAN, 0.0).is_nan() && grid.at(0.0, f64::NAN).is_nan());
    }
}

#[test]
fn points_that_define_no_table_are_refused_by_name() {
    let errors = [
        (Table::linear(&[0.0], &[1.0]).err(), "`knots` has length 1"),
        (Table::cubic(&[], &[]).err(), "`knots` has length 0"),
        (Table::cubic(&[0.0, 1.0, 1.0], &[1.0; 3]).err(), "`knots[2]` is 1.0, which is not above"),
        (Table::linear(&[1.0, 0.0], &[1.0; 2]).err(), "`knots[1]` is 0.0, which is not above"),
        (Table::monotone_cubic(&[0.0, f64::NAN], &[1.0; 2]).err(), "`knots[1]` is NaN"),
        (Table::linear(&[0.0, 1.0], &[f64::INFINITY, 1.0]).err(), "`values[0]` is inf"),
        (Table::linear(&[0.0, 1.0], &[1.0; 3]).err(), "`values` has length 3 for 2 knots"),
        (Table::linear(&[-1e308, 1e308], &[0.0, 1.0]).err(), "out of range"),
        (Table::linear(&[1.0, 1.0 + 1e-12], &[1.0; 2]).unwrap().to_f32().err(), "not above"),
        (Table2d::cubic(&[0.0, 1.0], &[0.0, 2.0, 1.0], &[0.0; 6]).err(), "`y_knots[2]`"),
        (Table2d::linear(&[0.0, 1.0], &[0.0, 1.0, 2.0], &[0.0; 5]).err(), "length 5 for 2 x 3 knots"),
    ];
    for (error, words) in errors {
        assert!(
            matches!(&error, Some(e @ Error::InvalidTable { .. }) if e.to_string().contains(words)),
            "{error:?}"
        );
    }
}

/// A marked type that holds tables, and reads them while it changes.
#[differentiable]
#[derive(Clone)]
struct Cell {
    voltage: Table,
    resistance: Table2d,
    heat: f64,
}

#[differentiable]
impl Cell {
    fn discharge(&mut self, charge: f64, current: f64) -> f64 {
        let drop = self.resistance.at(charge, current) * current;
        self.heat += drop * current * self.resistance.at(0.3, self.heat);
        if current > 0.0 { self.voltage.at(charge) - drop } else { self.voltage.at(0.5) + self.heat }
    }
}

#[sparse_jacobian(wrt = x)]
fn pack(x: &[f64], cells: &[Cell]) -> Vec<f64> {
    let discharge = |i: usize| {
        let mut cell = cells[i % cells.len()].clone();
        cell.discharge(x[i - 1], x[i])
    };
    (1..x.len()).map(discharge).collect()
}

fn cells() -> Vec<Cell> {
    let cell = |k: usize| {
        let (xs, ys) =
            if k.is_multiple_of(2) { (even(5), KNOTS.to_vec()) } else { (KNOTS.to_vec(), even(5)) };
        let values = &points(k + 1, 30, -1.0, 1.0)[k];
        let resistance =
            if k < 3 { Table2d::cubic(&xs, &ys, values) } else { Table2d::linear(&xs, &ys, values) };
        Cell {
            voltage: KINDS[k % 3](&xs, &values[..xs.len()]).unwrap(),
            resistance: resistance.unwrap(),
            heat: 0.1,
        }
    };
    (0..6).map(cell).collect()
}

#[test]
fn prepared_plans_follow_every_kind_of_table() {
    let (cells, at) = (cells(), points(4, 13, -1.5, 1.8));
    is_right_when_prepared(&pack::bind(&cells), |x| pack(x, &cells), &at);
    assert!(pack::bind(&cells).prepare(&at[0]).unwrap().value_dependent_lines().is_empty());
}

fn kernels_follow_every_kind_of_table(device: &impl Device) -> Result<(), Error> {
    // One kind at a time has enough rows for machine code.
    let cells = cells();
    cells.chunks(1).chain([&cells[..]]).try_for_each(|cells| {
        is_right_when_compiled(device, &pack::bind(cells), |x| pack(x, cells), &points(3, 38, -1.5, 1.8))
    })
}

#[sparse_jacobian(wrt = x)]
fn each(x: &[f64], tables: &[Table]) -> Vec<f64> {
    x.iter().zip(tables.iter().cycle()).map(|(&x, table)| table.at(x)).collect()
}

fn kernels_find_the_piece_at_knots_and_extremes(device: &impl Device) -> Result<(), Error> {
    for knots in [even(24), uneven(24, &mut Random::new(4))] {
        let values = &points(1, 24, 1.0, 2.0)[0];
        let tables = [Table::linear(&knots, values)?];
        let mut x: Vec<f64> = knots.iter().flat_map(|knot| [knot.next_down(), *knot]).collect();
        x.extend([1e300, -1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
        let mut plan = each::bind(&tables).compile(device, &vec![0.0; x.len()])?;
        plan.evaluate(&x)?;
        assert_eq!(format!("{:?}", plan.value().to_vec()?), format!("{:?}", each(&x, &tables)));

        let slope = |x: &f64| {
            let k = (1..23).filter(|&k| knots[k] <= *x).count();
            (values[k + 1] - values[k]) / (knots[k + 1] - knots[k])
        };
        let found = [plan.jacobian().values().to_vec()?, each::bind(&tables).jacobian(&x)?.data().to_vec()];
        assert_close(&found, &vec![Vec::from_iter(x.iter().map(slope)); 2], 1e-14);
    }
    Ok(())
}

#[test]
fn rows_with_tables_of_their_own_share_a_kernel() {
    let table = |seed: u64| {
        Table::cubic(&KNOTS.map(|knot| knot + seed as f64 / 99.0), &VALUES.map(|v| v * seed as f64))
    };
    let tables: Vec<Table> = (1..=50).map(table).collect::<Result<_, _>>().unwrap();
    let (f, at) = (each::bind(&tables), points(2, 50, -1.5, 3.0));
    assert_eq!(f.compile(&Cpu::default(), &at[0]).unwrap().kernels(), 1);
    is_right_in_every_mode(&f, |x| each(x, &tables), &at);
}

#[test]
fn even_knots_take_no_search_and_others_a_logarithmic_one() {
    let lookups = |knots: Vec<f64>| {
        let tables = [Table::linear(&knots, &knots).unwrap()];
        each::bind(&tables).compile(&Cpu::default(), &[0.0; 8]).unwrap().source().matches("lookup").count()
    };
    assert_eq!(lookups(even(16)), lookups(even(4096)));
    let [few, many] = [16, 4096].map(|count| lookups(uneven(count, &mut Random::new(5))));
    assert_eq!(many, few + 8);
}

#[differentiable]
fn narrow_pair(pair: &[f32], table: &TableF32, grid: &Table2dF32) -> f32 {
    table.at(pair[0]) * grid.at(pair[0], pair[1])
}

#[sparse_jacobian(wrt = x)]
fn narrow(x: &[f32], table: &TableF32, grid: &Table2dF32) -> Vec<f32> {
    x.windows(2).map(|pair| narrow_pair(pair, table, grid)).collect()
}

fn single_precision_tables_run_in_kernels(device: &impl Device) -> Result<(), Error> {
    let Cell { voltage, resistance, .. } = &cells()[1];
    let wide =
        |x: &[f64]| x.windows(2).map(|pair| voltage.at(pair[0]) * resistance.at(pair[0], pair[1])).collect();
    let (table, grid, x) = (voltage.to_f32()?, resistance.to_f32()?, points(1, 41, -1.2, 1.5).remove(0));
    let (f, single) = (narrow::bind(&table, &grid), Vec::from_iter(x.iter().map(|&x| x as f32)));
    let mut plan = f.compile(device, &[0.0; 41])?;
    plan.evaluate(&single)?;
    assert_eq!(plan.value().to_vec()?, narrow(&single, &table, &grid));
    for found in [plan.jacobian().to_sprs()?, f.jacobian(&single)?] {
        assert_close(&dense(found.view()), &differences(&wide, &x), 1e-4);
    }
    Ok(())
}

#[sparse_jacobian(wrt = x)]
fn energy(x: &[f64], cell: &Cell) -> f64 {
    cell.voltage.at(x[0] * x[1]) * cell.resistance.at(x[1], x[2])
}

#[sparse_jacobian(wrt = x)]
fn forces(x: &[f64], cell: &Cell, other: &Table) -> Vec<f64> {
    let first = other.at(x[0]);
    let mut forces = energy::bind(cell).gradient(x).unwrap();
    forces.push(first);
    forces
}

#[test]
fn nested_derivatives_follow_tables() {
    let (cells, at) = (cells(), points(4, 3, -1.5, 1.8));
    let (cell, other) = (&cells[1], &cells[4].voltage);
    is_right_in_every_mode(&forces::bind(cell, other), |x| forces(x, cell, other), &at);
}

#[test]
fn a_linear_table_adds_nothing_to_a_hessian() {
    let tables = [Table::linear(&KNOTS, &VALUES).unwrap()];
    assert_eq!(each::bind(&tables).hessian(&[0.3]).unwrap().nnz(), 0);
}

#[sparse_jacobian(wrt = u)]
fn mapped<D: Device>(u: &Array<f64, D>, first: &Table, second: &Table) -> Array<f64, D> {
    let constant = Array::full(u.device(), [u.len()], 0.0).map(|zero| second.at(zero));
    (u.map(|u| first.at(u)).map(|v| second.at(v) * first.at(v)) * constant).sum()
}

fn maps_of_arrays_read_tables(device: &impl Device) -> Result<(), Error> {
    let (first, second) = (&Table::cubic(&KNOTS, &VALUES)?, &Table::cubic(&even(6), &VALUES)?);
    let plain = |u: &[f64]| {
        vec![u.iter().map(|&u| first.at(u)).map(|v| second.at(v) * first.at(v) * second.at(0.0)).sum()]
    };
    let (f, u) = (mapped::bind(first, second), points(1, 40, -1.5, 3.0).remove(0));
    let gradient = |u: &[f64]| f.gradient(&Array::from_slice(device, u).unwrap()).unwrap().to_vec().unwrap();
    let on_device = Array::from_slice(device, &u)?;
    assert_close(&[mapped(&on_device, first, second).to_vec()?], &[plain(&u)], 1e-13);
    assert_close(&[gradient(&u)], &differences(&plain, &u), 1e-7);
    let curvature = differences(&|t| gradient(&Vec::from_iter(u.iter().map(|u| u + t[0]))), &[0.0]).concat();
    assert_close(&[f.hvp(&on_device, &Array::full(device, [40], 1.0))?.to_vec()?], &[curvature], 1e-6);
    Ok(())
}
