//! Checks a program against the rules of the IR. Devices rely on these for memory safety.

use std::borrow::Cow;

use super::{Access, Buffer, Index, Instruction, Kernel, LookupSpan, Precision, Program, Rows, TILE};
use crate::base::{Error, limits};
use crate::ir::CallOutput;
use crate::ops::{FIELDS, Op};

impl Program {
    /// Fails unless every access is in bounds. A debug build also looks for rows that could race.
    pub fn verify(&self) -> Result<(), Error> {
        let mut stamps = cfg!(debug_assertions).then(|| self.blank_stamps());
        for (kernel, stamp) in self.kernels.iter().zip(1..) {
            let outcome = self.check_bounds(kernel).and_then(|()| match &mut stamps {
                Some(stamps) => {
                    kernel.stamp(stamps, stamp, stamp).and_then(|()| kernel.check_loads(stamps, stamp))
                }
                None => Ok(()),
            });
            outcome.map_err(|rule| Error::Internal { message: format!("kernel {} {rule}", stamp - 1) })?;
        }
        Ok(())
    }

    /// Fails unless the kernels together write no place twice, and read none before they write it.
    ///
    /// That is more than devices need. It holds because lowering uses no memory twice.
    pub fn check_single_assignment(&self) -> Result<(), &'static str> {
        let (mut stamps, mut kernels) = (self.blank_stamps(), self.kernels.iter().zip(1..));
        kernels.clone().try_for_each(|(kernel, stamp)| kernel.stamp(&mut stamps, stamp, 1))?;
        kernels.try_for_each(|(kernel, stamp)| kernel.check_loads(&stamps, stamp))
    }

    /// For each place in the outputs, room for the kernel that writes it, counted from 1.
    fn blank_stamps(&self) -> Vec<Vec<usize>> {
        self.outputs.iter().map(|&length| vec![0; length]).collect()
    }

    fn check_bounds(&self, kernel: &Kernel) -> Result<(), &'static str> {
        let (starts, instructions) = (kernel.rows.table(), kernel.body.instructions());
        let longest = if matches!(kernel.rows, Rows::Tiles(_)) { TILE } else { usize::MAX };
        if starts.first().is_some_and(|&first| first != 0)
            || !starts.is_sorted()
            || kernel.rows.runs().any(|run| run.len() > longest)
        {
            return Err("has malformed runs");
        }
        if instructions.iter().any(|each| matches!(each, Instruction::Load(k) if *k >= kernel.loads.len()))
            || kernel.stores.iter().any(|(value, access)| {
                value.index() >= instructions.len() || matches!(access.buffer, Buffer::Input(_))
            })
        {
            return Err("has a malformed load or store");
        }
        self.check_lookups(kernel)?;
        let is_unknown =
            |output: &CallOutput| usize::from(output.routine) >= self.routines.len() || output.by().is_none();
        if instructions.iter().any(|each| matches!(each, Instruction::Call(output, _) if is_unknown(output)))
        {
            return Err("has a malformed call");
        }
        let stored = kernel.stored_rows();
        let mut reaches = vec![[None; 2]; kernel.indices.len()];
        let loads = kernel.loads.iter().map(|load| (load, 0));
        for (access, side) in loads.chain(kernel.stores.iter().map(|(_, store)| (store, 1))) {
            let index = kernel.indices.get(access.index).ok_or("lacks an index")?;
            let known = &mut reaches[access.index][side];
            if known.is_none() {
                *known = Some(reach(index, [&kernel.rows, &stored][side])?);
            }
            let length = self.length(access.buffer)? as i64;
            let is_inside =
                |at: i64| at.checked_add(access.offset).is_some_and(|at| (0..length).contains(&at));
            if known.flatten().is_some_and(|(low, high)| !is_inside(low) || !is_inside(high)) {
                return Err("reaches outside a buffer");
            }
        }
        Ok(())
    }

    fn check_lookups(&self, kernel: &Kernel) -> Result<(), &'static str> {
        let Some(LookupSpan { start, last_index }) = kernel.lookups else {
            return if kernel.body.has_lookups() { Err("lacks its look-ups") } else { Ok(()) };
        };
        let is_far = |each: &Instruction| matches!(*each, Instruction::Apply(Op::Lookup(field), _) if usize::from(field) >= FIELDS);
        let room = self.length(start.buffer)?.checked_sub(start.offset as usize);
        let is_inside = kernel.indices.get(start.index) == Some(&Index::Affine { stride: 0 })
            && last_index <= limits::table_numbers(self.precision == Precision::Single).most
            && room.is_some_and(|room| last_index + FIELDS <= room)
            && !kernel.body.instructions().iter().any(is_far);
        if is_inside { Ok(()) } else { Err("looks up outside a buffer") }
    }

    fn length(&self, buffer: Buffer) -> Result<usize, &'static str> {
        let length = match buffer {
            Buffer::Input(k) => self.inputs.get(k),
            Buffer::Output(k) => self.outputs.get(k),
        };
        length.copied().ok_or("lacks a buffer")
    }
}

