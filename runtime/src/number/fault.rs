//! Reports a lost derivative from deep inside a twin, which has no way to return an error.

use std::cell::Cell;
use std::panic::Location;

/// A call that takes plain numbers.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    name: &'static str,
    site: &'static Location<'static>,
    kind: CalleeKind,
}

/// Why a callee cannot take a derivative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CalleeKind {
    NoTwin,
    StatedSlopes,
    #[cfg(feature = "nalgebra")]
    Tie,
    /// Its name is the reason, with the remedy.
    #[cfg(feature = "nalgebra")]
    Shortcut,
}

thread_local! {
    static FIRST_FAULT: Cell<Option<Callee>> = const { Cell::new(None) };
}

impl Callee {
    /// The call of `name` at the caller's line.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn named(name: &'static str) -> Self {
        Self { name, site: Location::caller(), kind: CalleeKind::NoTwin }
    }

    /// The call, at the caller's line, of a function whose slopes the user has stated.
    #[track_caller]
    pub(super) fn with_stated_slopes() -> Self {
        Self { kind: CalleeKind::StatedSlopes, ..Self::named("") }
    }

    pub(crate) fn has_stated_slopes(self) -> bool {
        self.kind == CalleeKind::StatedSlopes
    }

    /// The call, at the caller's line, of a decomposition that has no derivative where its values tie.
    #[cfg(feature = "nalgebra")]
    #[track_caller]
    pub(crate) fn at_a_tie() -> Self {
        Self { kind: CalleeKind::Tie, ..Self::named("") }
    }

    /// The caller's line, at which nalgebra takes a shortcut.
    #[cfg(feature = "nalgebra")]
    #[track_caller]
    pub(super) fn at_a_shortcut(reason: &'static str) -> Self {
        Self { kind: CalleeKind::Shortcut, ..Self::named(reason) }
    }

    pub(crate) fn kind(self) -> CalleeKind {
        self.kind
    }

    pub(crate) fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn site(self) -> &'static Location<'static> {
        self.site
    }

    #[cold]
    pub(super) fn drops_a_derivative(self) {
        FIRST_FAULT.set(FIRST_FAULT.get().or(Some(self)));
    }
}

/// Stops a number that has left the thread of its twin, which only nalgebra's bounds allow.
#[inline(always)]
pub(crate) fn check_thread(twin_runs_here: bool) {
    if cfg!(feature = "nalgebra") {
        assert!(
            twin_runs_here,
            "differentiated values cannot move to other threads; compute with them serially"
        );
    }
}

/// Runs `twin`. If it has no error of its own, the first call that dropped a derivative is one.
pub(crate) fn catching_faults<E: From<Callee>>(twin: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
    struct Restore(Option<Callee>);

    impl Drop for Restore {
        fn drop(&mut self) {
            FIRST_FAULT.set(self.0);
        }
    }

    let _outer = Restore(FIRST_FAULT.take());
    twin()?;
    FIRST_FAULT.get().map_or(Ok(()), |callee| Err(callee.into()))
}
