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
    refuses_events: bool,
}

/// Calls one of the stand-in's own functions, which take nothing and return a pointer.
fn control<T>(name: &str) -> *mut T {
    // SAFETY: the stand-in defines its controls so.
    unsafe {
        let driver = std::mem::ManuallyDrop::new(libloading::Library::new("libcuda.so.1").expect("a driver"));
        let control = driver.get::<unsafe extern "C" fn() -> *mut T>(name);
        control.expect("this test needs tests/emulated-cuda/run; on a GPU, pass `--skip emulated`")()
    }
}

fn with_state<R>(action: impl FnOnce(&mut State) -> R) -> R {
    // SAFETY: the state is this thread's alone.
    action(unsafe { &mut *control("emulatorState") })
}

/// The calls that `work` makes, of `copy` (on the device), `upload`, `launch`, `free` and `wait` (for all streams).
/// A run of equal calls counts once.
pub fn logged<E>(work: impl FnOnce() -> Result<(), E>) -> Result<String, E> {
    // SAFETY: the text ends in a NUL, and lasts until this thread takes the log again.
    let take =
        || unsafe { std::ffi::CStr::from_ptr(control("emulatorTakeLog")) }.to_string_lossy().into_owned();
    take();
    work()?;
    let log = take();
    let mut calls: Vec<_> = log.split_whitespace().collect();
    calls.dedup();
    Ok(calls.join(" "))
}

/// Runs `work` on a driver that cannot create events.
pub fn without_events<R>(work: impl FnOnce() -> R) -> R {
    with_state(|state| state.refuses_events = true);
    (work(), with_state(|state| state.refuses_events = false)).0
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
