//! Power grids as a folder of two tables, `buses.txt` and `branches.txt`, in per-unit quantities.
//!
//! Buses are numbered from 0 in file order. A `#` starts a comment.

use std::path::Path;

use super::text::{Line, Result, Text};

const BUS_FIELDS: [&str; 4] = ["angle_degrees", "magnitude", "shunt_g", "shunt_b"];
const BRANCH_FIELDS: [&str; 7] =
    ["from", "to", "resistance", "reactance", "charging", "tap", "shift_degrees"];

#[derive(Debug, PartialEq)]
pub struct Case {
    pub buses: Vec<Bus>,
    pub branches: Vec<Branch>,
}

#[derive(Debug, PartialEq)]
pub struct Bus {
    /// In radians.
    pub angle: f64,
    pub magnitude: f64,
    /// Conductance and susceptance.
    pub shunt: (f64, f64),
}

/// A pi section behind an ideal phase-shifting transformer at the `from` end.
#[derive(Debug, PartialEq)]
pub struct Branch {
    pub from: usize,
    pub to: usize,
    pub resistance: f64,
    pub reactance: f64,
    pub charging: f64,
    pub tap: f64,
    /// In radians.
    pub shift: f64,
}

impl Branch {
    /// Fails if a square that the models divide by is zero.
    pub fn checked(self, line: Line<'_>) -> Result<Self> {
        if self.resistance.powi(2) + self.reactance.powi(2) < f64::MIN_POSITIVE {
            return Err(
                line.error("the impedance is zero; give the branch a reactance, or merge its two buses")
            );
        }
        if self.tap.powi(2) < f64::MIN_POSITIVE {
            return Err(line.error("the tap is zero; write 1 for a branch without a transformer"));
        }
        Ok(self)
    }
}

pub fn read(folder: &Path) -> Result<Case> {
    parse(&Text::open(&folder.join("buses.txt"))?, &Text::open(&folder.join("branches.txt"))?)
}

pub fn parse(bus_table: &Text, branch_table: &Text) -> Result<Case> {
    let buses: Vec<Bus> = bus_table.records().map(bus).collect::<Result<_>>()?;
    let last_bus = buses.len().checked_sub(1).ok_or_else(|| bus_table.ends_before("its first bus"))?;
    let branches: Vec<Branch> =
        branch_table.records().map(|line| branch(line, last_bus)).collect::<Result<_>>()?;
    if branches.is_empty() && last_bus > 0 {
        return Err(branch_table.ends_before("its first branch"));
    }
    Ok(Case { buses, branches })
}

fn bus(line: Line<'_>) -> Result<Bus> {
    let [degrees, magnitude, g, b] = finite_numbers(line, BUS_FIELDS)?;
    Ok(Bus { angle: degrees.to_radians(), magnitude, shunt: (g, b) })
}

fn branch(line: Line<'_>, last_bus: usize) -> Result<Branch> {
    let [_, _, resistance, reactance, charging, tap, degrees] = finite_numbers(line, BRANCH_FIELDS)?;
    let fields = line.fields(&BRANCH_FIELDS)?;
    let from = line.whole("the `from` bus", fields[0], 0, last_bus)?;
    let to = line.whole("the `to` bus", fields[1], 0, last_bus)?;
    Branch { from, to, resistance, reactance, charging, tap, shift: degrees.to_radians() }.checked(line)
}

fn finite_numbers<const N: usize>(line: Line<'_>, names: [&str; N]) -> Result<[f64; N]> {
    let mut numbers = [0.0; N];
    for ((number, name), field) in numbers.iter_mut().zip(names).zip(line.fields(&names)?) {
        *number = line.number(name, field)?;
        if !number.is_finite() {
            return Err(line.error(format_args!("{name} is `{field}`; write a finite number")));
        }
    }
    Ok(numbers)
}
