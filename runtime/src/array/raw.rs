//! An array without its element type, so that each operation is written once.
//!
//! Operations work on *planes*: vectors in the loop IR that each hold one real part of one lane of all elements.

use std::panic::Location;
use std::sync::Arc;

use super::node::{Node, Recipe};
use crate::autodiff::jvp;
use crate::backend::Device;
use crate::base::{Error, limits};
use crate::ir::{Layout, Loops, Positions};
use crate::ir::{Precision, Value};

#[derive(Clone)]
pub struct Raw<D: Device> {
    pub device: D,
    pub shape: Vec<usize>,
    /// Its node, or the first error in the operations that led to it.
    pub node: Result<Arc<Node<D>>, Error>,
}

/// The value of an array in a graph: one plane, or two if it is complex.
pub type Parts = Vec<Value>;

/// Makes the value of an operation from those of its inputs.
type Build<'a> = dyn FnMut(&mut Loops, Vec<Parts>) -> Result<Parts, Error> + 'a;

/// The number of elements, if an array can have that many.
pub fn count(shape: &[usize]) -> Result<usize, Error> {
    // An empty array's other axes count too, as lists of positions are made for them.
    let room = shape.iter().fold(1_usize, |room, &len| room.saturating_mul(len.max(1)));
    limits::ELEMENTS.check(room).map(|()| shape.iter().product())
}

#[track_caller]
pub fn misfit(message: String) -> Error {
    Error::Shape { message, location: Location::caller() }
}

/// The shape that both can be broadcast to, by NumPy's rule.
#[track_caller]
pub fn common_shape(a: &[usize], b: &[usize]) -> Result<Vec<usize>, Error> {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (own, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *own == 1 {
            *own = other;
        } else if other != 1 && other != *own {
            return Err(misfit(format!(
                "the shapes {a:?} and {b:?} do not match; from the last axis on, their lengths must be equal or 1"
            )));
        }
    }
    Ok(shape)
}

/// The positions that broadcast an array of shape `from` to the shape `to`.
pub fn stretched(from: &[usize], to: &[usize]) -> Positions {
    let axis = |(axis, &len): (usize, &usize)| match (axis + from.len()).checked_sub(to.len()) {
        Some(own) if from[own] == len => (len, from[own + 1..].iter().product()),
        _ => (len, 0),
    };
    Positions::strided(to.iter().enumerate().map(axis))
}

impl<D: Device> Raw<D> {
    pub fn new(shape: &[usize], node: Arc<Node<D>>) -> Self {
        Self { device: node.device.clone(), shape: shape.to_vec(), node: Ok(node) }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn node(&self) -> Result<&Arc<Node<D>>, Error> {
        self.node.as_ref().map_err(Error::clone)
    }

    /// The result, or an array like this one that holds the error.
    pub fn or_failed(&self, result: Result<Self, Error>) -> Self {
        result.unwrap_or_else(|error| Self { node: Err(error), ..self.clone() })
    }

    /// An array whose `planes` are constants.
    pub fn filled(device: &D, precision: Precision, shape: &[usize], parts: usize, planes: &[f64]) -> Self {
        let mut graph = Loops::default();
        let (lanes, planes) =
            (planes.len() / parts - 1, planes.iter().map(|&part| graph.constant(part)).collect());
        let recipe = Recipe { graph: graph.into(), inputs: Vec::new(), planes };
        match count(shape)
            .and_then(|len| Node::pending(device, precision, Layout { len, parts, lanes }, recipe))
        {
            Ok(node) => Self::new(shape, node),
            Err(error) => Self { device: device.clone(), shape: vec![0], node: Err(error) },
        }
    }

    /// The array of this `shape` whose value `build` makes from those of one or more `inputs`.
    /// If any of them are duals, so is the result.
    #[track_caller]
    pub fn derived(inputs: &[&Self], shape: &[usize], build: &mut Build<'_>) -> Result<Self, Error> {
        let nodes = inputs.iter().map(|input| input.node.clone()).collect::<Result<Vec<_>, _>>()?;
        let (first, len) = (nodes[0].clone(), count(shape)?);
        if nodes.iter().any(|node| !node.device.is_same(&first.device)) {
            return Err(Error::DeviceMismatch);
        }
        let (mut graph, mut values, mut seeds) = (Loops::default(), Vec::new(), Vec::new());
        for (input, node) in nodes.iter().enumerate() {
            let (planes, Layout { parts, lanes, .. }) = (graph.input(input, node.layout), node.layout);
            let seed =
                |part: usize| (planes[part], planes[parts + part..].iter().step_by(parts).copied().collect());
            seeds.extend((0..parts).filter(|_| lanes > 0).map(seed));
            values.push(planes[..parts].to_vec());
        }
        let mut planes = build(&mut graph, values)?;
        let (parts, lanes) = (planes.len(), nodes.iter().map(|node| node.layout.lanes).fold(0, usize::max));
        let tangents = jvp(&mut graph, &seeds, &planes, lanes, 1)?;
        planes.extend((0..lanes).flat_map(|lane| tangents.iter().map(move |part| part[lane])));
        let recipe = Recipe { graph: graph.into(), inputs: nodes, planes };
        Ok(Self::new(
            shape,
            Node::pending(&first.device, first.precision, Layout { len, parts, lanes }, recipe)?,
        ))
    }

    /// Like [`Self::derived`], for a `build` that works element by element. The inputs are broadcast to one shape.
    #[track_caller]
    pub fn elementwise(inputs: &[&Self], build: &mut Build<'_>) -> Result<Self, Error> {
        let mut shape = Vec::new();
        for input in inputs {
            shape = common_shape(&shape, &input.node().map(|_| input)?.shape)?;
        }
        Self::derived(inputs, &shape, &mut |graph, values| {
            let stretch = |(input, value): (&&Self, Parts)| {
                graph.gather_each(&value, input.len(), &stretched(&input.shape, &shape))
            };
            let values = inputs.iter().zip(values).map(stretch).collect();
            build(graph, values)
        })
    }

    /// The array of this `shape` that holds the elements at `positions`.
    #[track_caller]
    pub fn gathered(&self, shape: &[usize], positions: impl Fn() -> Positions) -> Result<Self, Error> {
        Self::derived(&[self], shape, &mut |graph, values| {
            Ok(graph.gather_each(&values[0], self.len(), &positions()))
        })
    }

    /// The length of `axis`.
    #[track_caller]
    pub fn extent(&self, axis: usize) -> Result<usize, Error> {
        self.node()?;
        match self.shape.get(axis) {
            Some(&len) => Ok(len),
            None => Err(misfit(format!(
                "an array of shape {:?} has no axis {axis}; axes count from 0",
                self.shape
            ))),
        }
    }

    /// The shape with another length for `axis`.
    pub fn resized(&self, axis: usize, len: usize) -> Vec<usize> {
        [&self.shape[..axis], &[len], &self.shape[axis + 1..]].concat()
    }
}

/// All the elements at these `positions` along `axis`.
pub fn along(shape: &[usize], axis: usize, positions: &Positions) -> Positions {
    let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|axes| axes.iter().product());
    positions.in_blocks(inner).repeated(outer, shape[axis] * inner)
}
