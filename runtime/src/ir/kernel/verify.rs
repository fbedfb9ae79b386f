//! Checks a program against the rules of the IR. Devices rely on these for memory safety.

use std::borrow::Cow;

use super::{
    Buffer, Fusion, Index, Instruction, Kernel, LookupSpan, Portion, Precision, Program, Rows, TILE,
};
use crate::base::{Error, limits};
use crate::ir::CallOutput;
use crate::ops::{FIELDS, Op};

/// Looking costs time and memory for each number, so a release build does it only if it was built with this variable.
const LOOKS_FOR_RACES: bool =
    cfg!(any(debug_assertions, test)) || option_env!("SPARSE_JACOBIAN_VERIFY").is_some();

impl Program {
    /// Fails unless every access is in bounds. Where [`LOOKS_FOR_RACES`], it does that too.
    pub fn verify(&self) -> Result<(), Error> {
        let internal = |message| Error::Internal { message };
        for (number, kernel) in self.kernels.iter().enumerate() {
            self.check_bounds(kernel).map_err(|rule| internal(format!("kernel {number} {rule}")))?;
        }
        if !self.fusion.iter().all(|fusion| self.covers_its_runs(fusion)) {
            return Err(internal("the chains do not have each run of their kernels once".into()));
        }
        if LOOKS_FOR_RACES {
            self.check_races().map_err(|rule| internal(format!("a kernel {rule}")))?;
        }
        Ok(())
    }

    fn covers_its_runs(&self, Fusion { kernels, chains }: &Fusion) -> bool {
        let (Some(own), mut next) = (self.kernels.get(kernels.clone()), vec![0; kernels.len()]) else {
            return false;
        };
        let is_in_turn = chains.iter().flatten().all(|Portion { kernel, runs }| {
            let next = next.get_mut(kernel.wrapping_sub(kernels.start));
            next.is_some_and(|next| std::mem::replace(next, runs.end) == runs.start && !runs.is_empty())
        });
        is_in_turn && own.iter().zip(next).all(|(kernel, runs)| kernel.rows.table().len() == runs + 1)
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
}