/// The least and the greatest position, unless there are no rows.
fn reach(index: &Index, rows: &Rows) -> Result<Option<(i64, i64)>, &'static str> {
    let widen = |reach: Option<(i64, i64)>, at: i64| {
        Some(reach.map_or((at, at), |(low, high)| (at.min(low), at.max(high))))
    };
    match index {
        Index::Table(table) if table.len() == rows.count() => {
            Ok(table.iter().map(|&at| at.into()).fold(None, widen))
        }
        Index::Table(_) => Err("has a table of the wrong length"),
        Index::Runs { starts, .. } if starts.len() + 1 != rows.table().len() => {
            Err("has starts for other runs")
        }
        // Half the range leaves room for the start of a run.
        Index::Runs { stride, .. } | Index::Affine { stride }
            if u128::from(stride.unsigned_abs()) * rows.count() as u128 > i64::MAX as u128 / 2 =>
        {
            Err("reaches outside a buffer")
        }
        Index::Runs { .. } | Index::Affine { .. } => {
            let runs = rows.runs().enumerate().filter(|(_, rows)| !rows.is_empty());
            let ends = runs
                .flat_map(|(run, rows)| [rows.start, rows.end - 1].map(|row| index.at(run, rows.start, row)));
            Ok(ends.fold(None, widen))
        }
    }
}

impl Kernel {
    /// The rows by which stores are indexed.
    fn stored_rows(&self) -> Cow<'_, Rows> {
        match &self.rows {
            Rows::Segments(starts) => Cow::Owned(Rows::Count(starts.len().saturating_sub(1))),
            rows => Cow::Borrowed(rows),
        }
    }

    /// Where an access goes among the outputs.
    fn places<'a>(&'a self, access: &'a Access, rows: &'a Rows) -> impl Iterator<Item = (usize, usize)> {
        let output = if let Buffer::Output(number) = access.buffer { Some(number) } else { None };
        output.into_iter().flat_map(move |output| self.positions(access, rows).map(move |at| (output, at)))
    }

    /// Those of an access that is in bounds.
    pub(crate) fn positions<'a>(&'a self, access: &'a Access, rows: &'a Rows) -> impl Iterator<Item = usize> {
        let index = &self.indices[access.index];
        rows.runs().enumerate().flat_map(move |(run, rows)| {
            rows.clone().map(move |row| (access.offset + index.at(run, rows.start, row)) as usize)
        })
    }

    /// Writes `stamp` to all that it stores, and fails where there is one of at least `least` already.
    fn stamp(&self, stamps: &mut [Vec<usize>], stamp: usize, least: usize) -> Result<(), &'static str> {
        let stored = self.stored_rows();
        for (output, place) in self.stores.iter().flat_map(|(_, store)| self.places(store, &stored)) {
            if std::mem::replace(&mut stamps[output][place], stamp) >= least {
                return Err("writes a place twice");
            }
        }
        Ok(())
    }

    /// Fails if it loads a place with a stamp of at least `least`.
    fn check_loads(&self, stamps: &[Vec<usize>], least: usize) -> Result<(), &'static str> {
        let mut places = self.loads.iter().flat_map(|load| self.places(load, &self.rows));
        match places.any(|(output, place)| stamps[output][place] >= least) {
            true => Err("reads a place before it is written"),
            false => Ok(()),
        }
    }
}
