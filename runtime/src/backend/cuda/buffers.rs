//! The user's own cudarc buffers as inputs, and results as cudarc's.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use cudarc::driver::{CudaSlice, CudaView, DevicePtr};

use super::driver::failed;
use super::memory::Owner;
use super::{Cuda, CudaMemory};
use crate::active::Element;
use crate::backend::DeviceSlice;
use crate::base::Error;

/// A cudarc buffer that is lent to a [`Cuda`] device, by [`Cuda::borrow`].
pub struct CudaBorrow<'a, T> {
    device: &'a Cuda,
    alias: CudaMemory,
    buffer: PhantomData<&'a [T]>,
}

impl Cuda {
    /// Makes a `CudaSlice` or `CudaView` an input, with no copy. It first waits until the GPU is idle.
    ///
    /// # Errors
    /// [`Error::DeviceMismatch`] if the buffer belongs to another context, or if the device fails.
    pub fn borrow<'a, T: Element>(
        &'a self,
        buffer: &'a impl DevicePtr<T>,
    ) -> Result<CudaBorrow<'a, T>, Error> {
        let address = self.idle_address(buffer)?;
        // SAFETY: the buffer has these bytes, unchanged, for as long as it is borrowed.
        let alias = unsafe { self.aliases.of(address, buffer.num_bytes(), Owner::User) };
        Ok(CudaBorrow { device: self, alias, buffer: PhantomData })
    }

    /// Like [`Cuda::borrow`], for a buffer that the returned memory owns.
    pub(crate) fn adopt<T: Element>(&self, buffer: CudaSlice<T>) -> Result<CudaMemory, Error> {
        let (address, bytes) = (self.idle_address(&buffer)?, buffer.num_bytes());
        // SAFETY: these are the buffer's bytes, and the alias holds the only other handle on them.
        Ok(unsafe { self.aliases.of(address, bytes, Owner::Buffer(Box::new(buffer))) })
    }

    /// The buffer's address, once all that was started on it has finished, on any stream.
    fn idle_address<T>(&self, buffer: &impl DevicePtr<T>) -> Result<u64, Error> {
        let home = buffer.stream();
        if home.context() != self.stream.context() {
            return Err(Error::DeviceMismatch);
        }
        // Dropping cudarc's guard replaces its record of any earlier read, so all of those must end here.
        let (address, _) = buffer.device_ptr(home);
        home.context().synchronize().map(|()| address).map_err(failed("waiting for a buffer"))
    }
}

impl<T> CudaBorrow<'_, T> {
    /// The elements, as a compiled plan takes them.
    pub fn as_slice(&self) -> DeviceSlice<'_, T, Cuda> {
        DeviceSlice::new(self.device, &self.alias, 0, self.alias.bytes.len() / size_of::<T>())
    }
}

/// The alias waits for its readers when it is dropped. This keeps the buffer borrowed until then.
impl<T> Drop for CudaBorrow<'_, T> {
    fn drop(&mut self) {}
}

impl<T> Debug for CudaBorrow<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaBorrow").field(&self.as_slice()).finish()
    }
}

impl<'a, T: bytemuck::Pod> DeviceSlice<'a, T, Cuda> {
    /// The elements as cudarc's view, with no copy: an argument for kernels and cuBLAS. Its `device_ptr`
    /// gives the raw pointer that cuSPARSE takes.
    ///
    /// It may be read on any stream. From now on, a call that overwrites or frees these elements first waits
    /// until the GPU is idle.
    pub fn view(&self) -> CudaView<'a, T> {
        let bytes = self.memory.share().slice(self.offset..);
        // SAFETY: these bytes hold the elements, aligned, and any bits are a valid `T`.
        unsafe { bytes.transmute(self.len()) }.expect("a slice lies within its memory")
    }
}
