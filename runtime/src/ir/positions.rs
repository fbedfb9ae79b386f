//! Lists of positions. A regular one is kept as arithmetic runs, so a shift of a grid takes a few for each grid line.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

/// `len` positions that lie `stride` apart. Without a `start` they are *holes*, which read as zero.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub start: Option<usize>,
    pub stride: isize,
    pub len: usize,
}

impl Run {
    pub fn new(start: usize, stride: isize, len: usize) -> Self {
        Self { start: Some(start), stride, len }
    }

    pub fn over(range: Range<usize>) -> Self {
        Self::new(range.start, 1, range.len())
    }

    pub fn one(position: usize) -> Self {
        Self::new(position, 0, 1)
    }

    pub fn holes(len: usize) -> Self {
        Self { start: None, stride: 0, len }
    }

    #[inline]
    pub fn at(self, step: usize) -> Option<usize> {
        self.start.map(|start| start.wrapping_add_signed(self.stride * step as isize))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { start: None, len, .. } => write!(f, "{len} holes"),
            Self { start: Some(start), len: 1, .. } => write!(f, "{start}"),
            Self { start: Some(start), stride: 1, len } => write!(f, "{start}..{}", start + len),
            Self { start: Some(start), stride, len } => write!(f, "{len} from {start} by {stride}"),
        }
    }
}

/// A run in 12 bytes. Any two positions make a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct PackedRun {
    /// The row after its last.
    end: u32,
    start: u32,
    stride: i32,
}

const HOLE: u32 = u32::MAX;

#[derive(Debug, PartialEq, Eq, Hash)]
enum PositionList {
    Runs(Vec<PackedRun>),
    Table(Vec<u32>),
}

/// Whether `len` positions in so many runs are better kept as a table.
fn is_irregular(runs: usize, len: usize) -> bool {
    runs > 8 && 6 * runs > len
}

#[inline]
fn decoded(position: u32) -> Option<usize> {
    (position != HOLE).then_some(position as usize)
}

/// A position for each row. It is cheap to clone, hash and compare.
#[derive(Clone, Debug, Eq)]
pub struct Positions {
    encoding: Arc<PositionList>,
    hash: u64,
}

impl PartialEq for Positions {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.encoding == other.encoding
    }
}

impl Hash for Positions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl FromIterator<Run> for Positions {
    fn from_iter<I: IntoIterator<Item = Run>>(all: I) -> Self {
        let mut runs: Vec<PackedRun> = Vec::new();
        let mut last = Run::holes(0);
        all.into_iter().filter(|run| run.len > 0).for_each(|run| {
            let end = runs.last().map_or(0, |packed| packed.end) + run.len as u32;
            let shared_stride = match (last.len.checked_sub(1).map(|step| last.at(step)), run.start) {
                (Some(Some(from)), Some(to)) => Some(to as isize - from as isize)
                    .filter(|&step| [last, run].iter().all(|run| run.len == 1 || run.stride == step)),
                (Some(None), None) => Some(0),
                _ => None,
            };
            last = match shared_stride {
                Some(stride) => {
                    runs.pop();
                    Run { stride, len: last.len + run.len, ..last }
                }
                None => Run { stride: if run.len == 1 { 0 } else { run.stride }, ..run },
            };
            runs.push(PackedRun {
                end,
                start: last.start.map_or(HOLE, |at| at as u32),
                stride: last.stride as i32,
            });
        });
        let by_runs = Self::new(PositionList::Runs(runs));
        let is_table = is_irregular(by_runs.runs().len(), by_runs.len());
        match is_table {
            true => Self::new(PositionList::Table(by_runs.to_table().into_owned())),
            false => by_runs,
        }
    }
}

impl From<Run> for Positions {
    fn from(run: Run) -> Self {
        Self::from_iter([run])
    }
}

impl Positions {
    fn new(encoding: PositionList) -> Self {
        Self { hash: FxBuildHasher.hash_one(&encoding), encoding: Arc::new(encoding) }
    }

    /// `u32::MAX` stands for a hole.
    pub fn from_table(table: Vec<u32>) -> Self {
        let (mut runs, mut end) = (Vec::new(), 0);
        while let rest @ &[start, ..] = &table[end..] {
            let step = |pair: &[u32]| {
                ((pair[0] == HOLE) == (pair[1] == HOLE)).then(|| pair[1].wrapping_sub(pair[0]))
            };
            let stride = rest.get(..2).and_then(step).unwrap_or(0);
            end += 1 + rest.windows(2).take_while(|pair| step(pair) == Some(stride)).count();
            runs.push(PackedRun { end: end as u32, start, stride: stride.cast_signed() });
            if is_irregular(runs.len(), table.len()) {
                return Self::new(PositionList::Table(table));
            }
        }
        Self::new(PositionList::Runs(runs))
    }

    pub fn identity(len: usize) -> Self {
        Run::over(0..len).into()
    }

