//! Making arrays, and getting their numbers out. Every transfer is one of these calls.

use std::fmt;
use std::marker::PhantomData;

use super::element::Lanes;
use super::node::{Node, compute};
use super::raw::{Raw, count, misfit};
use super::{Array, Number};
use crate::active::{Element, Parts};
#[cfg(feature = "cuda")]
use crate::backend::cuda::Cuda;
use crate::backend::{Device, DeviceSlice, Source};
use crate::base::Error;
use crate::ir::Precision;
use crate::ir::{Layout, Loops};
use crate::ops::Real;
use crate::plan::compiled::Sources;

/// `f32` or `f64`, whichever `T` is made of.
pub(super) type RealOf<T> = <<T as Lanes>::Plain as Parts>::Real;

impl<T: Number, D: Device> Array<T, D> {
    pub(super) fn of(raw: Raw<D>) -> Self {
        Self { raw, element: PhantomData }
    }

    /// The result of an operation on this array.
    pub(super) fn yields<U: Number>(&self, result: Result<Raw<D>, Error>) -> Array<U, D> {
        Array::of(self.raw.or_failed(result))
    }

    /// A vector of the `len` elements in `memory`.
    pub(crate) fn from_memory(device: &D, memory: D::Memory, len: usize) -> Result<Self, Error> {
        let layout = Layout { len: count(&[len])?, parts: T::Plain::PARTS, lanes: T::LANES };
        Ok(Self::of(Raw::new(&[len], Node::stored(device, Precision::of::<RealOf<T>>(), layout, memory))))
    }

    /// Copies `elements` to the device, as a vector. [`reshape`](Self::reshape) makes a matrix of that.
    ///
    /// # Errors
    /// If the device has too little memory, or there are 2³¹ elements or more.
    pub fn from_slice(device: &D, elements: &[T]) -> Result<Self, Error> {
        count(&[elements.len()])?;
        let mut memory = device.allocate(size_of_val(elements))?;
        device.write(&mut memory, 0, bytemuck::cast_slice(&T::to_lanes(elements)))?;
        Self::from_memory(device, memory, elements.len())
    }

    /// An array that holds `element` everywhere. It takes no memory until its numbers are asked for.
    pub fn full(device: &D, shape: impl AsRef<[usize]>, element: T) -> Self {
        fn widened<R: Real>(reals: &[R]) -> Vec<f64> {
            reals.iter().map(|real| real.widened()).collect()
        }
        let planes = widened::<RealOf<T>>(bytemuck::cast_slice(&T::to_lanes(&[element])));
        Self::of(Raw::filled(device, Precision::of::<RealOf<T>>(), shape.as_ref(), T::Plain::PARTS, &planes))
    }

    /// An array of zeros.
    pub fn zeros(device: &D, shape: impl AsRef<[usize]>) -> Self {
        Self::full(device, shape, T::from_lanes(vec![T::Plain::default(); 1 + T::LANES])[0])
    }

    /// An array of zeros with this one's type, shape and device.
    pub fn zeros_like(&self) -> Self {
        self.yields(self.raw.node().map(|_| Self::zeros(self.device(), self.shape()).raw))
    }

    /// Replaces the elements by those of a host slice, in row-major order. This allocates only if the
    /// array has no memory yet, or shares it with another array, which keeps the old elements.
    ///
    /// # Errors
    /// If the lengths differ, or the device fails.
    #[track_caller]
    pub fn copy_from_slice(&mut self, elements: &[T]) -> Result<(), Error> {
        let (expected, found) = (self.len(), elements.len());
        if found != expected {
            return Err(misfit(format!("an array of {expected} elements was given {found}; pass that many")));
        }
        match self.raw.node.as_mut().ok().and_then(Node::own_memory) {
            Some(memory) => self.raw.device.write(memory, 0, bytemuck::cast_slice(&T::to_lanes(elements))),
            None => Self::from_slice(self.device(), elements).map(|new| self.raw.node = new.raw.node),
        }
    }

    /// Copies the elements to the host, in row-major order.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let lanes =
            DeviceSlice::new(self.device(), self.raw.node()?.memory()?, 0, self.len() * (1 + T::LANES));
        lanes.to_vec().map(T::from_lanes)
    }

    /// Runs the operations that lead to this array, unless that has been done. The result stays on the device.
    ///
    /// # Errors
    /// With the first mistake among those operations, or if the device fails. A function that is being
    /// differentiated cannot ask this of an array that depends on its input or its parameters.
    #[track_caller]
    pub fn compute(&self) -> Result<&Self, Error> {
        self.raw.node()?.memory().map(|_| self)
    }

    /// The length of each axis. A single number, such as a sum, has no axes.
    pub fn shape(&self) -> &[usize] {
        &self.raw.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that the array lies on.
    pub fn device(&self) -> &D {
        &self.raw.device
    }
}

impl<T: Element, D: Device> Array<T, D> {
    /// The elements where they lie on the device, in row-major order.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    #[track_caller]
    pub fn as_slice(&self) -> Result<DeviceSlice<'_, T, D>, Error> {
        Ok(DeviceSlice::new(self.device(), self.raw.node()?.memory()?, 0, self.len()))
    }
}

#[cfg(feature = "cuda")]
impl<T: Element> Array<T, Cuda> {
    /// A vector that takes over a cudarc buffer, with no copy.
    ///
    /// # Errors
    /// As for [`Cuda::borrow`], or if there are 2³¹ elements or more.
    pub fn from_cuda(device: &Cuda, buffer: cudarc::driver::CudaSlice<T>) -> Result<Self, Error> {
        let len = buffer.len();
        Self::from_memory(device, device.adopt(buffer)?, len)
    }
}

impl<T: Element, D: Device> DeviceSlice<'_, T, D> {
    /// Copies the elements into a vector on the same device, without passing through the host.
    ///
    /// # Errors
    /// If the device fails.
    pub fn to_array(&self) -> Result<Array<T, D>, Error> {
        let layout = Layout { len: count(&[self.len()])?, parts: T::PARTS, lanes: 0 };
        let (mut graph, precision) = (Loops::default(), Precision::of::<T::Real>());
        let planes = graph.input(0, layout);
        let input = (layout, Source::Device(self.memory, self.offset));
        Array::from_memory(
            self.device,
            compute(self.device, precision, &graph, &[input], (layout, &planes))?,
            self.len(),
        )
    }
}

/// A clone shares the numbers, which never change under it.
impl<T, D: Device> Clone for Array<T, D> {
    fn clone(&self) -> Self {
        Self { raw: self.raw.clone(), element: PhantomData }
    }
}

impl<T, D: Device> AsRef<Self> for Array<T, D> {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// It shows no elements, as that would be a transfer.
impl<T, D: Device> fmt::Debug for Array<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut array = f.debug_struct("Array");
        array.field("device", &self.raw.device).field("shape", &self.raw.shape);
        if let Err(error) = &self.raw.node {
            array.field("error", error);
        }
        array.finish_non_exhaustive()
    }
}

/// An array can be the input of a compiled function of slices.
impl<E: Element, D: Device> Sources<&[E], D> for &Array<E, D> {
    fn sources<'a>(&'a self, device: &D, each: &mut dyn FnMut(Source<'a, D>, usize)) -> Result<(), Error> {
        let slice = self.as_slice()?;
        each(Source::Device(slice.memory, slice.offset), slice.len());
        if device.is_same(slice.device) { Ok(()) } else { Err(Error::DeviceMismatch) }
    }
}
