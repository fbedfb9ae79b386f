//! The constant arrays that [`Op::Lookup`] reads at a computed index.
//!
//! All arrays of a tape, a graph or a program lie end to end in one pool, and an index counts from the pool's start.
//! So rows that read different arrays differ only in a constant, and can share a kernel.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

#[cfg(doc)]
use super::Op;
use super::Scalar;

/// The bound on a look-up's field, its constant offset from the index. The pool ends in this many zeros, so that all
/// fields can share one clamped index.
pub const FIELDS: usize = 16;

/// An immutable array of constants. A clone shares its storage, and counts as the same array in a pool.
#[derive(Clone, Debug)]
pub struct LookupArray(Arc<[f64]>);

impl From<Vec<f64>> for LookupArray {
    fn from(numbers: Vec<f64>) -> Self {
        Self(numbers.into())
    }
}

impl Deref for LookupArray {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl LookupArray {
    /// The number that lies `field` after `index`. Past the end it is zero.
    pub fn read(&self, index: f64, field: u8) -> f64 {
        self.get((index as usize).saturating_add(field.into())).copied().unwrap_or(0.0)
    }
}

/// A scalar that can serve as an index.
pub trait Indexes: Scalar {
    /// [`LookupArray::read`] at this index, which is a whole number within the array.
    fn look_up(self, array: &LookupArray, field: u8) -> Self;
}

/// Arrays, end to end.
#[derive(Clone, Debug, Default)]
pub struct LookupPool {
    /// The arrays, keyed by their start in the pool.
    arrays: BTreeMap<usize, LookupArray>,
    /// Where each array starts, by its address.
    starts: BTreeMap<usize, usize>,
    end: usize,
}

impl LookupPool {
    /// Where `array` starts. It is added if it is new.
    pub fn start_of(&mut self, array: &LookupArray) -> usize {
        *self.starts.entry(array.as_ptr().addr()).or_insert_with(|| {
            self.arrays.insert(self.end, array.clone());
            self.end += array.len();
            self.end - array.len()
        })
    }

    /// Appends the arrays of `other`, unless they already lie here in the same layout. Returns the offset of their
    /// indices.
    pub fn absorb(&mut self, other: &Self) -> usize {
        let shift = |(start, array): (&usize, &LookupArray)| {
            self.starts.get(&array.as_ptr().addr())?.checked_sub(*start)
        };
        let first = other.arrays.iter().next().map_or(Some(0), shift);
        if let Some(known) = first.filter(|_| other.arrays.iter().all(|each| shift(each) == first)) {
            return known;
        }
        for (start, array) in &other.arrays {
            self.starts.insert(array.as_ptr().addr(), self.end + start);
            self.arrays.insert(self.end + start, array.clone());
        }
        self.end += other.end;
        self.end - other.end
    }

    /// The array that `index` lies in, and where that starts.
    pub fn array_at(&self, index: f64) -> (usize, &LookupArray) {
        let (&start, array) =
            self.arrays.range(..=index as usize).next_back().expect("a look-up comes with its array");
        (start, array)
    }

    /// The value of a look-up at `index`, which counts from the pool's start.
    pub fn read(&self, index: f64, field: u8) -> f64 {
        let (start, array) = self.array_at(index);
        array.read(index - start as f64, field)
    }

    /// How many [`numbers`](Self::numbers) there are.
    pub fn size(&self) -> usize {
        if self.end == 0 { 0 } else { self.end + FIELDS }
    }

    /// The pool as a device holds it.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.arrays.values().flat_map(|array| array.iter().copied()).chain([0.0; FIELDS]).take(self.size())
    }
}

#[cfg(test)]
mod tests {
    use super::{LookupArray, LookupPool};

    fn pool(arrays: &[&LookupArray]) -> LookupPool {
        let mut pool = LookupPool::default();
        arrays.iter().for_each(|array| _ = pool.start_of(array));
        pool
    }

    #[test]
    fn an_absorbed_pool_reads_the_same_after_its_shift() {
        let [a, b, c] = [vec![1.0, 2.0], vec![3.0], vec![4.0, 5.0, 6.0]].map(LookupArray::from);
        let mut whole = pool(&[&a, &b, &a, &c]);
        for (part, expected) in [(pool(&[&b, &c]), 2), (pool(&[&c, &a]), 6), (pool(&[]), 0)] {
            let shift = whole.absorb(&part);
            assert_eq!(shift, expected);
            let numbers = Vec::from_iter(whole.numbers().skip(shift).take(part.end));
            assert_eq!(numbers, Vec::from_iter((0..part.end).map(|index| part.read(index as f64, 0))));
        }
    }
}
