//! A function of arrays as a graph, and its derivatives as arrays that are still to be computed.
//!
//! The function runs on stand-ins of its own, and derivatives are taken with respect to these alone. So
//! nested levels cannot mix: to an outer level, an inner derivative is just more operations on arrays.

use std::ops::Range;
use std::sync::Arc;

use super::pattern::{self, Spread};
use super::seeds::Seeds;
use crate::array::node::{Flat, Node, Recipe};
use crate::array::raw::{Raw, count};
use crate::autodiff::{has_kinks, jvp, on_one_side, vjp};
use crate::backend::Device;
use crate::base::Error;
use crate::ir::Value;
use crate::ir::{Layout, Positions};
use crate::ops::{BLOCK, probe_direction};
use crate::sparse::Pattern;
use crate::sparse::coloring::color_columns;

/// The padding between lanes, in elements. Without it, the lanes of a grid of 2ⁿ points would compete for one set of a
/// cache.
const GAP: usize = 32;

/// The least memory that an entry takes besides its place in the pattern: in lists of positions, a table and the
/// matrix.
const BYTES_PER_ENTRY: usize = 20;

pub struct Traced<D: Device> {
    /// Its first leaves are the stand-ins for `arguments`.
    flat: Flat<D>,
    arguments: Vec<Raw<D>>,
    sources: Vec<Vec<Value>>,
    output: Raw<D>,
    results: Vec<Value>,
}

pub struct Jacobian<D: Device> {
    pub pattern: Pattern,
    pub seeds: Seeds<D>,
    /// The entries, row after row.
    pub values: Raw<D>,
}

/// A stand-in for each of `arguments`.
pub fn stand_ins<D: Device>(arguments: &[Raw<D>]) -> Result<Vec<Raw<D>>, Error> {
    arguments.iter().map(|argument| Ok(Raw::new(&argument.shape, argument.node()?.stand_in()))).collect()
}

impl<D: Device> Traced<D> {
    /// Traces `function` on stand-ins for `arguments`, of which there is at least one.
    pub fn new(
        arguments: &[Raw<D>],
        function: impl FnOnce(&[Raw<D>]) -> Result<Raw<D>, Error>,
    ) -> Result<Self, Error> {
        let (stand_ins, mut flat) = (stand_ins(arguments)?, Flat::default());
        let output = tracing::info_span!("trace").in_scope(|| function(&stand_ins))?;
        let sources = stand_ins.iter().map(|stand_in| flat.add_traced(stand_in)).collect::<Result<_, _>>()?;
        let results = flat.add_traced(&output)?;
        if !output.device.is_same(&arguments[0].device) {
            return Err(Error::DeviceMismatch);
        }
        Ok(Self { flat, arguments: arguments.to_vec(), sources, output, results })
    }

    pub fn output_shape(&self) -> &[usize] {
        &self.output.shape
    }

    /// The number of reals in the output.
    pub fn outputs(&self) -> usize {
        self.output.len() * self.results.len()
    }

    /// The array with these `planes`, computed from the actual arguments in place of their stand-ins.
    fn array(&self, shape: &[usize], planes: Vec<Value>) -> Result<Raw<D>, Error> {
        let arguments = self.arguments.iter().map(|argument| argument.node.clone());
        let others = self.flat.leaves[self.arguments.len()..].iter().cloned().map(Ok);
        let layout = Layout { len: count(shape)?, parts: planes.len(), lanes: 0 };
        let inputs = arguments.chain(others).collect::<Result<_, _>>()?;
        let recipe = Recipe { graph: Arc::new(self.flat.graph.clone()), inputs, planes };
        Ok(Raw::new(
            shape,
            Node::pending(&self.output.device, self.output.node()?.precision, layout, recipe)?,
        ))
    }

    pub fn value(&self) -> Result<Raw<D>, Error> {
        self.array(&self.output.shape, self.results.clone())
    }

    /// The same function on [one side](crate::ops::Kink) of each kink, for second derivatives.
    ///
    /// `upload` makes a real vector on the device.
    pub fn on_one_side(mut self, upload: impl Fn(Vec<f64>) -> Result<Raw<D>, Error>) -> Result<Self, Error> {
        if !has_kinks(&self.flat.graph, &self.results) {
            return Ok(self);
        }
        let mut direction = Vec::new();
        for Spread { value, len, first, stride } in
            spreads(self.sources.iter().map(Vec::as_slice).zip(self.arguments.iter().map(Raw::len)))
        {
            let parts = upload((0..len).map(|k| probe_direction(first + k * stride)).collect())?;
            direction.push((value, self.flat.add_leaf(&parts)?));
        }
        self.results = on_one_side(&mut self.flat.graph, &direction, &self.results)?;
        Ok(self)
    }

