//! What a device must do to hold numbers and run kernels.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use crate::active::Element;
use crate::base::{Error, memory};
use crate::ir::{Precision, Program};
use crate::lower::{Concurrency, Target};

/// Where a compiled plan runs and arrays live: [`Cpu`](crate::Cpu), or `Cuda` with the feature `cuda`.
///
/// A clone is the same device.
#[expect(private_bounds, reason = "so that users can neither implement nor call its methods")]
pub trait Device: Backend {}

impl<D: Backend> Device for D {}

/// The methods of [`Device`], hidden from users. Offsets and sizes are in bytes.
pub(crate) trait Backend: Clone + Debug + Send + Sync + 'static {
    /// As in [`Target::coalesces`].
    const COALESCES: bool = true;
    /// Whether its kernels can call the host's code.
    const RUNS_CALLS: bool = false;

    /// An allocation, aligned for any number.
    type Memory: Send + Sync;
    /// A program that is ready to run, with its tables on the device.
    type Loaded: Send + Sync;

    /// The target for lowering a program that runs many times.
    fn target(&self, precision: Precision) -> Target {
        Target { precision, coalesces: Self::COALESCES, concurrency: self.concurrency(), runs_once: false }
    }

    fn concurrency(&self) -> Concurrency;

    /// Whether `other` can use this one's memory.
    fn is_same(&self, other: &Self) -> bool;

    /// Memory that holds zeros.
    fn allocate(&self, bytes: usize) -> Result<Self::Memory, Error>;

    fn write(&self, memory: &mut Self::Memory, offset: usize, bytes: &[u8]) -> Result<(), Error>;

    /// Copies memory to the host, after waiting for earlier runs.
    fn read(&self, memory: &Self::Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Error>;

    /// Verifies the program, and does all the compiling and allocating that it needs.
    fn load(&self, program: Program) -> Result<Self::Loaded, Error>;

    /// Runs every kernel, and returns once they have finished. It fails if a buffer is too short.
    fn run(
        &self,
        program: &mut Self::Loaded,
        inputs: &[Source<'_, Self>],
        outputs: &mut [&mut Self::Memory],
    ) -> Result<(), Error>;

    /// The code that the program runs, for people to read.
    fn source(program: &Self::Loaded) -> String;
}

/// An input of a run.
#[expect(private_interfaces, reason = "it is public only to appear in sealed traits")]
pub enum Source<'a, D: Device> {
    /// Bytes on the host, aligned for the program's numbers. A device with memory of its own copies them there, into a
    /// buffer that it makes at the first such run.
    Host(&'a [u8]),
    /// Memory on the device, from this offset on.
    Device(&'a D::Memory, usize),
}

impl<D: Device> Clone for Source<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Device> Copy for Source<'_, D> {}

/// Elements that lie on a device. They come to the host only when asked for.
pub struct DeviceSlice<'a, T, D: Device> {
    pub(crate) device: &'a D,
    pub(crate) memory: &'a D::Memory,
    /// In bytes.
    pub(crate) offset: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<'a, T, D: Device> DeviceSlice<'a, T, D> {
    pub(crate) fn new(device: &'a D, memory: &'a D::Memory, offset: usize, len: usize) -> Self {
        Self { device, memory, offset, len, element: PhantomData }
    }

    /// The first `len` elements, and the rest.
    pub(crate) fn split_at(self, len: usize) -> (Self, Self) {
        (
            Self { len, ..self },
            Self { offset: self.offset + len * size_of::<T>(), len: self.len - len, ..self },
        )
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that they lie on.
    pub fn device(&self) -> &'a D {
        self.device
    }
}

impl<T: bytemuck::Pod, D: Device> DeviceSlice<'_, T, D> {
    /// Copies the elements to the host.
    ///
    /// # Errors
    /// If the device fails, or the host has too little memory.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut elements =
            bytemuck::try_zeroed_vec(self.len).map_err(|()| memory::out_of_memory::<T>(self.len))?;
        self.read(&mut elements).map(|()| elements)
    }

    /// Copies them into as many `elements`.
    pub(crate) fn read(&self, elements: &mut [T]) -> Result<(), Error> {
        self.read_from(0, elements)
    }

    /// Like [`Self::read`], from the element `first` on.
    pub(crate) fn read_from(&self, first: usize, elements: &mut [T]) -> Result<(), Error> {
        self.device.read(
            self.memory,
            self.offset + first * size_of::<T>(),
            bytemuck::cast_slice_mut(elements),
        )
    }
}

