//! MATPOWER case files, converted to per-unit quantities and radians.
//!
//! Isolated buses and equipment out of service are left out, and the other buses are numbered from 0 in file
//! order. Columns past those that the models use are ignored, as are labels. Columns count from 1 here, as in
//! MATPOWER's manual.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;

use super::grid::{Branch, Bus, Case};
use super::matlab::{self, Assignment, Row};
use super::text::{Result, Text};

const USED: [&str; 5] = ["baseMVA", "bus", "gen", "branch", "gencost"];
/// The format's version, a table that no model uses, and the results of an earlier solve.
const UNUSED: [&str; 6] = ["version", "areas", "f", "et", "success", "iterations"];

const REFERENCE: f64 = 3.0;
const ISOLATED: f64 = 4.0;
const POLYNOMIAL: f64 = 2.0;

pub type Range = RangeInclusive<f64>;

/// A grid, with what an optimal power flow needs besides.
#[derive(Debug, PartialEq)]
pub struct Dispatch {
    pub case: Case,
    /// The unit of power, in MVA.
    pub base: f64,
    /// One for each bus.
    pub demands: Vec<Demand>,
    /// One for each branch.
    pub limits: Vec<BranchLimits>,
    pub generators: Vec<Generator>,
    /// The buses whose angle is zero.
    pub references: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Demand {
    /// Active and reactive.
    pub load: (f64, f64),
    pub magnitude: Range,
}

#[derive(Debug, PartialEq)]
pub struct BranchLimits {
    /// Of the apparent power at each end. It may be infinite.
    pub rating: f64,
    /// Of the angle at `from` less that at `to`.
    pub angle: Range,
}

#[derive(Debug, PartialEq)]
pub struct Generator {
    pub bus: usize,
    pub active: Range,
    pub reactive: Range,
    /// The constant, linear and quadratic coefficient of the active power.
    pub cost: [f64; 3],
}

pub fn read_grid(path: &Path) -> Result<Case> {
    parse_grid(&Text::open(path)?)
}

pub fn read_dispatch(path: &Path) -> Result<Dispatch> {
    parse_dispatch(&Text::open(path)?)
}

/// The buses and branches alone, so the file needs no generators or costs.
pub fn parse_grid(text: &Text) -> Result<Case> {
    Ok(File::parse(text)?.network()?.case)
}

pub fn parse_dispatch(text: &Text) -> Result<Dispatch> {
    let file = File::parse(text)?;
    if let Some(other) = file.unknown_table() {
        return Err(other.line.error(format_args!(
            "the model has no place for `{}`; remove it to solve the case without it",
            other.name
        )));
    }
    let network = file.network()?;
    let (base, buses) = (network.base, network.bus_rows.iter());
    let references: Vec<_> =
        buses.clone().enumerate().filter(|(_, row)| row.at(2) == REFERENCE).map(|(bus, _)| bus).collect();
    if references.is_empty() {
        return Err(file.table("bus", 0)?.line.error("no bus is the reference; give one the type 3"));
    }
    Ok(Dispatch {
        base,
        references,
        demands: buses.map(|row| demand(row, base)).collect::<Result<_>>()?,
        limits: network.branch_rows.iter().map(|row| limits(row, base)).collect::<Result<_>>()?,
        generators: file.generators(&network.numbers, base)?,
        case: network.case,
    })
}

struct File<'a> {
    text: &'a Text,
    assignments: Vec<Assignment<'a>>,
}

/// The buses and branches in service, with the rows that they come from.
struct Network<'a> {
    case: Case,
    base: f64,
    numbers: BusNumbers,
    bus_rows: Vec<&'a Row<'a>>,
    branch_rows: Vec<&'a Row<'a>>,
}

/// The index of the bus with each of the file's numbers, unless it is isolated.
type BusNumbers = HashMap<u64, Option<usize>>;

impl<'a> File<'a> {
    fn parse(text: &'a Text) -> Result<Self> {
        Ok(Self { text, assignments: matlab::parse(text)? })
    }