    /// The derivative along `directions`, which go with the first arguments and have their shapes.
    pub fn push_forward(&mut self, directions: &[Raw<D>]) -> Result<Raw<D>, Error> {
        let mut seeds = Vec::new();
        for (direction, sources) in directions.iter().zip(&self.sources) {
            let planes = self.flat.add_leaf(direction)?;
            seeds.extend(sources.iter().zip(planes).map(|(&source, plane)| (source, vec![plane])));
        }
        let tangents = jvp(&mut self.flat.graph, &seeds, &self.results, 1, 1)?;
        self.array(&self.output.shape, tangents.concat())
    }

    /// For each of these `arguments`, the gradient of the sum of the output's reals times those of `weights`.
    pub fn pull_back(&mut self, weights: &Raw<D>, arguments: Range<usize>) -> Result<Vec<Raw<D>>, Error> {
        let seeds: Vec<_> = self.results.iter().copied().zip(self.flat.add_leaf(weights)?).collect();
        let mut adjoints =
            vjp(&mut self.flat.graph, &seeds, &self.sources[arguments.clone()].concat()).into_iter();
        let gradient = |k: usize| {
            self.array(&self.arguments[k].shape, adjoints.by_ref().take(self.sources[k].len()).collect())
        };
        arguments.map(gradient).collect()
    }

    /// The real Jacobian with respect to these `arguments`. The pattern and the colors are found on the host.
    pub fn jacobian(&mut self, arguments: Range<usize>) -> Result<Jacobian<D>, Error> {
        let columns = spreads(arguments.map(|k| (&self.sources[k][..], self.arguments[k].len())));
        let rows = spreads([(&self.results[..], self.output.len())]);
        let pattern =
            tracing::info_span!("detect").in_scope(|| pattern::detect(&self.flat.graph, &rows, &columns))?;
        pattern.check_memory(BYTES_PER_ENTRY)?;
        let colors = tracing::info_span!("color").in_scope(|| color_columns(&pattern, BLOCK));
        let seeds = Seeds::new(&self.output, &columns, &colors)?;
        let Seeds { lanes, passes, .. } = seeds;
        let mut tangents = Vec::new();
        for (spread, lanes_of) in &seeds.columns {
            let lane_of = self.flat.add_leaf(lanes_of)?[0];
            tangents.push((spread.value, seeds.tangents(&mut self.flat.graph, lane_of)));
        }
        let tangents = jvp(&mut self.flat.graph, &tangents, &self.results, lanes, passes)?;

        // The compressed Jacobian is ordered by part, lane, pass and element. One gather takes the entries from it.
        let (parts, len) = (self.results.len(), self.output.len());
        let (pitch, gap) = (passes * len + GAP, (self.flat.graph.constant(0.0), GAP));
        let size = count(&[parts, lanes, pitch])?;
        let pieces = tangents.concat().into_iter().flat_map(|lane| [(lane, passes * len), gap]);
        let compressed = self.flat.graph.concat(pieces);
        let place =
            |row: usize, color| row % parts * lanes * pitch + seeds.place(color, len, pitch) + row / parts;
        let entries =
            pattern.iter_rows().enumerate().flat_map(|(row, columns)| columns.iter().map(move |&k| (row, k)));
        let places = Positions::listed(entries.map(|(row, column)| place(row, colors[column] as usize)));
        let values = self.flat.graph.gather(compressed, size, &places);
        Ok(Jacobian { values: self.array(&[pattern.nnz()], vec![values])?, pattern, seeds })
    }
}

/// Numbers the reals of arrays, given by their planes and lengths, as they would lie in memory one after another.
fn spreads<'a>(arrays: impl IntoIterator<Item = (&'a [Value], usize)>) -> Vec<Spread> {
    let (mut spreads, mut start) = (Vec::new(), 0);
    for (planes, len) in arrays {
        let stride = planes.len();
        spreads.extend(planes.iter().zip(start..).map(|(&value, first)| Spread {
            value,
            len,
            first,
            stride,
        }));
        start += len * stride;
    }
    spreads
}

impl<D: Device> Flat<D> {
    /// Adds `array` to the graph. What does not depend on a stand-in stays a leaf, so that it is computed only once.
    pub fn add_traced(&mut self, array: &Raw<D>) -> Result<Vec<Value>, Error> {
        Ok(self.add(array.node()?, |node| node.is_traced))
    }

    fn add_leaf(&mut self, array: &Raw<D>) -> Result<Vec<Value>, Error> {
        Ok(self.add(array.node()?, |_| false))
    }
}
