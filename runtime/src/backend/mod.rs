//! The devices, which hold numbers and run programs of kernels. They know nothing of derivatives.

mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod device;
mod executable;

pub use cpu::Cpu;
pub(crate) use device::{Backend, DevicePattern, Source};
pub use device::{Device, DeviceMatrix, DeviceSlice};
pub(crate) use executable::Executable;
