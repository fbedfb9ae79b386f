//! Derivatives as arrays, which can take part in further operations and further derivatives.

use std::ops::Range;

use super::arguments::{Arguments, Held, Output, Supplies};
use super::traced::{Jacobian, Traced};
use super::{Bound, DeviceOf, Point, RealOf, in_turn};
use crate::active::Element;
use crate::array::raw::Raw;
use crate::array::{Array, SparseArray};
use crate::backend::Device;
use crate::base::Error;
use crate::ir::Positions;
use crate::ops::Primitive;

/// The gradients that [`Bound::pullback`] gives. Each has the types and shapes of its arguments,
/// with an array of no axes for a number.
#[derive(Clone, Debug)]
pub struct Pullback<X, P> {
    input: X,
    parameters: P,
}

impl<X, P> Pullback<X, P> {
    /// With respect to the input.
    pub fn input(&self) -> &X {
        &self.input
    }

    /// With respect to the arguments in `parameters(..)`.
    pub fn parameters(&self) -> &P {
        &self.parameters
    }
}

/// # Errors
/// Each method fails if the function does, if its shapes or devices do not fit, or if it asks for the
/// numbers of an array that depends on its input. A gradient needs a function that gives one real number.
impl<X: Arguments<Y>, Y: Output, P: Arguments<Y>, Constants> Bound<X, Y, P, Constants>
where
    RealOf<Y>: Element,
{
    /// The Jacobian at `x`. It is real: rows and columns count the two parts of a complex number in turn.
    pub fn jacobian(
        &self,
        x: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<SparseArray<RealOf<Y>, DeviceOf<Y>>, Error> {
        let point = self.point(x)?;
        self.trace(&point.arguments)?.jacobian(point.inputs()).map(sparse)
    }

    /// The Jacobian at `x` with respect to the arguments in `parameters(..)`, whose columns follow each other.
    pub fn parameter_jacobian(
        &self,
        x: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<SparseArray<RealOf<Y>, DeviceOf<Y>>, Error> {
        let point = self.point(x)?;
        self.trace(&point.arguments)?.jacobian(point.parameters()).map(sparse)
    }

    /// The gradient at `x`, shaped like `x`. For a complex `z` it is ∂f/∂(re z) + i ∂f/∂(im z).
    pub fn gradient(&self, x: impl Supplies<X, DeviceOf<Y>>) -> Result<X::Arrays, Error> {
        let point = self.point(x)?;
        Ok(X::arrays(&mut in_turn(Self::gradients(
            &mut self.trace(&point.arguments)?,
            &point,
            point.inputs(),
        )?)))
    }

    /// The gradient at `x` with respect to the arguments in `parameters(..)`.
    pub fn parameter_gradient(&self, x: impl Supplies<X, DeviceOf<Y>>) -> Result<P::Arrays, Error> {
        let point = self.point(x)?;
        Ok(P::arrays(&mut in_turn(Self::gradients(
            &mut self.trace(&point.arguments)?,
            &point,
            point.parameters(),
        )?)))
    }

    /// The product `J v`, without forming `J`. `v` is stretched to the shape of `x`.
    #[track_caller]
    pub fn jvp(
        &self,
        x: impl Supplies<X, DeviceOf<Y>>,
        v: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<Y, Error> {
        let point = self.point(x)?;
        self.trace(&point.arguments)?.push_forward(&point.directions(v)?).map(Y::from_raw)
    }

    /// The product `wᵀ J`, shaped like `x`. `w` is stretched to the shape of the function's value.
    #[track_caller]
    pub fn vjp(&self, x: impl Supplies<X, DeviceOf<Y>>, w: &Y) -> Result<X::Arrays, Error> {
        let point = self.point(x)?;
        let mut traced = self.trace(&point.arguments)?;
        let weights = point.fitted(w.raw(), traced.output_shape())?;
        Ok(X::arrays(&mut in_turn(traced.pull_back(&weights, point.inputs())?)))
    }

    /// The product `H v` of the Hessian, shaped like `x`.
    #[track_caller]
    pub fn hvp(
        &self,
        x: impl Supplies<X, DeviceOf<Y>>,
        v: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<X::Arrays, Error> {
        let point = self.point(x)?;
        let directions = point.directions(v)?;
        let mut slope =
            Traced::new(&point.arguments, |inner| self.trace_twice(inner)?.push_forward(&directions))?;
        Ok(X::arrays(&mut in_turn(Self::gradients(&mut slope, &point, point.inputs())?)))
    }

    /// The Hessian at `x`, with both triangles.
    pub fn hessian(
        &self,
        x: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<SparseArray<RealOf<Y>, DeviceOf<Y>>, Error> {
        let point = self.point(x)?;
        let gradient =
            |inner: &_| reals(&Self::gradients(&mut self.trace_twice(inner)?, &point, point.inputs())?);
        Traced::new(&point.arguments, gradient)?.jacobian(point.inputs()).map(sparse)
    }

    /// The gradients of the sum of the Jacobian's stored entries, each times its weight.
    ///
    /// `weights` go with the [`values`](SparseArray::values) of [`jacobian`](Self::jacobian), and a single
    /// one serves for all. The cost grows with the colors, as that of the Jacobian does.
    #[track_caller]
    pub fn pullback(
        &self,
        x: impl Supplies<X, DeviceOf<Y>>,
        weights: &Array<RealOf<Y>, DeviceOf<Y>>,
    ) -> Result<Pullback<X::Arrays, P::Arrays>, Error> {
        let point = self.point(x)?;
        let mut entries = Traced::new(&point.arguments, |inner| {
            Ok(self.trace_twice(inner)?.jacobian(point.inputs())?.values)
        })?;
        let weights = point.fitted(&weights.raw, entries.output_shape())?;
        let mut next = in_turn(entries.pull_back(&weights, 0..point.arguments.len())?);
        Ok(Pullback { input: X::arrays(&mut next), parameters: P::arrays(&mut next) })
    }

    /// The trace for a first derivative that will be differentiated again. It takes one side of each kink.
    fn trace_twice(&self, arguments: &[Raw<DeviceOf<Y>>]) -> Result<Traced<DeviceOf<Y>>, Error> {
        self.trace(arguments)?.on_one_side(|reals| {
            let reals: Vec<RealOf<Y>> = reals.into_iter().map(Primitive::of).collect();
            Ok(Array::from_slice(&arguments[0].device, &reals)?.raw)
        })
    }

    pub(super) fn gradients(
        traced: &mut Traced<DeviceOf<Y>>,
        point: &Point<DeviceOf<Y>>,
        arguments: Range<usize>,
    ) -> Result<Vec<Raw<DeviceOf<Y>>>, Error> {
        Error::check_scalar(traced.outputs())?;
        let one = Array::<RealOf<Y>, _>::full(point.device(), traced.output_shape(), num_traits::one());
        traced.pull_back(&one.raw, arguments)
    }
}

impl<D: Device> Point<D> {
    #[track_caller]
    fn fitted(&self, array: &Raw<D>, shape: &[usize]) -> Result<Raw<D>, Error> {
        Held::Array(array.broadcast(shape)).on(self.device())
    }

    #[track_caller]
    fn directions<X>(&self, v: impl Supplies<X, D>) -> Result<Vec<Raw<D>>, Error> {
        let mut directions = Vec::new();
        for (direction, input) in v.each().zip(&self.arguments) {
            directions.push(self.fitted(&Held::from(direction).on(self.device())?, &input.shape)?);
        }
        Ok(directions)
    }
}

fn sparse<T: Element, D: Device>(jacobian: Jacobian<D>) -> SparseArray<T, D> {
    SparseArray { pattern: jacobian.pattern.into(), values: Array::of(jacobian.values) }
}

/// The reals of one or more `arrays` in one vector, as they would lie in memory one after another.
pub(super) fn reals<D: Device>(arrays: &[Raw<D>]) -> Result<Raw<D>, Error> {
    let len = |array: &Raw<D>| Ok(array.node()?.layout.reals());
    let shape = [arrays.iter().map(len).sum::<Result<usize, Error>>()?];
    Raw::derived(&arrays.iter().collect::<Vec<_>>(), &shape, &mut |graph, values| {
        let mut piece = |(parts, array): (&Vec<_>, &Raw<D>)| {
            let (len, joined) = (array.len(), graph.concat(parts.iter().map(|&part| (part, array.len()))));
            let order = Positions::strided([(len, 1), (parts.len(), len)].into_iter());
            (graph.gather(joined, order.len(), &order), order.len())
        };
        let pieces: Vec<_> = values.iter().zip(arrays).map(&mut piece).collect();
        Ok(vec![graph.concat(pieces)])
    })
}