    pub fn listed(positions: impl IntoIterator<Item = usize>) -> Self {
        Self::from_table(positions.into_iter().map(|at| at as u32).collect())
    }

    /// The elements of a block, given the length and the stride of each axis from the outermost on.
    pub fn strided(axes: impl DoubleEndedIterator<Item = (usize, usize)>) -> Self {
        axes.rfold(Self::identity(1), |inner, (len, stride)| inner.repeated(len, stride))
    }

    /// For vectors of these `lens` in a row, each cut into `blocks`: all their first blocks, all second, and so on.
    pub fn interleaved(lens: &[usize], blocks: usize) -> Self {
        let pieces = |block: usize| {
            lens.iter().scan(0, move |end, &len| {
                *end += len;
                Some(Run::new(*end - len + block * (len / blocks), 1, len / blocks))
            })
        };
        (0..blocks).flat_map(pieces).collect()
    }

    pub fn len(&self) -> usize {
        match &*self.encoding {
            PositionList::Runs(runs) => runs.last().map_or(0, |run| run.end as usize),
            PositionList::Table(table) => table.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.runs().len() * if self.is_table() { size_of::<u32>() } else { size_of::<PackedRun>() }
    }

    pub fn is_table(&self) -> bool {
        matches!(*self.encoding, PositionList::Table(_))
    }

    /// In a table, each position is a run.
    #[inline]
    fn run(&self, index: usize) -> (Range<usize>, Run) {
        let (rows, start, stride) = match &*self.encoding {
            PositionList::Runs(runs) => {
                let PackedRun { end, start, stride } = runs[index];
                (
                    index.checked_sub(1).map_or(0, |before| runs[before].end as usize)..end as usize,
                    start,
                    stride,
                )
            }
            PositionList::Table(table) => (index..index + 1, table[index], 0),
        };
        (rows.clone(), Run { start: decoded(start), stride: stride as isize, len: rows.len() })
    }

    /// Each run, with its rows.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (Range<usize>, Run)> + Clone {
        let count = if let PositionList::Runs(runs) = &*self.encoding { runs.len() } else { self.len() };
        (0..count).map(|index| self.run(index))
    }

    #[inline]
    fn run_of(&self, row: usize) -> (Range<usize>, Run) {
        self.run(match &*self.encoding {
            PositionList::Runs(runs) => runs.partition_point(|run| run.end as usize <= row),
            PositionList::Table(_) => row,
        })
    }

    #[inline]
    pub fn at(&self, row: usize) -> Option<usize> {
        let (rows, run) = self.run_of(row);
        run.at(row - rows.start)
    }

    /// The step between the positions of two or more `rows`, if it is always the same.
    pub fn stride_in(&self, rows: Range<usize>) -> Option<isize> {
        let step = |row: usize| Some(self.at(row + 1)? as isize - self.at(row)? as isize);
        let (stride, mut row) = (step(rows.start)?, rows.start);
        while row + 1 < rows.end {
            step(row).filter(|&own| own == stride)?;
            row = (row + 1).max(self.run_of(row).0.end - 1);
        }
        Some(stride)
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<usize>> + Clone {
        self.runs().flat_map(|(_, run)| (0..run.len).map(move |step| run.at(step)))
    }

    /// What `each` makes of each position. It is quicker than collecting [`Self::iter`].
    #[inline]
    pub fn map<T>(&self, mut each: impl FnMut(Option<usize>) -> T) -> Vec<T> {
        let mut mapped = Vec::with_capacity(self.len());
        match &*self.encoding {
            PositionList::Runs(_) => {
                self.runs().for_each(|(_, run)| mapped.extend((0..run.len).map(|k| each(run.at(k)))))
            }
            PositionList::Table(table) => mapped.extend(table.iter().map(|&at| each(decoded(at)))),
        }
        mapped
    }

    /// The inverse of [`Self::from_table`].
    pub fn to_table(&self) -> Cow<'_, [u32]> {
        match &*self.encoding {
            PositionList::Runs(_) => self.map(|at| at.map_or(HOLE, |at| at as u32)).into(),
            PositionList::Table(table) => table.into(),
        }
    }

    /// The only run, if there are no others.
    pub fn as_run(&self) -> Option<Run> {
        (self.runs().len() == 1).then(|| self.run(0).1)
    }

    pub fn is_identity(&self) -> bool {
        self.as_run().is_some_and(|run| run.start == Some(0) && (run.stride == 1 || run.len == 1))
    }

    pub fn has_holes(&self) -> bool {
        self.runs().any(|(_, run)| run.start.is_none())
    }

    /// The least and the greatest position, unless there are only holes.
    pub fn bounds(&self) -> Option<(usize, usize)> {
        if let PositionList::Table(table) = &*self.encoding {
            // One more than a hole is zero.
            let (low, end) =
                table.iter().fold((HOLE, 0), |(low, end), &at| (low.min(at), end.max(at.wrapping_add(1))));
            return decoded(low).map(|low| (low, end as usize - 1));
        }
        let ends = self.runs().flat_map(|(_, run)| [run.start, run.at(run.len - 1)]).flatten();
        ends.map(|at| (at, at)).reduce(|(low, high), (at, _)| (low.min(at), high.max(at)))
    }

