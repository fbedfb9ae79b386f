//! Operations that add elements up. Each sum has one order, so all devices round it alike.

use super::arithmetic::combine;
use super::raw::{Raw, along, count, misfit};
use super::{Array, Mix, Number};
use crate::backend::Device;
use crate::base::Error;
use crate::ir::{Positions, Run};
use crate::ops::Op;

impl<T: Number, D: Device> Array<T, D> {
    /// The sum of all elements, as an array with no axes.
    pub fn sum(&self) -> Self {
        self.flatten().sum_axis(0)
    }

    /// The sums along `axis`, which the result lacks.
    #[track_caller]
    pub fn sum_axis(&self, axis: usize) -> Self {
        self.yields(self.raw.sum_axis(axis))
    }

    /// The product of a matrix or vector with a matrix or vector: the sum over the last axis of this array
    /// and the first of `other`. Nothing is conjugated.
    #[track_caller]
    pub fn dot<U: Number>(&self, other: &Array<U, D>) -> Array<T::Output, D>
    where
        T: Mix<U>,
    {
        self.yields(self.raw.dot(&other.raw))
    }

    /// This array with `values[k]` added at `indices[k]` along `axis`, for each `k`. An index may come more than once.
    #[track_caller]
    pub fn scatter_add<U: Number>(
        &self,
        axis: usize,
        indices: &[usize],
        values: &Array<U, D>,
    ) -> Array<T::Output, D>
    where
        T: Mix<U>,
    {
        self.yields(self.raw.scatter_add(axis, indices, &values.raw))
    }
}

impl<D: Device> Raw<D> {
    #[track_caller]
    fn sum_axis(&self, axis: usize) -> Result<Self, Error> {
        let len = self.extent(axis)?;
        let (before, after) = (&self.shape[..axis], &self.shape[axis + 1..]);
        let [outer, inner]: [usize; 2] = [before, after].map(|axes| axes.iter().product());
        Self::derived(&[self], &[before, after].concat(), &mut |graph, values| {
            let order = Positions::strided([(outer, len * inner), (inner, 1), (len, inner)].into_iter());
            let terms = graph.gather_each(&values[0], self.len(), &order);
            Ok(graph.sum_each(&terms, &Run::new(0, len as isize, outer * inner + 1).into()))
        })
    }

    #[track_caller]
    fn dot(&self, other: &Self) -> Result<Self, Error> {
        self.node().and(other.node())?;
        let (Some((&len, before)), Some((&other_len, after))) =
            (self.shape.split_last(), other.shape.split_first())
        else {
            return Err(misfit("`dot` was given a single number; multiply with `*`".into()));
        };
        if len != other_len {
            let (a, b) = (&self.shape, &other.shape);
            return Err(misfit(format!(
                "the shapes {a:?} and {b:?} have no product; end the first as the second starts"
            )));
        }
        let [rows, cols]: [usize; 2] = [before, after].map(|axes| axes.iter().product());
        count(&[rows, cols, len])?;
        Self::derived(&[self, other], &[before, after].concat(), &mut |graph, values| {
            let order = |strides: [usize; 3]| Positions::strided([rows, cols, len].into_iter().zip(strides));
            let left = graph.gather_each(&values[0], self.len(), &order([len, 0, 1]));
            let right = graph.gather_each(&values[1], other.len(), &order([0, 1, cols]));
            let terms = combine(graph, Op::MUL, &left, &right);
            Ok(graph.sum_each(&terms, &Run::new(0, len as isize, rows * cols + 1).into()))
        })
    }

    #[track_caller]
    fn scatter_add(&self, axis: usize, indices: &[usize], values: &Self) -> Result<Self, Error> {
        self.check_indices(axis, indices)?;
        let values = values.broadcast(&self.resized(axis, indices.len()))?;
        let sums = Self::derived(&[&values], &self.shape, &mut |graph, parts| {
            let inverse =
                along(&self.shape, axis, &Positions::listed(indices.iter().copied())).inverse(self.len());
            Ok(parts[0].iter().map(|&part| graph.scatter(part, values.len(), &inverse)).collect())
        })?;
        self.binary(Op::ADD, &sums)
    }
}
