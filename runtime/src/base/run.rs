//! The state of a *run*: one execution of a twin that records a tape.
//!
//! A *twin* is the copy of a user's function that the macro makes generic over the number type. A run stamps its
//! numbers, to detect one that has leaked from another run, and it can be halted with an error from deep inside the
//! twin.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::base::{Error, limits, memory};

/// The stamp outside any run. The stamps of runs are odd.
const NO_RUN: u32 = 0;

thread_local! {
    /// The stamp of the innermost run on this thread.
    static STAMP: Cell<u32> = const { Cell::new(NO_RUN) };
    static HALTED: RefCell<Option<Error>> = const { RefCell::new(None) };
}

/// A stamp that no other run on any thread has, or had within the last two billion runs.
fn fresh_stamp() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(2, Ordering::Relaxed)
}

/// A stamp for a run on duals. No mark's bits are a subset of another's, so a union of marks reveals a foreign one.
#[cfg(debug_assertions)]
pub(crate) fn fresh_mark() -> u64 {
    let stamp = fresh_stamp();
    u64::from(stamp) << 32 | u64::from(!stamp)
}

/// Calls `work` as a new run. If that is [halted](halt), the result is the first error that it was halted with.
pub(crate) fn run<R>(work: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
    let outer = (STAMP.replace(fresh_stamp()), HALTED.take());
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    STAMP.set(outer.0);
    match HALTED.replace(outer.1) {
        Some(reason) => Err(reason),
        None => outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)),
    }
}

/// Fails the run in progress, and unwinds to its start without calling the panic hook.
///
/// Where unwinding is impossible this returns, and the run continues to its end, where its result is discarded.
#[cold]
pub(crate) fn halt(reason: Error) {
    if STAMP.get() == NO_RUN {
        return;
    }
    HALTED.with_borrow_mut(|first| _ = first.get_or_insert(reason));
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        panic::resume_unwind(Box::new("a recording was halted"));
    }
}

/// Wraps the panic hook, so that it is not called while `is_expected` holds. Only the first call has an effect.
pub(crate) fn silence_panics_while(is_expected: fn() -> bool) {
    static WRAPPED: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    WRAPPED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !is_expected() {
                previous(info);
            }
        }));
    });
}

/// Panics if an active number is used on a thread with no run, where no error could be returned.
///
/// nalgebra's bounds let a twin's numbers leave their thread, and a `Symbol` can go anywhere.
#[inline(always)]
pub(crate) fn check_thread(twin_runs_here: bool) {
    assert!(
        twin_runs_here,
        "a differentiated value or a `Symbol` was used outside its function or map; such values cannot move to \
         other threads or be kept for later, so compute with them serially, and use plain floats elsewhere"
    );
}

/// Calls its closure at the end of its scope, also when unwinding. Runs use it to restore thread-locals.
pub(crate) struct OnExit<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnExit<F> {
    #[inline]
    fn drop(&mut self) {
        self.0();
    }
}

/// Whether `reserve` succeeds. If not, the run is halted. A halted run does not call `reserve` again.
#[cold]
pub(crate) fn makes_room(reserve: impl FnOnce() -> Result<(), Error>) -> bool {
    HALTED.with_borrow(Clone::clone).map_or_else(reserve, Err).map_err(halt).is_ok()
}

/// Appends to a list that grows with the recorded operations. If it cannot grow, halts the run and returns `false`.
#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> bool {
    let fits = items.len() < items.capacity()
        || makes_room(|| memory::reserve_exact(items, limits::growth(items.len(), 2)?));
    if fits {
        items.push(item);
    }
    fits
}

/// An id that means something only to one run, with the stamp of that run.
///
/// It is one word, which takes the place of a number's padding and travels in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamped(u64);

impl Stamped {
    /// For an id that means the same to all runs.
    #[inline(always)]
    pub(crate) const fn common(id: u32) -> Self {
        Self(id as u64)
    }

    /// For an id of the run in progress.
    #[inline(always)]
    pub(crate) fn own(id: u32) -> Self {
        Self(u64::from(STAMP.get()) << 32 | u64::from(id))
    }

    /// Another id of the same run.
    #[inline(always)]
    pub(crate) fn with(self, id: u32) -> Self {
        Self(self.0 >> 32 << 32 | u64::from(id))
    }

    /// The id with no check of the stamp, for a caller that does not use it as an index.
    #[inline(always)]
    pub(crate) fn unchecked(self) -> u32 {
        self.0 as u32
    }

    /// The id, if it `is_common` or belongs to the run in progress. A foreign id halts that run and gives 0.
    #[inline(always)]
    pub(crate) fn checked(self, is_common: bool) -> u32 {
        #[cold]
        #[inline(never)]
        fn foreign() -> u32 {
            check_thread(STAMP.get() != NO_RUN);
            halt(Error::ForeignValue);
            0
        }
        let (stamp, own) = ((self.0 >> 32) as u32, STAMP.get());
        if (stamp == own) | is_common { self.unchecked() } else { foreign() }
    }
}

/// Checks stamps without branching and reports at the end, for a run that uses no id as an index until then.
#[derive(Default)]
pub(crate) struct Audit {
    own: u64,
    /// The bits in which any stamped id has differed from `own`.
    differences: u64,
}

impl Audit {
    pub(crate) const IDLE: Self = Self { own: 0, differences: 0 };

    /// For the run in progress.
    pub(crate) fn start() -> Self {
        Self { own: Stamped::own(0).0, differences: 0 }
    }

    /// Checks the stamps of two operands, and stamps `id` for their result.
    #[inline(always)]
    pub(crate) fn derive(&mut self, [a, b]: [Stamped; 2], id: u32) -> Stamped {
        self.differences |= (a.0 ^ self.own) | (b.0 ^ self.own);
        Stamped(self.own | u64::from(id))
    }

    pub(crate) fn verdict(&self) -> Result<(), Error> {
        if self.differences >> 32 == 0 { Ok(()) } else { Err(Error::ForeignValue) }
    }
}