    pub fn with_runs(&self, change: impl Fn(Run) -> Run) -> Self {
        self.runs().map(|(_, run)| change(run)).collect()
    }

    /// The positions of these `rows`.
    pub fn select(&self, rows: &Self) -> Self {
        if self.is_identity() {
            return rows.clone();
        }
        if rows.is_identity() && rows.len() == self.len() {
            return self.clone();
        }
        if self.is_table() && rows.len() <= self.len() || rows.is_table() && self.len() <= 4 * rows.len() {
            let table = self.to_table();
            return Self::from_table(rows.map(|row| row.map_or(HOLE, |row| table[row])));
        }
        // Few runs of `rows` can stand for far more positions than either list holds.
        if rows.is_table() {
            let position = |row: Option<usize>| row.and_then(|row| self.at(row));
            return Self::from_table(rows.map(|row| position(row).map_or(HOLE, |at| at as u32)));
        }
        let pieces = |(_, mut wanted): (_, Run)| {
            std::iter::from_fn(move || {
                let left = Some(wanted.len).filter(|&left| left > 0)?;
                let Some(row) = wanted.start else {
                    return Some(std::mem::replace(&mut wanted, Run::holes(0)));
                };
                let (rows, run) = self.run_of(row);
                let room = if wanted.stride < 0 { row - rows.start } else { rows.end - 1 - row };
                let len =
                    room.checked_div(wanted.stride.unsigned_abs()).map_or(left, |more| left.min(more + 1));
                wanted = Run { start: wanted.at(len), len: left - len, ..wanted };
                Some(Run { start: run.at(row - rows.start), stride: run.stride * wanted.stride, len })
            })
        };
        rows.runs().flat_map(pieces).collect()
    }

    /// `count` copies, each `step` further on than the one before.
    pub fn repeated(&self, count: usize, step: usize) -> Self {
        match self.as_run() {
            _ if count == 1 || self.len() == 0 => self.clone(),
            Some(Run { start: Some(start), stride, len })
                if len == 1 || stride * len as isize == step as isize =>
            {
                Run::new(start, (step / len) as isize, len * count).into()
            }
            _ => {
                let moved = |run: Run, copy| Run { start: run.start.map(|start| start + copy * step), ..run };
                (0..count).flat_map(|copy| self.runs().map(move |(_, run)| moved(run, copy))).collect()
            }
        }
    }

    /// The same choice among blocks of `size` elements.
    pub fn in_blocks(&self, size: usize) -> Self {
        if size == 1 {
            return self.clone();
        }
        let blocks = |(_, run): (_, Run)| {
            let (count, len) =
                if run.stride == 1 || run.start.is_none() { (1, run.len * size) } else { (run.len, size) };
            (0..count).map(move |step| run.at(step).map_or(Run::holes(len), |at| Run::new(at * size, 1, len)))
        };
        self.runs().flat_map(blocks).collect()
    }

    /// The rows that lead to each of `len` positions.
    pub fn inverse(&self, len: usize) -> Inverse {
        let mut starts = vec![0_u32; len + 1];
        self.iter().flatten().for_each(|at| starts[at + 1] += 1);
        let is_one_to_one = starts.iter().all(|&count| count <= 1);
        (0..len).for_each(|at| starts[at + 1] += starts[at]);
        let (mut rows, mut next) = (vec![0; starts[len] as usize], starts.clone());
        for (row, at) in self.iter().enumerate().filter_map(|(row, at)| Some((row, at?))) {
            rows[next[at] as usize] = row as u32;
            next[at] += 1;
        }
        if is_one_to_one {
            let row = |span: &[u32]| match span[0] < span[1] {
                true => Run::one(rows[span[0] as usize] as usize),
                false => Run::holes(1),
            };
            return Inverse { rows: starts.windows(2).map(row).collect(), starts: None };
        }
        Inverse { rows: Self::from_table(rows), starts: Some(Self::from_table(starts)) }
    }

    /// The range between each position and the next.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.iter().flatten().zip(self.iter().flatten().skip(1)).map(|(start, end)| start..end)
    }

    /// With the [spans](Self::spans) in this `order`: the positions within them, and where each span starts among those.
    pub fn with_spans_in(&self, order: &Self) -> (Self, Self) {
        let (old, mut positions, mut starts) = (self.to_table(), Vec::new(), vec![0]);
        for &span in order.to_table().iter() {
            positions.extend(old[span as usize]..old[span as usize + 1]);
            starts.push(positions.len() as u32);
        }
        (Self::from_table(positions), Self::from_table(starts))
    }
}

#[derive(Clone)]
pub struct Inverse {
    pub rows: Positions,
    /// Where the rows of each position start, unless none has more than one.
    pub starts: Option<Positions>,
}
