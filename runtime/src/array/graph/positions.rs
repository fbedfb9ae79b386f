//! Lists of positions, kept as arithmetic runs. A shift of a grid takes a few runs for each grid line.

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

    fn at(self, step: usize) -> Option<usize> {
        self.start.map(|start| start.wrapping_add_signed(self.stride * step as isize))
    }
}

/// A run in 12 bytes. Any two positions make a run, so no list takes much more room than a table would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Packed {
    /// The row after its last.
    end: u32,
    start: u32,
    stride: i32,
}

const HOLE: u32 = u32::MAX;

/// A position for each row. It is cheap to clone, hash and compare.
#[derive(Clone, Debug, Eq)]
pub struct Positions {
    runs: Arc<Vec<Packed>>,
    hash: u64,
}

impl PartialEq for Positions {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.runs == other.runs
    }
}

impl Hash for Positions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl FromIterator<Run> for Positions {
    fn from_iter<I: IntoIterator<Item = Run>>(all: I) -> Self {
        let mut runs: Vec<Packed> = Vec::new();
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
            runs.push(Packed {
                end,
                start: last.start.map_or(HOLE, |at| at as u32),
                stride: last.stride as i32,
            });
        });
        Self { hash: FxBuildHasher.hash_one(&runs), runs: Arc::new(runs) }
    }
}

impl From<Run> for Positions {
    fn from(run: Run) -> Self {
        Self::from_iter([run])
    }
}

impl Positions {
    pub fn identity(len: usize) -> Self {
        Run::over(0..len).into()
    }

    pub fn listed(positions: impl IntoIterator<Item = usize>) -> Self {
        positions.into_iter().map(Run::one).collect()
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
        self.runs.last().map_or(0, |run| run.end as usize)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.runs[..])
    }

    fn run(&self, index: usize) -> (Range<usize>, Run) {
        let Packed { end, start, stride } = self.runs[index];
        let rows = index.checked_sub(1).map_or(0, |before| self.runs[before].end as usize)..end as usize;
        let start = (start != HOLE).then_some(start as usize);
        (rows.clone(), Run { start, stride: stride as isize, len: rows.len() })
    }

    /// Each run, with its rows.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (Range<usize>, Run)> + Clone {
        (0..self.runs.len()).map(|index| self.run(index))
    }

    pub fn run_of(&self, row: usize) -> (Range<usize>, Run) {
        self.run(self.runs.partition_point(|run| run.end as usize <= row))
    }

    pub fn at(&self, row: usize) -> Option<usize> {
        let (rows, run) = self.run_of(row);
        run.at(row - rows.start)
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<usize>> + Clone {
        self.runs().flat_map(|(_, run)| (0..run.len).map(move |step| run.at(step)))
    }

    /// The only run, if there are no others.
    pub fn as_run(&self) -> Option<Run> {
        (self.runs.len() == 1).then(|| self.run(0).1)
    }

    pub fn is_identity(&self) -> bool {
        self.as_run().is_some_and(|run| run.start == Some(0) && (run.stride == 1 || run.len == 1))
    }

    pub fn has_holes(&self) -> bool {
        self.runs.iter().any(|run| run.start == HOLE)
    }

    /// The least and the greatest position, unless there are only holes.
    pub fn bounds(&self) -> Option<(usize, usize)> {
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
        let [rows, starts] = [rows, starts].map(|list| Self::listed(list.into_iter().map(|at| at as usize)));
        Inverse { rows, starts: Some(starts) }
    }

    /// The range between each position and the next.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.iter().flatten().zip(self.iter().flatten().skip(1)).map(|(start, end)| start..end)
    }
}

#[derive(Clone)]
pub struct Inverse {
    pub rows: Positions,
    /// Where the rows of each position start, unless none has more than one.
    pub starts: Option<Positions>,
}