impl<T, D: Device> Clone for DeviceSlice<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, D: Device> Copy for DeviceSlice<'_, T, D> {}

impl<T, D: Device> Debug for DeviceSlice<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceSlice")
            .field("device", self.device)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

/// The pattern of a [`DeviceMatrix`].
pub(crate) struct DevicePattern<D: Device> {
    pub(crate) shape: (usize, usize),
    pub(crate) nnz: usize,
    is_csc: bool,
    /// The offsets of the rows or columns, and then the other index of each entry.
    indices: D::Memory,
}

impl<D: Device> DevicePattern<D> {
    /// With `is_csc`, the other arguments are those of the transpose.
    pub(crate) fn new(
        device: &D,
        cols: usize,
        row_offsets: &[i32],
        columns: &[i32],
        is_csc: bool,
    ) -> Result<Self, Error> {
        let mut indices = device.allocate(size_of_val(row_offsets) + size_of_val(columns))?;
        device.write(&mut indices, 0, bytemuck::cast_slice(row_offsets))?;
        device.write(&mut indices, size_of_val(row_offsets), bytemuck::cast_slice(columns))?;
        let rows = row_offsets.len() - 1;
        Ok(Self {
            shape: if is_csc { (cols, rows) } else { (rows, cols) },
            nnz: columns.len(),
            is_csc,
            indices,
        })
    }

    fn offsets(&self) -> usize {
        1 + if self.is_csc { self.shape.1 } else { self.shape.0 }
    }

    pub(crate) fn with_values<'a, T>(&'a self, values: DeviceSlice<'a, T, D>) -> DeviceMatrix<'a, T, D> {
        let offsets = DeviceSlice::new(values.device, &self.indices, 0, self.offsets());
        let indices =
            DeviceSlice::new(values.device, &self.indices, offsets.len * size_of::<i32>(), self.nnz);
        DeviceMatrix { shape: self.shape, is_csc: self.is_csc, offsets, indices, values }
    }

    pub(crate) fn bytes(&self) -> usize {
        (self.offsets() + self.nnz) * size_of::<i32>()
    }
}

/// A sparse matrix on a device, as cuSPARSE takes it: with sorted 32-bit indices that count from 0.
///
/// It is CSR, unless its plan was made with [`Options::csc`](crate::Options::csc).
#[derive(Debug)]
pub struct DeviceMatrix<'a, T, D: Device> {
    shape: (usize, usize),
    is_csc: bool,
    offsets: DeviceSlice<'a, i32, D>,
    indices: DeviceSlice<'a, i32, D>,
    values: DeviceSlice<'a, T, D>,
}

impl<T, D: Device> Clone for DeviceMatrix<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, D: Device> Copy for DeviceMatrix<'_, T, D> {}

impl<'a, T: Element, D: Device> DeviceMatrix<'a, T, D> {
    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The number of stored entries.
    pub fn nnz(&self) -> usize {
        self.values.len
    }

    /// Whether it is stored by columns.
    pub fn is_csc(&self) -> bool {
        self.is_csc
    }

    /// Where each row starts among the entries, and the end of the last. In CSC, where each column does.
    pub fn offsets(&self) -> DeviceSlice<'a, i32, D> {
        self.offsets
    }

    /// The column of each entry. In CSC, its row.
    pub fn indices(&self) -> DeviceSlice<'a, i32, D> {
        self.indices
    }

    /// The [`offsets`](Self::offsets), by their name in CSR. Those of a CSC matrix are its transpose's row offsets.
    pub fn row_offsets(&self) -> DeviceSlice<'a, i32, D> {
        self.offsets
    }

    /// The [`indices`](Self::indices), by their name in CSR. Those of a CSC matrix are its transpose's columns.
    pub fn columns(&self) -> DeviceSlice<'a, i32, D> {
        self.indices
    }

    /// The value of each entry.
    pub fn values(&self) -> DeviceSlice<'a, T, D> {
        self.values
    }

    /// Copies the matrix to the host.
    ///
    /// # Errors
    /// If the device fails, or the host has too little memory.
    pub fn to_sprs(&self) -> Result<sprs::CsMat<T>, Error> {
        let widened = |indices: Vec<i32>| memory::collect(indices.into_iter().map(|index| index as usize));
        let (offsets, indices) = (widened(self.offsets.to_vec()?)?, widened(self.indices.to_vec()?)?);
        let new = if self.is_csc { sprs::CsMat::new_csc } else { sprs::CsMat::new };
        Ok(new(self.shape, offsets, indices, self.values.to_vec()?))
    }
}
