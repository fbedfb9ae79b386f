//! An allocation on the GPU.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice};

pub struct Memory {
    /// Dropped first. cudarc frees in whichever context is current, and another thread may have none.
    _context: CurrentOnDrop,
    pub bytes: CudaSlice<u8>,
}

impl From<CudaSlice<u8>> for Memory {
    fn from(bytes: CudaSlice<u8>) -> Self {
        Self { _context: CurrentOnDrop(bytes.context().clone()), bytes }
    }
}

struct CurrentOnDrop(Arc<CudaContext>);

impl Drop for CurrentOnDrop {
    fn drop(&mut self) {
        self.0.record_err(self.0.bind_to_thread());
    }
}