    /// Numbers that may change the optimum, such as DC lines or further constraints.
    fn unknown_table(&self) -> Option<&Assignment<'a>> {
        let is_known = |name| USED.contains(&name) || UNUSED.contains(&name);
        self.assignments.iter().find(|table| !table.rows.is_empty() && !is_known(table.name))
    }

    fn table(&self, name: &str, columns: usize) -> Result<&Assignment<'a>> {
        let mut tables = self.assignments.iter().filter(|table| table.name == name);
        let table =
            tables.next().ok_or_else(|| self.text.ends_before(format_args!("`mpc.{name}` is set")))?;
        if let Some(second) = tables.next() {
            return Err(second.line.error(format_args!("`{name}` is set a second time; remove one")));
        }
        match table.rows.first().filter(|row| row.numbers.len() < columns) {
            Some(Row { line, numbers }) => Err(line
                .error(format_args!("a row of `{name}` needs {columns} numbers, but has {}", numbers.len()))),
            None => Ok(table),
        }
    }

    fn base(&self) -> Result<f64> {
        let Assignment { line, rows, .. } = self.table("baseMVA", 1)?;
        match &rows[..] {
            [Row { numbers, .. }] if numbers.len() == 1 && numbers[0] > 0.0 && numbers[0].is_finite() => {
                Ok(numbers[0])
            }
            _ => Err(line.error("`baseMVA` must be one positive number, such as 100")),
        }
    }

    fn network(&self) -> Result<Network<'_>> {
        let (base, buses) = (self.base()?, self.table("bus", 13)?);
        let (mut numbers, mut bus_rows) = (BusNumbers::new(), Vec::new());
        for row in &buses.rows {
            let (number, kind) = (row.bus_number(1)?, row.at(2));
            if ![1.0, 2.0, REFERENCE, ISOLATED].contains(&kind) {
                return Err(row.invalid(2, "the bus's type", "write 1, 2, 3 or 4"));
            }
            if numbers.insert(number, (kind != ISOLATED).then_some(bus_rows.len())).is_some() {
                return Err(row
                    .line
                    .error(format_args!("bus {number} is listed twice; remove or renumber one")));
            }
            bus_rows.extend((kind != ISOLATED).then_some(row));
        }
        if bus_rows.is_empty() {
            return Err(buses.line.error("no bus is in service; list one of type 1, 2 or 3"));
        }
        let (mut branches, mut branch_rows) = (Vec::new(), Vec::new());
        for row in &self.table("branch", 11)?.rows {
            let ends = row.bus(1, &numbers)?.zip(row.bus(2, &numbers)?);
            if let (Some(ends), true) = (ends, row.finite(11, "the status")? > 0.0) {
                branches.push(branch(row, ends)?);
                branch_rows.push(row);
            }
        }
        let buses = bus_rows.iter().map(|row| bus(row, base)).collect::<Result<_>>()?;
        Ok(Network { case: Case { buses, branches }, base, numbers, bus_rows, branch_rows })
    }

    fn generators(&self, numbers: &BusNumbers, base: f64) -> Result<Vec<Generator>> {
        let (rows, costs) = (&self.table("gen", 10)?.rows, self.table("gencost", 4)?);
        if costs.rows.len() != rows.len() {
            return Err(costs.line.error(format_args!(
                "there are {} costs for {} generators; give each one row, as the model has no cost of reactive power",
                costs.rows.len(),
                rows.len()
            )));
        }
        let mut generators = Vec::new();
        for (row, cost_row) in rows.iter().zip(&costs.rows) {
            if let (Some(bus), true) = (row.bus(1, numbers)?, row.finite(8, "the status")? > 0.0) {
                let (active, reactive) = (row.range(10, 9, "P", base)?, row.range(5, 4, "Q", base)?);
                generators.push(Generator { bus, active, reactive, cost: cost(cost_row, base)? });
            }
        }
        Ok(generators)
    }
}

fn bus(row: &Row<'_>, base: f64) -> Result<Bus> {
    Ok(Bus {
        angle: row.finite(9, "Va")?.to_radians(),
        magnitude: row.finite(8, "Vm")?,
        shunt: (row.finite(5, "Gs")? / base, row.finite(6, "Bs")? / base),
    })
}

