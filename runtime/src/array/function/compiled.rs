//! Plans for functions of arrays: one program, with its memory, that stays on the device.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::SmallVec;

use super::arguments::{Arguments, Held, Output, Supplied, Supplies};
use super::derivatives::reals;
use super::seeds::Seeds;
use super::traced::{Jacobian, stand_ins};
use super::{Bound, DeviceOf, Point, RealOf};
use crate::active::Element;
use crate::array::Array;
use crate::array::node::{Flat, Node};
use crate::array::raw::{Raw, misfit};
use crate::backend::{Backend, Device, DeviceMatrix, DeviceSlice};
use crate::backend::{DevicePattern, Executable, Source};
use crate::base::Error;
use crate::ir::Layout;
use crate::lower::lower;

/// A function from the arrays `X` to the array `Y`, with parameters `P`, compiled for a device.
///
/// It holds the results at the last point, which stay on the device. Beside the value, these are what `With`
/// says. It borrows nothing, and shares the arrays that were bound.
pub struct Compiled<X, Y: Output, P = (), With = WithJacobian<DeviceOf<Y>>> {
    executable: Executable<DeviceOf<Y>>,
    /// The shapes of the inputs, and then of the parameters.
    shapes: Vec<Vec<usize>>,
    /// The parameters, and then the constants. All have been computed.
    held: Vec<Arc<Node<DeviceOf<Y>>>>,
    with: With,
    types: PhantomData<fn(X, P) -> Y>,
}

/// Marks a [`Compiled`] plan that computes the Jacobian.
pub struct WithJacobian<D: Device> {
    pattern: DevicePattern<D>,
    seeds: Seeds<D>,
}

/// Marks a [`Compiled`] plan that computes the gradient.
#[derive(Debug)]
#[non_exhaustive]
pub struct WithGradient;

/// Marks a [`Compiled`] plan that computes only the value.
#[derive(Debug)]
#[non_exhaustive]
pub struct WithValue;

