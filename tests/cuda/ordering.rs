//! The user's reads on other streams end before we overwrite or free what they read.

use std::sync::Arc;

use sparse_jacobian::Cuda;
use sparse_jacobian::array::Array;
use sparse_jacobian::cudarc::driver::{CudaContext, CudaSlice, CudaStream, DriverError};
use sparse_jacobian::prelude::*;

use crate::Outcome;
use crate::buffers::products;
use crate::emulator::logged;

/// A stream of a context value of the user's own, which cudarc tracks apart from that of `Cuda::new`.
fn users_stream() -> Result<Arc<CudaStream>, DriverError> {
    CudaContext::new(0)?.new_stream()
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_evaluation_waits_for_a_read_of_the_jacobian() -> Outcome {
    let (cuda, stream) = (Cuda::new(0)?, users_stream()?);
    let mut plan = products::bind().compile(&cuda, &[1.0; 3])?;
    let mut copy = stream.alloc_zeros(4)?;
    assert_eq!(logged(|| plan.evaluate(&[2.0; 3]))?, "upload launch");
    let log = logged(|| -> Outcome {
        stream.memcpy_dtod(&plan.jacobian().values().view(), &mut copy)?;
        plan.evaluate(&[3.0; 3])?;
        Ok(stream.memcpy_dtod(&plan.jacobian().values().view(), &mut copy)?)
    })?;
    assert_eq!(log, "copy upload wait launch copy");
    let log = logged(|| -> Outcome {
        drop(plan);
        Ok(())
    })?;
    assert!(log.contains("wait free"), "{log}");
    Ok(())
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_buffer_is_freed_only_after_its_reads() -> Outcome {
    let (cuda, stream) = (Cuda::new(0)?, users_stream()?);
    let (mut copy, buffer) = (stream.alloc_zeros(2)?, || cuda.stream().clone_htod(&[2.0, 3.0]));

    let before_the_borrow = logged(|| -> Outcome {
        let buffer = buffer()?;
        stream.memcpy_dtod(&buffer, &mut copy)?;
        Ok(cuda.borrow(&buffer).map(drop)?)
    })?;
    assert_eq!(before_the_borrow, "upload copy wait free");

    let through_the_borrow = logged(|| -> Outcome {
        Ok(stream.memcpy_dtod(&cuda.borrow(&buffer()?)?.as_slice().view(), &mut copy)?)
    })?;
    assert_eq!(through_the_borrow, "upload wait copy wait free");

    let through_an_array = logged(|| -> Outcome {
        Ok(stream.memcpy_dtod(&Array::from_cuda(&cuda, buffer()?)?.as_slice()?.view(), &mut copy)?)
    })?;
    assert_eq!(through_an_array, "upload wait copy wait free");
    Ok(())
}

/// Keeps a real GPU's stream busy for some milliseconds, so that what follows on it stays pending.
fn delay(stream: &Arc<CudaStream>, ballast: &mut CudaSlice<u8>) -> Result<(), DriverError> {
    (0..200).try_for_each(|_| stream.memset_zeros(ballast))
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_pending_read_sees_the_numbers_that_it_was_started_on() -> Outcome {
    let (cuda, stream) = (Cuda::new(0)?, users_stream()?);
    let (mut ballast, mut copy) = (stream.alloc_zeros(1 << 24)?, stream.alloc_zeros(4)?);
    let mut plan = products::bind().compile(&cuda, &[2.0; 3])?;
    delay(&stream, &mut ballast)?;
    stream.memcpy_dtod(&plan.jacobian().values().view(), &mut copy)?;
    plan.evaluate(&[3.0; 3])?;
    assert_eq!(stream.clone_dtoh(&copy)?, [2.0; 4]);

    // A buffer that is freed too early is handed out again at once.
    let buffer = cuda.stream().clone_htod(&[5.0; 4])?;
    let borrowed = cuda.borrow(&buffer)?;
    delay(&stream, &mut ballast)?;
    stream.memcpy_dtod(&borrowed.as_slice().view(), &mut copy)?;
    drop(borrowed);
    drop(buffer);
    let _successor = cuda.stream().clone_htod(&[7.0; 4])?;
    assert_eq!(stream.clone_dtoh(&copy)?, [5.0; 4]);
    Ok(())
}
