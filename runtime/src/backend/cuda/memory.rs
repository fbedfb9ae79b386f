//! An allocation on the GPU, and the order between the user's reads of it and our writes.
//!
//! cudarc orders streams by events, but only among the streams of one `CudaContext` value, and it keeps only a
//! buffer's latest read. So memory that the user has had a view of is written or freed only when the GPU is idle.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, CudaView, DriverError};

pub struct CudaMemory {
    pub bytes: ManuallyDrop<CudaSlice<u8>>,
    owner: Owner,
    /// Whether the user has had a view. A raw pointer outlasts its view, so this is never cleared.
    is_shared: AtomicBool,
}

/// What frees the bytes.
pub enum Owner {
    /// `bytes` itself.
    Bytes,
    /// The user, who has lent them.
    User,
    /// A buffer that the user has handed over.
    Buffer(#[expect(dead_code, reason = "it is only dropped")] Box<dyn Any + Send + Sync>),
}

// The buffer is only dropped, so no broken state of it can be seen.
impl UnwindSafe for Owner {}
impl RefUnwindSafe for Owner {}

impl From<CudaSlice<u8>> for CudaMemory {
    fn from(bytes: CudaSlice<u8>) -> Self {
        Self::new(bytes, Owner::Bytes)
    }
}

impl CudaMemory {
    fn new(bytes: CudaSlice<u8>, owner: Owner) -> Self {
        Self { bytes: ManuallyDrop::new(bytes), owner, is_shared: AtomicBool::new(false) }
    }

    /// A view for the user, who may read it on any stream.
    pub fn share(&self) -> CudaView<'_, u8> {
        self.is_shared.store(true, Ordering::Relaxed);
        self.bytes.as_view()
    }

    /// Waits for all reads that the user may have started.
    pub fn wait_for_readers(&mut self) -> Result<(), DriverError> {
        if *self.is_shared.get_mut() { self.bytes.context().synchronize() } else { Ok(()) }
    }
}

impl Drop for CudaMemory {
    fn drop(&mut self) {
        // cudarc frees in whichever context is current, and another thread may have none.
        let outcome = self.wait_for_readers().and(self.bytes.context().bind_to_thread());
        // SAFETY: the field is not used again.
        let bytes = unsafe { ManuallyDrop::take(&mut self.bytes) };
        bytes.context().record_err(outcome);
        if !matches!(self.owner, Owner::Bytes) {
            bytes.leak();
        }
    }
}

/// Makes second handles on the user's buffers.
///
/// `upgrade_device_ptr` panics if it cannot create its events, so it is called on a context value that has none.
#[derive(Clone)]
pub struct Aliases(Arc<CudaStream>);

impl Aliases {
    pub fn new(context: &CudaContext) -> Result<Self, DriverError> {
        // SAFETY: the handles are those of a live context. The new value would destroy that context when
        // dropped, so it never is. `CudaMemory` does the waiting that its events would.
        unsafe {
            let untracked =
                CudaContext::from_raw_context(context.ordinal(), context.cu_device(), context.cu_ctx())?;
            std::mem::forget(untracked.clone());
            untracked.disable_event_tracking();
            Ok(Self(untracked.default_stream()))
        }
    }

    /// # Safety
    /// `owner` must keep these bytes allocated for as long as the result lives, and nothing else may write to them.
    pub unsafe fn of(&self, address: CUdeviceptr, bytes: usize, owner: Owner) -> CudaMemory {
        // SAFETY: the caller's promise. `CudaMemory` leaks this handle, so the bytes are freed only by their owner.
        CudaMemory::new(unsafe { self.0.upgrade_device_ptr(address, bytes) }, owner)
    }
}
