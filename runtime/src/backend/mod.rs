//! The devices, which hold numbers and run programs of kernels. They know nothing of derivatives.

mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod device;

pub use cpu::Cpu;
pub(crate) use device::{Backend, Source};
pub use device::{Device, DeviceMatrix, DeviceSlice};
