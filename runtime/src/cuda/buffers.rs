//! The user's own cudarc buffers as inputs, and results as cudarc's.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use cudarc::driver::{CudaSlice, CudaView, DevicePtr};

use super::driver::failed;
use super::{Cuda, Memory};
use crate::array::Array;
use crate::{DeviceSlice, Element, Error};

/// A cudarc buffer that is lent to a [`Cuda`] device, by [`Cuda::borrow`].
pub struct CudaBorrow<'a, T> {
    device: &'a Cuda,
    /// A second handle on the buffer, which must not free it. It is there until the drop.
    alias: Option<Memory>,
    buffer: PhantomData<&'a [T]>,
}

impl Cuda {
    /// Makes a `CudaSlice` or `CudaView` an input, with no copy. It waits for the work that fills it.
    ///
    /// # Errors
    /// [`Error::DeviceMismatch`] if the buffer belongs to another context, or if the device fails.
    pub fn borrow<'a, T: Element>(
        &'a self,
        buffer: &'a impl DevicePtr<T>,
    ) -> Result<CudaBorrow<'a, T>, Error> {
        let address = self.settled(buffer)?;
        // SAFETY: the buffer has these bytes for as long as it is borrowed. The alias is only read, and
        // is leaked rather than dropped.
        let alias = unsafe { self.stream.upgrade_device_ptr(address, buffer.num_bytes()) };
        Ok(CudaBorrow { device: self, alias: Some(alias.into()), buffer: PhantomData })
    }

    /// The buffer's address, once all that was started on it has finished.
    fn settled<T>(&self, buffer: &impl DevicePtr<T>) -> Result<u64, Error> {
        let home = buffer.stream();
        if home.context() != self.stream.context() {
            return Err(Error::DeviceMismatch);
        }
        let (address, _) = buffer.device_ptr(home);
        home.synchronize().map(|()| address).map_err(failed("waiting for a buffer"))
    }
}

impl<T: Element> Array<T, Cuda> {
    /// A vector that takes over a cudarc buffer, with no copy.
    ///
    /// # Errors
    /// As for [`Cuda::borrow`], or if there are 2³¹ elements or more.
    pub fn from_cuda(device: &Cuda, buffer: CudaSlice<T>) -> Result<Self, Error> {
        device.settled(&buffer)?;
        let (home, len, bytes) = (buffer.stream().clone(), buffer.len(), buffer.num_bytes());
        // SAFETY: these are the buffer's bytes, and its old handle is gone.
        let memory = unsafe { home.upgrade_device_ptr(buffer.leak(), bytes) };
        Self::from_memory(device, memory.into(), len)
    }
}

impl<T> CudaBorrow<'_, T> {
    /// The elements, as a compiled plan takes them.
    pub fn as_slice(&self) -> DeviceSlice<'_, T, Cuda> {
        let alias = self.alias.as_ref().expect("it is there until the drop");
        DeviceSlice::new(self.device, alias, 0, alias.bytes.len() / size_of::<T>())
    }
}

impl<T> Drop for CudaBorrow<'_, T> {
    fn drop(&mut self) {
        self.alias.take().map(|alias| alias.bytes.leak());
    }
}

impl<T> Debug for CudaBorrow<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaBorrow").field(&self.as_slice()).finish()
    }
}

impl<'a, T: bytemuck::Pod> DeviceSlice<'a, T, Cuda> {
    /// The elements as cudarc's view, with no copy: an argument for kernels and cuBLAS. Its `device_ptr`
    /// gives the raw pointer that cuSPARSE takes.
    pub fn view(&self) -> CudaView<'a, T> {
        let bytes = self.memory.bytes.slice(self.offset..);
        // SAFETY: these bytes hold the elements, aligned, and any bits are a valid `T`.
        unsafe { bytes.transmute(self.len()) }.expect("a slice lies within its memory")
    }
}
