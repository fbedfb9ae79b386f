//! The user's own streams and buffers.

use std::panic::catch_unwind;

use sparse_jacobian::array::Array;
use sparse_jacobian::cudarc::driver::{CudaContext, DevicePtr, result};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cuda, Error};

use crate::Outcome;
use crate::emulator::without_events;

#[sparse_jacobian]
pub fn products(x: &[f64]) -> Vec<f64> {
    x.windows(2).map(|pair| pair[0] * pair[1]).collect()
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_borrowed_buffer_is_read_in_place_and_stays_the_users() -> Outcome {
    let context = CudaContext::new(0)?;
    let (cuda, other_stream) = (Cuda::from_stream(context.new_stream()?)?, context.new_stream()?);
    let mut plan = products::bind().compile(&cuda, &[1.0; 3])?;
    let mut buffer = other_stream.clone_htod(&[9.0, 2.0, 3.0, 5.0])?;
    plan.evaluate(cuda.borrow(&buffer.slice(1..))?.as_slice())?;
    assert_eq!(plan.value().to_vec()?, [6.0, 15.0]);

    other_stream.memcpy_htod(&[7.0], &mut buffer)?;
    plan.evaluate(cuda.borrow(&buffer.slice(..3))?.as_slice())?;
    assert_eq!(plan.value().to_vec()?, [14.0, 6.0]);

    let whole = cuda.borrow(&buffer)?;
    assert_eq!(catch_unwind(|| whole.as_slice().len()).unwrap(), 4);
    let too_long = plan.evaluate(whole.as_slice());
    assert!(matches!(too_long, Err(Error::InputLength { expected: 3, found: 4, .. })));
    assert_eq!(other_stream.clone_dtoh(&buffer)?, [7.0, 2.0, 3.0, 5.0]);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn an_array_takes_over_a_buffer_where_it_lies() -> Outcome {
    let cuda = Cuda::new(0)?;
    let (stream, buffer) = (cuda.stream(), cuda.stream().clone_htod(&[2.0_f32, 3.0, 5.0])?);
    let address = buffer.device_ptr(stream).0;
    let array = Array::from_cuda(&cuda, buffer)?;
    assert_eq!(array.as_slice()?.view().device_ptr(stream).0, address);
    assert_eq!((&array * &array).to_vec()?, [4.0, 9.0, 25.0]);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn results_are_views_and_pointers_in_the_layout_of_cusparse() -> Outcome {
    let cuda = Cuda::new(0)?;
    let plan = products::bind().compile(&cuda, &[2.0, 3.0, 5.0])?;
    let (stream, matrix) = (cuda.stream(), plan.jacobian());
    assert_eq!(stream.clone_dtoh(&plan.value().view())?, [6.0, 15.0]);
    assert_eq!(stream.clone_dtoh(&matrix.row_offsets().view())?, [0, 2, 4]);
    assert_eq!(stream.clone_dtoh(&matrix.values().view())?, [3.0, 2.0, 5.0, 3.0]);

    let (view, mut columns) = (matrix.columns().view(), [0_i32; 4]);
    let (pointer, _in_use) = view.device_ptr(stream);
    // SAFETY: there are four columns, and the array outlives the copy.
    unsafe { result::memcpy_dtoh_async(&mut columns, pointer, stream.cu_stream()) }?;
    stream.synchronize()?;
    assert_eq!(columns, [0, 1, 1, 2]);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn one_plan_feeds_another_and_either_can_move_to_a_thread() -> Outcome {
    let cuda = Cuda::new(0)?;
    let first = products::bind().compile(&cuda, &[2.0, 3.0, 5.0])?;
    let mut second = products::bind().compile(&Cuda::new(0)?, &[1.0; 2])?;
    std::thread::scope(|scope| scope.spawn(|| second.evaluate(first.value())).join().unwrap())?;
    assert_eq!(second.value().to_vec()?, [90.0]);

    std::thread::spawn(move || drop(first)).join().unwrap();
    // An error in a drop would surface here.
    Ok(cuda.stream().synchronize()?)
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_second_gpu_shares_no_memory() -> Outcome {
    let (here, there) = (Cuda::new(0)?, Cuda::new(1)?);
    let buffer = there.stream().clone_htod(&[2.0, 3.0])?;
    assert!(matches!(here.borrow(&buffer), Err(Error::DeviceMismatch { .. })));
    let mut plan = products::bind().compile(&here, &[1.0; 2])?;
    assert!(matches!(plan.evaluate(there.borrow(&buffer)?.as_slice()), Err(Error::DeviceMismatch { .. })));
    assert_eq!(plan.value().to_vec()?, [1.0]);
    Ok(())
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_buffers_are_taken_with_no_event_that_could_fail() -> Outcome {
    let cuda = Cuda::new(0)?;
    let buffer = cuda.stream().clone_htod(&[2.0, 3.0])?;
    assert_eq!(without_events(|| cuda.borrow(&buffer)?.as_slice().to_vec())?, [2.0, 3.0]);
    assert_eq!(without_events(|| Array::from_cuda(&cuda, buffer)?.to_vec())?, [2.0, 3.0]);
    Ok(())
}