/// # Errors
/// As for the other methods, and if `x` is not on `device`, or the device fails.
impl<X: Arguments<Y>, Y: Output, P: Arguments<Y>, C> Bound<X, Y, P, C>
where
    RealOf<Y>: Element,
{
    /// Finds the pattern, colors it, and compiles kernels for the value and the Jacobian. The plan holds
    /// the results at `x`.
    #[track_caller]
    pub fn compile(
        &self,
        device: &DeviceOf<Y>,
        x: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<Compiled<X, Y, P>, Error> {
        Compiled::new(device, &self.point(x)?, |point| {
            let mut traced = self.trace(&point.arguments)?;
            let value = traced.value()?;
            let Jacobian { pattern, seeds, values } = traced.jacobian(point.inputs())?;
            let [row_offsets, columns] = [pattern.row_starts(), pattern.columns()]
                .map(|list| Vec::from_iter(list.iter().map(|&k| k as i32)));
            let pattern = DevicePattern::new(device, pattern.cols(), &row_offsets, &columns, false)?;
            Ok((vec![value, values], WithJacobian { pattern, seeds }))
        })
    }

    /// The same for the value and the [`gradient`](Self::gradient).
    #[track_caller]
    pub fn compile_gradient(
        &self,
        device: &DeviceOf<Y>,
        x: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<Compiled<X, Y, P, WithGradient>, Error> {
        Compiled::new(device, &self.point(x)?, |point| {
            let mut traced = self.trace(&point.arguments)?;
            let value = traced.value()?;
            Ok((vec![value, reals(&Self::gradients(&mut traced, point, point.inputs())?)?], WithGradient))
        })
    }

    /// The same for the value alone. For a function that returns the `jvp`, `vjp`, `hvp` or `pullback` of
    /// another, this is the prepared form of that product.
    #[track_caller]
    pub fn compile_value(
        &self,
        device: &DeviceOf<Y>,
        x: impl Supplies<X, DeviceOf<Y>>,
    ) -> Result<Compiled<X, Y, P, WithValue>, Error> {
        Compiled::new(device, &self.point(x)?, |point| {
            Ok((vec![self.trace(&point.arguments)?.value()?], WithValue))
        })
    }
}

impl<X, Y: Output, P, With> Compiled<X, Y, P, With> {
    /// `build` gives the results, the value first, at a point of stand-ins.
    #[track_caller]
    fn new(
        device: &DeviceOf<Y>,
        point: &Point<DeviceOf<Y>>,
        build: impl FnOnce(&Point<DeviceOf<Y>>) -> Result<(Vec<Raw<DeviceOf<Y>>>, With), Error>,
    ) -> Result<Self, Error> {
        if !device.is_same(point.device()) {
            return Err(Error::DeviceMismatch);
        }
        let _span = tracing::info_span!("compile").entered();
        let (general, mut flat) =
            (Point { arguments: stand_ins(&point.arguments)?, ..*point }, Flat::default());
        let (results, with) = build(&general)?;
        let planes = general.arguments.iter().chain(&results).map(|array| flat.add_traced(array));
        let planes = planes.collect::<Result<Vec<_>, _>>()?.split_off(general.arguments.len());
        let layout = |array: &Raw<_>| array.node().map(|node| node.layout);
        let outputs = results.iter().zip(&planes).map(|(array, planes)| Ok((layout(array)?, &planes[..])));
        let outputs = outputs.collect::<Result<Vec<_>, Error>>()?;
        let inputs: Vec<Layout> = flat.leaves.iter().map(|leaf| leaf.layout).collect();

        for (leaf, argument) in flat.leaves.iter_mut().zip(&point.arguments) {
            leaf.clone_from(argument.node()?);
        }
        for leaf in &flat.leaves {
            leaf.memory()?;
        }
        let precision = flat.leaves[0].precision;
        let mut executable =
            Executable::new(device, lower(&flat.graph, device.target(precision), &inputs, &outputs)?)?;
        executable.run(flat.leaves.iter().map(|leaf| leaf.source()))?;
        Ok(Self {
            executable,
            shapes: point.arguments.iter().map(|argument| argument.shape.clone()).collect(),
            held: flat.leaves.split_off(point.inputs),
            with,
            types: PhantomData,
        })
    }

    /// Computes the results at `x`. If `x` has been [computed](Array::compute), this allocates, compiles
    /// and transfers nothing.
    ///
    /// # Errors
    /// If `x` has another shape than the plan's or lies on another device. The plan then keeps its results.
    /// If the device fails, it holds these or NaNs, and stays usable.
    #[track_caller]
    pub fn evaluate(&mut self, x: impl Supplies<X, DeviceOf<Y>>) -> Result<(), Error> {
        let mut inputs = SmallVec::<[_; 8]>::new();
        for (input, (supplied, shape)) in x.each().zip(&self.shapes).enumerate() {
            let expected: usize = shape.iter().product();
            let (device, found, place) = match supplied {
                Supplied::Slice(slice, _) => {
                    (slice.device, slice.len(), Source::Device(slice.memory, slice.offset))
                }
                Supplied::Array(array) => {
                    let (node, own) = (array.node()?, &array.shape);
                    if own != shape && array.len() == expected {
                        let message =
                            format!("a plan for the shape {shape:?} was given {own:?}; reshape the input");
                        return Err(misfit(message));
                    }
                    (&array.device, array.len(), Source::Device(node.memory()?, 0))
                }
                Supplied::Number(_) => unreachable!("the attribute takes only arrays for inputs"),
            };
            if found != expected {
                return Err(Error::InputLength { input, expected, found });
            }
            if !device.is_same(self.device()) {
                return Err(Error::DeviceMismatch);
            }
            inputs.push(place);
        }
        self.executable
            .run_whole(inputs.into_iter().chain(self.held.iter().map(|node| node.source())), |_| Ok(()))
    }

    /// Replaces the arguments in `parameters(..)`, for the next evaluation. Arrays are shared, not copied.
    ///
    /// # Errors
    /// If one has another shape than before or lies on another device. The plan then keeps all the old ones.
    #[track_caller]
    pub fn set_parameters(&mut self, parameters: impl Supplies<P, DeviceOf<Y>>) -> Result<(), Error> {
        let arrays = parameters.each().map(|supplied| Held::from(supplied).on(self.device()));
        let arrays = arrays.collect::<Result<Vec<_>, _>>()?;
        let mut nodes = Vec::new();
        let shapes = &self.shapes[self.shapes.len() - arrays.len()..];
        for (number, (array, shape)) in arrays.iter().zip(shapes).enumerate() {
            if array.shape != *shape {
                let message = format!(
                    "parameter {number} has the shape {:?} in place of {shape:?}; pass that shape, or compile a plan \
                     for the new one",
                    array.shape
                );
                return Err(Error::ParameterShape { message });
            }
            array.node()?.memory()?;
            nodes.push(array.node()?.clone());
        }
        self.held.iter_mut().zip(nodes).for_each(|(held, node)| *held = node);
        Ok(())
    }

    /// The function's value at the last point, in row-major order.
    pub fn value(&self) -> DeviceSlice<'_, Y::Element, DeviceOf<Y>> {
        self.executable.output(0)
    }

    /// The number of kernels that an evaluation runs.
    pub fn kernels(&self) -> usize {
        self.executable.summary.kernels
    }

    /// Their code, for people to read.
    pub fn source(&self) -> String {
        self.executable.source()
    }

    /// The device that the plan runs on.
    pub fn device(&self) -> &DeviceOf<Y> {
        &self.executable.device
    }
}

impl<X, Y: Output, P> Compiled<X, Y, P>
where
    RealOf<Y>: Element,
{
    /// The Jacobian at the last point. It is real, as for [`Bound::jacobian`].
    pub fn jacobian(&self) -> DeviceMatrix<'_, RealOf<Y>, DeviceOf<Y>> {
        self.with.pattern.with_values(self.executable.output(1))
    }

    /// The number of directions that each evaluation propagates.
    pub fn colors(&self) -> usize {
        self.with.seeds.colors
    }

    /// Those directions: a row for each column of the Jacobian, with a 1 under its color.
    ///
    /// The device makes them by the code that the plan's kernels use.
    pub fn seeds(&self) -> Array<RealOf<Y>, DeviceOf<Y>> {
        Array::<RealOf<Y>, _>::zeros(self.device(), [0]).yields(self.with.seeds.matrix())
    }
}

