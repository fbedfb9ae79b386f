//! The controls of the stand-in driver in tests/emulated-cuda. They act on the calling thread alone.
#![allow(dead_code, reason = "each test target uses its own part")]

/// What the driver has been asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Counts {
    pub allocations: usize,
    pub frees: usize,
    pub compilations: usize,
    pub unloads: usize,
    pub launches: usize,
    pub bytes_to_device: usize,
    pub bytes_to_host: usize,
}

/// `State` in driver.cpp.
#[repr(C)]
struct State {
    counts: Counts,
    successes: usize,
    failures: usize,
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

/// Runs `work` on a driver that lets `successes` calls pass and then fails `failures` in a row. Those that count
/// allocate, fill, copy, load, launch or wait. Tells also whether any has failed.
pub fn with_failures<R>(successes: usize, failures: usize, work: impl FnOnce() -> R) -> (R, bool) {
    with_state(|state| (state.successes, state.failures) = (successes, failures));
    (work(), with_state(|state| std::mem::take(&mut state.failures) < failures))
}
