//! Operations that only move elements. Within a kernel they are changes of index, and copy nothing.

use std::ops::{Bound, Range, RangeBounds};

use super::raw::{Raw, along, common_shape, count, misfit, stretched};
use super::{Array, Number};
use crate::backend::Device;
use crate::base::Error;
use crate::ir::{Positions, Run};

impl<T: Number, D: Device> Array<T, D> {
    /// The same elements, in row-major order, in another shape.
    #[track_caller]
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Self {
        self.yields(self.raw.reshape(shape.as_ref()))
    }

    /// The same elements as a vector.
    pub fn flatten(&self) -> Self {
        self.reshape([self.len()])
    }

    /// The array stretched to `shape`, along new leading axes and along those of length 1.
    #[track_caller]
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Self {
        self.yields(self.raw.broadcast(shape.as_ref()))
    }

    /// The transpose: the axes in reverse order.
    pub fn t(&self) -> Self {
        let own = self.shape();
        let axes = (0..own.len()).rev().map(|axis| (own[axis], own[axis + 1..].iter().product()));
        let shape: Vec<usize> = own.iter().rev().copied().collect();
        self.yields(self.raw.gathered(&shape, || Positions::strided(axes.clone())))
    }

    /// The elements in `range` along `axis`.
    #[track_caller]
    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>) -> Self {
        self.yields(self.raw.range(axis, &range).and_then(|range| self.raw.picked(axis, [Run::over(range)])))
    }

    /// The elements moved `by` places toward the end of `axis`. Those that fall off come in at the other end.
    #[track_caller]
    pub fn roll(&self, axis: usize, by: isize) -> Self {
        self.yields(self.raw.extent(axis).and_then(|len| {
            let first = len - by.checked_rem_euclid(len as isize).unwrap_or(0) as usize;
            self.raw.picked(axis, [Run::over(first..len), Run::over(0..first)])
        }))
    }

    /// The elements moved `by` places toward the end of `axis`. Zeros come in.
    #[track_caller]
    pub fn shift(&self, axis: usize, by: isize) -> Self {
        self.yields(self.raw.extent(axis).and_then(|len| {
            let zeros = by.unsigned_abs().min(len);
            match by < 0 {
                true => self.raw.picked(axis, [Run::over(zeros..len), Run::holes(zeros)]),
                false => self.raw.picked(axis, [Run::holes(zeros), Run::over(0..len - zeros)]),
            }
        }))
    }

    /// The elements at `indices` along `axis`, in that order. An index may come more than once.
    #[track_caller]
    pub fn gather(&self, axis: usize, indices: &[usize]) -> Self {
        let checked = self.raw.check_indices(axis, indices);
        self.yields(checked.and_then(|()| self.raw.picked(axis, indices.iter().copied().map(Run::one))))
    }

    /// This array, followed along `axis` by the `others`. They must agree in all other axes.
    #[track_caller]
    pub fn concat(&self, axis: usize, others: impl IntoIterator<Item: AsRef<Self>>) -> Self {
        let others: Vec<_> = others.into_iter().collect();
        let all: Vec<_> =
            [self].into_iter().chain(others.iter().map(AsRef::as_ref)).map(|array| &array.raw).collect();
        self.yields(Raw::concat(axis, &all))
    }

    /// Replaces all elements by `values`, which are stretched to this array's shape.
    #[track_caller]
    pub fn assign(&mut self, values: impl AsRef<Self>) {
        *self = self.yields(self.raw.replacement(&values.as_ref().raw, self.shape()));
    }

    /// Replaces the elements in `range` along `axis` by `values`, which are stretched to fit.
    #[track_caller]
    pub fn assign_slice(&mut self, axis: usize, range: impl RangeBounds<usize>, values: impl AsRef<Self>) {
        *self = match self.raw.range(axis, &range) {
            Ok(range) => {
                let middle = self.raw.replacement(&values.as_ref().raw, &self.raw.resized(axis, range.len()));
                self.slice(axis, ..range.start)
                    .concat(axis, [self.yields(middle), self.slice(axis, range.end..)])
            }
            Err(error) => self.yields(Err(error)),
        };
    }
}

impl<D: Device> Raw<D> {
    #[track_caller]
    fn reshape(&self, shape: &[usize]) -> Result<Self, Error> {
        let (node, own) = (self.node()?, &self.shape);
        if count(shape)? != self.len() {
            return Err(misfit(format!(
                "the shape {own:?} cannot become {shape:?}; keep the number of elements"
            )));
        }
        Ok(Self::new(shape, node.clone()))
    }

    #[track_caller]
    pub(super) fn broadcast(&self, shape: &[usize]) -> Result<Self, Error> {
        let (_, own) = (self.node()?, &self.shape);
        if common_shape(own, shape)? != shape {
            return Err(misfit(format!(
                "the shape {own:?} cannot be stretched to {shape:?}; take a slice of it"
            )));
        }
        if count(shape)? == self.len() {
            self.reshape(shape)
        } else {
            self.gathered(shape, || stretched(own, shape))
        }
    }

    /// `values` in this `shape`, to take the place of some of these elements.
    #[track_caller]
    fn replacement(&self, values: &Self, shape: &[usize]) -> Result<Self, Error> {
        self.node()?;
        if self.device.is_same(&values.device) { values.broadcast(shape) } else { Err(Error::DeviceMismatch) }
    }

    #[track_caller]
    fn range(&self, axis: usize, range: &impl RangeBounds<usize>) -> Result<Range<usize>, Error> {
        let len = self.extent(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(misfit(format!("{start}..{end} is no part of axis {axis}; stay within 0..{len}")));
        }
        Ok(start..end)
    }

    #[track_caller]
    pub(super) fn check_indices(&self, axis: usize, indices: &[usize]) -> Result<(), Error> {
        let len = self.extent(axis)?;
        match indices.iter().find(|&&index| index >= len) {
            Some(index) => {
                Err(misfit(format!("the index {index} is past the end of axis {axis}; stay within 0..{len}")))
            }
            None => count(&[indices.len()]).map(|_| ()),
        }
    }

    fn picked(&self, axis: usize, runs: impl IntoIterator<Item = Run>) -> Result<Self, Error> {
        let positions = Positions::from_iter(runs);
        self.gathered(&self.resized(axis, positions.len()), || along(&self.shape, axis, &positions))
    }

    #[track_caller]
    fn concat(axis: usize, arrays: &[&Self]) -> Result<Self, Error> {
        let (first, mut len) = (arrays[0], 0);
        for array in arrays {
            len += array.extent(axis)?;
            if array.resized(axis, 0) != first.resized(axis, 0) {
                let (a, b) = (&first.shape, &array.shape);
                return Err(misfit(format!(
                    "the shapes {a:?} and {b:?} cannot be joined; let only axis {axis} differ"
                )));
            }
        }
        let (shape, blocks) = (first.resized(axis, len), first.shape[..axis].iter().product());
        Self::derived(arrays, &shape, &mut |graph, values| {
            let order =
                Positions::interleaved(&arrays.iter().map(|array| array.len()).collect::<Vec<_>>(), blocks);
            let join = |part: usize| {
                let joined =
                    graph.concat(values.iter().zip(arrays).map(|(value, array)| (value[part], array.len())));
                graph.gather(joined, order.len(), &order)
            };
            Ok((0..values[0].len()).map(join).collect())
        })
    }
}