impl<X, Y: Output, P> Compiled<X, Y, P, WithGradient> {
    /// The gradient at the last point: the reals of one input after another.
    pub fn gradient(&self) -> DeviceSlice<'_, RealOf<Y>, DeviceOf<Y>> {
        self.executable.output(1)
    }
}

/// The shape, entries, colors and memory, and a line for each kernel.
impl<X, Y: Output, P> fmt::Display for Compiled<X, Y, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WithJacobian {
            pattern: pattern @ DevicePattern { shape: (rows, cols), nnz: entries, .. },
            seeds,
        } = &self.with;
        let bytes = self.executable.bytes + pattern.bytes();
        writeln!(f, "shape    {rows} x {cols}")?;
        writeln!(f, "entries  {entries}")?;
        writeln!(f, "colors   {} in {} lanes", seeds.colors, seeds.lanes)?;
        writeln!(f, "memory   {} KiB on the device", bytes.div_ceil(1024))?;
        self.executable.summary.fmt(f)
    }
}

impl<X, Y: Output, P, With> fmt::Debug for Compiled<X, Y, P, With> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("device", self.device())
            .field("kernels", &self.kernels())
            .finish_non_exhaustive()
    }
}

impl<D: Device> fmt::Debug for WithJacobian<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WithJacobian").field("colors", &self.seeds.colors).finish_non_exhaustive()
    }
}