fn demand(row: &Row<'_>, base: f64) -> Result<Demand> {
    let load = (row.finite(3, "Pd")? / base, row.finite(4, "Qd")? / base);
    Ok(Demand { load, magnitude: row.range(13, 12, "V", 1.0)? })
}

fn branch(row: &Row<'_>, (from, to): (usize, usize)) -> Result<Branch> {
    let ratio = row.finite(9, "the ratio")?;
    let branch = Branch {
        from,
        to,
        resistance: row.finite(3, "r")?,
        reactance: row.finite(4, "x")?,
        charging: row.finite(5, "b")?,
        tap: if ratio == 0.0 { 1.0 } else { ratio },
        shift: row.finite(10, "the angle")?.to_radians(),
    };
    branch.checked(row.line)
}

fn limits(row: &Row<'_>, base: f64) -> Result<BranchLimits> {
    let rating = match row.at(6) {
        0.0 => f64::INFINITY,
        rating @ 0.0.. => rating / base,
        _ => return Err(row.invalid(6, "rateA", "write a positive number, or 0 for no limit")),
    };
    // There is no limit without these columns, with zeros in both, or from a full turn on.
    let degrees = match row.numbers[11..] {
        [] | [0.0, 0.0, ..] => -360.0..=360.0,
        [_] => return Err(row.line.error("there is an angmin but no angmax; give both or neither")),
        _ => row.range(12, 13, "ang", 1.0)?,
    };
    let (low, high) = degrees.into_inner();
    let low = if low <= -360.0 { f64::NEG_INFINITY } else { low.to_radians() };
    let high = if high >= 360.0 { f64::INFINITY } else { high.to_radians() };
    Ok(BranchLimits { rating, angle: low..=high })
}

fn cost(row: &Row<'_>, base: f64) -> Result<[f64; 3]> {
    if row.at(1) != POLYNOMIAL {
        return Err(row.invalid(1, "the kind of cost", "the model takes only polynomials, which are kind 2"));
    }
    let (count, room) = (row.at(4), row.numbers.len() - 4);
    if count.fract() != 0.0 || !(0.0..=room as f64).contains(&count) {
        return Err(row.invalid(4, "the number of coefficients", &format!("the row has room for {room}")));
    }
    let mut cost = [0.0; 3];
    for (power, column) in (5..5 + count as usize).rev().enumerate() {
        match (row.finite(column, "a coefficient")?, cost.get_mut(power)) {
            (coefficient, Some(place)) => *place = coefficient * base.powi(power as i32),
            (0.0, None) => {}
            _ => return Err(row.invalid(column, "a coefficient", "the model's costs are at most quadratic")),
        }
    }
    Ok(cost)
}

impl Row<'_> {
    fn at(&self, column: usize) -> f64 {
        self.numbers[column - 1]
    }

    fn invalid(&self, column: usize, name: &str, remedy: &str) -> String {
        self.line.error(format_args!("{name} (column {column}) is {}; {remedy}", self.at(column)))
    }

    fn finite(&self, column: usize, name: &str) -> Result<f64> {
        let number = self.at(column);
        if number.is_finite() { Ok(number) } else { Err(self.invalid(column, name, "write a finite number")) }
    }

    /// The range between two columns, divided by `unit`. Its ends may be infinite.
    fn range(&self, low: usize, high: usize, name: &str, unit: f64) -> Result<Range> {
        let (min, max) = (self.at(low), self.at(high));
        if min <= max && min < f64::INFINITY && max > f64::NEG_INFINITY {
            return Ok(min / unit..=max / unit);
        }
        let remedy = format!("no number lies between that and {name}max (column {high}), which is {max}");
        Err(self.invalid(low, &format!("{name}min"), &remedy))
    }

    fn bus_number(&self, column: usize) -> Result<u64> {
        match self.at(column) {
            number @ 0.0..=1e15 if number.fract() == 0.0 => Ok(number as u64),
            _ => Err(self.invalid(column, "the bus", "write a whole number that is not negative")),
        }
    }

    fn bus(&self, column: usize, numbers: &BusNumbers) -> Result<Option<usize>> {
        let bus = numbers.get(&self.bus_number(column)?).copied();
        bus.ok_or_else(|| self.invalid(column, "the bus", "`mpc.bus` has no such number"))
    }
}
