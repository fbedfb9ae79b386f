//! One suite for arrays, run on each device.

#[path = "../support/allocations.rs"]
mod allocations;
#[path = "../support/cuda.rs"]
mod cuda;
#[cfg(feature = "cuda")]
#[path = "../support/emulator.rs"]
mod emulator;
#[path = "../../examples/models/reaction_diffusion.rs"]
mod model;
#[path = "../support/oracle.rs"]
mod oracle;

mod costs;
mod jacobians;
mod maps;
mod misuse;
mod nested;
mod operations;
mod programs;
mod table;

use sparse_jacobian::array::{Array, Number};
use sparse_jacobian::{Device, Error};

type Outcome = Result<(), Error>;

macro_rules! cpu_test {
    ($name:ident, $body:expr) => {
        #[test]
        fn $name() -> crate::Outcome {
            $body(&sparse_jacobian::Cpu::default())
        }
    };
}

/// Makes a test of each of these functions for each device.
macro_rules! on_each_device {
    ($($name:ident)*) => {
        crate::on_each_device!(on_cpu, crate::cpu_test; $($name)*);
        crate::on_each_device!(on_cuda, crate::cuda::cuda_test; $($name)*);
    };
    ($device:ident, $test:path; $($name:ident)*) => {
        mod $device {
            $($test!($name, super::$name);)*
        }
    };
}

use {cpu_test, on_each_device};

fn vector<T: Number, D: Device>(device: &D, elements: &[T]) -> Array<T, D> {
    Array::from_slice(device, elements).expect("a small array fits")
}

/// `n` repeatable numbers in `low..high`.
fn numbers(n: usize, low: f64, high: f64) -> Vec<f64> {
    oracle::points(1, n, low, high).remove(0)
}

/// The elements of all `arrays`, in a row. They take one program, which matters where compiling is slow.
fn joined<T: Number, D: Device>(arrays: &[Array<T, D>]) -> Array<T, D> {
    arrays[0].flatten().concat(0, arrays[1..].iter().map(Array::flatten))
}
