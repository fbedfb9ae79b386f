//! Unrolls the loops over interleaved unknowns, so that a row is one cell in all of them.
//!
//! A loop whose addresses repeat every few rows then needs no tables. One that reads or is read at another
//! pace than that of the rows then moves whole vectors.

use super::ARENA;
use super::row_loop::{LoadList, RowLoop, typical_row};
use super::tile::Stream;
use crate::ir::{Body, Positions, Run};

const LONGEST_PERIOD: usize = 8;
/// The most instructions in an unrolled body.
const LONGEST_BODY: usize = 1000;
/// A period is guessed from so many rows in the middle.
const SAMPLE: usize = 4 * LONGEST_PERIOD;
const FEWEST_ROWS: usize = 256;

pub(super) fn by_periods(loops: Vec<RowLoop>) -> Vec<RowLoop> {
    let written = |each: &RowLoop| (each.stores[0].1.bounds(), sample(&each.stores[0].1).1);
    let mut records =
        Vec::from_iter(loops.iter().filter(|each| is_candidate(each) && !has_tables(each)).map(written));
    records.sort_unstable();
    let period = |each: &RowLoop| own_period(each).or_else(|| period_of_writer(each, &records));
    let loops: Vec<RowLoop> = loops.into_iter().flat_map(|each| with_period(period(&each), each)).collect();
    let large = loops.iter().filter(|each| is_candidate(each));
    let reads = large.flat_map(RowLoop::reads).filter(|read| read.place.buffer == ARENA).map(sample);
    let mut reads = Vec::from_iter(reads);
    reads.sort_unstable();
    loops.into_iter().flat_map(|each| with_period(period_of_readers(&each, &reads), each)).collect()
}

fn is_candidate(each: &RowLoop) -> bool {
    each.rows() >= FEWEST_ROWS && each.sums.is_none()
}

/// The address in a typical row, and the step to the next.
fn sample(stream: &Stream) -> (usize, usize) {
    let (address, row) = (stream.addresses(), typical_row(stream.positions.len()));
    (address(row), address(row + 1).wrapping_sub(address(row)))
}

fn has_tables(each: &RowLoop) -> bool {
    each.streams().any(|stream| stream.positions.is_table())
}

/// The unrolled loop and the rows that it leaves over, or else just `original`.
fn with_period(period: Option<usize>, original: RowLoop) -> Vec<RowLoop> {
    let (rows, size) = (original.rows(), original.body.instructions().len());
    let period = period.filter(|period| period * size <= LONGEST_BODY);
    match period.map(|period| (rows % period, unrolled(&original, period))) {
        Some((left, unrolled)) if !has_tables(&unrolled) => {
            let rest = (left > 0).then(|| original.select(&Run::over(rows - left..rows).into()));
            [unrolled].into_iter().chain(rest).collect()
        }
        _ => vec![original],
    }
}

/// The number of rows after which the steps of its tables repeat.
fn own_period(each: &RowLoop) -> Option<usize> {
    let repeats = |stream: &Stream, period: usize| {
        let (address, first) = (stream.addresses(), typical_row(stream.positions.len()));
        let step = |row: usize| address(first + row + period).wrapping_sub(address(first + row));
        (period..SAMPLE).all(|row| step(row) == step(row % period))
    };
    let periods = (2..=LONGEST_PERIOD).filter(|_| is_candidate(each) && has_tables(each));
    periods.into_iter().find(|&period| each.streams().all(|stream| repeats(stream, period)))
}

/// How many of its rows read one row of another loop. `records` are the sorted bounds and steps of what the loops store.
fn period_of_writer(each: &RowLoop, records: &[((usize, usize), usize)]) -> Option<usize> {
    let mut reads = each.reads().filter(|read| is_candidate(each) && read.place.buffer == ARENA).map(sample);
    let (address, step) = reads.next().filter(|&(_, step)| reads.all(|(_, other)| other == step))?;
    let earlier = &records[..records.partition_point(|&((least, _), _)| least <= address)];
    let &(_, stride) = earlier.last().filter(|&&((_, greatest), _)| address <= greatest)?;
    (2..=LONGEST_PERIOD).find(|period| step.checked_mul(*period) == Some(stride))
}

/// How many of its rows all its readers pass in one of theirs. `reads` are their sorted [samples](sample).
fn period_of_readers(each: &RowLoop, reads: &[(usize, usize)]) -> Option<usize> {
    let store = Some(&each.stores[0].1).filter(|_| is_candidate(each) && !has_tables(each))?;
    let ((least, greatest), (_, stride)) = (store.bounds(), sample(store));
    let later = &reads[reads.partition_point(|&(address, _)| address < least)..];
    let mut steps = later.iter().take_while(|&&(address, _)| address <= greatest).map(|&(_, step)| step);
    let step = steps.next().filter(|&step| steps.all(|other| other == step))?;
    (2..=LONGEST_PERIOD).find(|period| stride.checked_mul(*period) == Some(step))
}

fn unrolled(original: &RowLoop, period: usize) -> RowLoop {
    let (mut body, mut loads, mut stores) = (Body::default(), LoadList::default(), Vec::new());
    let values = Vec::from_iter(original.stores.iter().map(|store| store.0));
    for phase in 0..period {
        let rows = Positions::from(Run::new(phase, period as isize, original.rows() / period));
        let copies = body.inline(&original.body, &values, |body, load| {
            loads.add(body, original.loads[load].select(&rows))
        });
        stores.extend(copies.into_iter().zip(original.stores.iter().map(|(_, store)| store.select(&rows))));
    }
    body.seal();
    RowLoop { stage: original.stage, body, loads: loads.loads, stores, sums: None }
}
