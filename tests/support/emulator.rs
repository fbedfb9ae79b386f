//! The controls of the stand-in driver in tests/emulated-cuda. They act on the calling thread alone.
#![allow(dead_code, reason = "each test target uses its own part")]

/// What the driver has been asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Counts {
    pub allocations: usize,
    pub frees: usize,
    pub compilations: usize,
    pub launches: usize,
    pub bytes_to_device: usize,
    pub bytes_to_host: usize,
}

/// `State` in driver.cpp.
#[repr(C)]
struct State {
    counts: Counts,
    failing_allocation: usize,
    failing_launch: usize,
}

fn with_state<R>(action: impl FnOnce(&mut State) -> R) -> R {
    // SAFETY: the stand-in defines the function so, and its state is this thread's alone.
    unsafe {
        let driver = std::mem::ManuallyDrop::new(libloading::Library::new("libcuda.so.1").expect("a driver"));
        let state = driver.get::<unsafe extern "C" fn() -> *mut State>("emulatorState");
        action(&mut *state
            .expect("this test needs tests/emulated-cuda/run; on a GPU, pass `--skip emulated`")(
        ))
    }
}

/// What `work` gives, and what it asks of the driver.
pub fn counted<R>(work: impl FnOnce() -> R) -> (R, Counts) {
    with_state(|state| state.counts = Counts::default());
    (work(), with_state(|state| state.counts))
}

/// Makes the `nth` allocation from now fail, counting from 1. Zero calls that off.
pub fn fail_allocation(nth: usize) {
    with_state(|state| state.failing_allocation = nth);
}

/// Makes the `nth` launch from now fail, likewise.
pub fn fail_launch(nth: usize) {
    with_state(|state| state.failing_launch = nth);
}
