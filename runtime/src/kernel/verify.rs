//! Checks a program against the rules of the IR. Devices rely on these for memory safety.

use super::{Access, Buffer, Index, Instruction, Kernel, Program, Rows, TILE};
use crate::Error;

impl Program {
    /// Fails unless every access is in bounds. A debug build also looks for rows that could race.
    pub fn verify(&self) -> Result<(), Error> {
        for (number, kernel) in self.kernels.iter().enumerate() {
            let outcome = self.check_bounds(kernel).and_then(|()| match cfg!(debug_assertions) {
                true => kernel.check_independence(),
                false => Ok(()),
            });
            outcome.map_err(|rule| Error::Internal { message: format!("kernel {number} {rule}") })?;
        }
        Ok(())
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
        let stored = kernel.stored_rows();
        let mut reaches = vec![[None; 2]; kernel.indices.len()];
        let loads = kernel.loads.iter().map(|load| (load, 0));
        for (access, side) in loads.chain(kernel.stores.iter().map(|(_, store)| (store, 1))) {
            let index = kernel.indices.get(access.index).ok_or("lacks an index")?;
            let known = &mut reaches[access.index][side];
            if known.is_none() {
                *known = Some(reach(index, [&kernel.rows, &stored][side])?);
            }
            let length = match access.buffer {
                Buffer::Input(k) => self.inputs.get(k),
                Buffer::Output(k) => self.outputs.get(k),
            };
            let length = *length.ok_or("lacks a buffer")? as i64;
            if known
                .flatten()
                .is_some_and(|(low, high)| low + access.offset < 0 || high + access.offset >= length)
            {
                return Err("reaches outside a buffer");
            }
        }
        Ok(())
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
    fn stored_rows(&self) -> Rows {
        match &self.rows {
            Rows::Segments(starts) => Rows::Count(starts.len().saturating_sub(1)),
            rows => rows.clone(),
        }
    }

    fn places<'a>(&'a self, access: &'a Access, rows: &'a Rows) -> impl Iterator<Item = (Buffer, i64)> {
        let index = &self.indices[access.index];
        rows.runs().enumerate().flat_map(move |(run, rows)| {
            rows.clone().map(move |row| (access.buffer, access.offset + index.at(run, rows.start, row)))
        })
    }

    fn check_independence(&self) -> Result<(), &'static str> {
        /// Larger kernels are the same code, and would make a debug build crawl.
        const MOST_ROWS: usize = 1 << 12;
        if self.rows.count() > MOST_ROWS {
            return Ok(());
        }
        let (stored, mut written) = (self.stored_rows(), rustc_hash::FxHashSet::default());
        if !self
            .stores
            .iter()
            .flat_map(|(_, store)| self.places(store, &stored))
            .all(|place| written.insert(place))
        {
            return Err("writes a place twice");
        }
        if self
            .loads
            .iter()
            .flat_map(|load| self.places(load, &self.rows))
            .any(|place| written.contains(&place))
        {
            return Err("reads what it writes");
        }
        Ok(())
    }
}
