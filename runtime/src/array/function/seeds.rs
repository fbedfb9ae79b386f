//! The directions of a colored Jacobian. Only colors go to the device, where kernels make seeds of them.

use super::pattern::Spread;
use crate::active::Element;
use crate::array::Array;
use crate::array::raw::{Raw, count};
use crate::backend::Device;
use crate::base::{Error, limits, memory};
use crate::ir::{Loops, Positions};
use crate::ir::{Precision, Value};
use crate::ops::Op;

/// The most colors that one row of a kernel carries. More are split evenly into passes.
const MOST_LANES: usize = 12;

pub struct Seeds<D: Device> {
    pub colors: usize,
    pub lanes: usize,
    pub passes: usize,
    /// For each plane of the inputs: pass after pass, the lane that each element is seeded in, if it is one.
    pub columns: Vec<(Spread, Raw<D>)>,
}

impl<D: Device> Seeds<D> {
    /// The seeds for these colors, with the device and the precision of `like`.
    pub fn new(like: &Raw<D>, columns: &[Spread], color_of: &[u32]) -> Result<Self, Error> {
        let colors = color_of.iter().max().map_or(0, |&last| last as usize + 1);
        limits::ARRAY_COLORS.check(colors)?;
        let passes = colors.div_ceil(MOST_LANES).max(1);
        let lanes = colors.div_ceil(passes);
        let upload = |&spread: &Spread| {
            let len = count(&[passes, spread.len])?;
            // In `f32`, a difference that is large enough to be rounded still equals no lane.
            let in_pass = |pass| spread.places().map(move |k| f64::from(color_of[k]) - (pass * lanes) as f64);
            let numbers = (0..passes).flat_map(in_pass);
            let vector = match like.node()?.precision {
                Precision::Single => vector(&like.device, len, numbers.map(|k| k as f32))?,
                Precision::Double => vector(&like.device, len, numbers)?,
            };
            Ok((spread, vector))
        };
        Ok(Self { colors, lanes, passes, columns: columns.iter().map(upload).collect::<Result<_, Error>>()? })
    }

    /// The seed in each lane, given one of the `columns`.
    pub fn tangents(&self, graph: &mut Loops, lane_of: Value) -> Vec<Value> {
        let seed = |lane: usize| {
            let lane = graph.constant(lane as f64);
            graph.apply(Op::EQUALS, &[lane_of, lane])
        };
        (0..self.lanes).map(seed).collect()
    }

    /// All seeds, with a row for each column of the Jacobian. There is at least one input.
    pub fn matrix(&self) -> Result<Raw<D>, Error> {
        let (Self { colors, lanes, passes, .. }, inputs) =
            (self, self.columns.iter().map(|(_, lanes)| lanes));
        let cols = self.columns.iter().map(|(spread, _)| spread.len).sum();
        let size = count(&[cols, *lanes, *passes])?;
        Raw::derived(&inputs.collect::<Vec<_>>(), &[cols, *colors], &mut |graph, values| {
            let (mut pieces, mut places, mut start) = (Vec::new(), memory::filled(0, cols * colors)?, 0);
            for ((spread, _), value) in self.columns.iter().zip(values) {
                pieces.extend(
                    self.tangents(graph, value[0]).into_iter().map(|seed| (seed, passes * spread.len)),
                );
                for ((element, column), color) in
                    spread.places().enumerate().flat_map(|at| (0..*colors).map(move |color| (at, color)))
                {
                    places[column * colors + color] =
                        start + self.place(color, spread.len, passes * spread.len) + element;
                }
                start += lanes * passes * spread.len;
            }
            let all = graph.concat(pieces);
            Ok(vec![graph.gather(all, size, &Positions::listed(places))])
        })
    }

    /// Where `color` starts in the tangent of a vector of `len`, whose lanes lie `pitch` apart.
    pub fn place(&self, color: usize, len: usize, pitch: usize) -> usize {
        color % self.lanes * pitch + color / self.lanes * len
    }
}

fn vector<T: Element, D: Device>(
    device: &D,
    len: usize,
    numbers: impl Iterator<Item = T>,
) -> Result<Raw<D>, Error> {
    let mut list = memory::with_capacity(len)?;
    list.extend(numbers);
    Ok(Array::from_slice(device, &list)?.raw)
}
