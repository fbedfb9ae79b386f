//! Reports a lost derivative from deep inside a twin, which has no way to return an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};

use crate::base::run::{OnExit, check_thread};
use crate::base::{Error, ONLY_SLOPES};

/// A call that takes plain floats, so that a derivative cannot pass through it.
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
    /// The user has stated its slopes. It accounts for the derivative itself, but a tape cannot hold its operations.
    StatedSlopes,
    /// Its slopes are stated and cannot be differentiated, but a second derivative is asked for.
    NoSecondDerivative,
    #[cfg(feature = "nalgebra")]
    Tie,
    /// A shortcut in nalgebra. The callee's `name` holds the reason and the remedy.
    #[cfg(feature = "nalgebra")]
    Shortcut,
}

thread_local! {
    /// The first call that has dropped a derivative in this run. The outer `None` means that no twin runs on this
    /// thread.
    static FIRST_FAULT: Cell<Option<Option<Callee>>> = const { Cell::new(None) };
}

impl Callee {
    /// The call of `name` at the caller's line.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn named(name: &'static str) -> Self {
        Self { name, site: Location::caller(), kind: CalleeKind::NoTwin }
    }

    /// The call, at the caller's line, of a function whose slopes the user has stated.
    #[inline]
    #[track_caller]
    pub(crate) fn with_stated_slopes() -> Self {
        Self { kind: CalleeKind::StatedSlopes, ..Self::named("") }
    }

    pub(crate) fn without_second_derivative(self) -> Self {
        Self { kind: CalleeKind::NoSecondDerivative, ..self }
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

    /// The user's line that has led nalgebra to a shortcut.
    #[cfg(feature = "nalgebra")]
    #[track_caller]
    pub(super) fn at_a_shortcut(reason: &'static str) -> Self {
        let site = super::caller::current_statement().unwrap_or(Location::caller());
        Self { name: reason, site, kind: CalleeKind::Shortcut }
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
        let earlier = FIRST_FAULT.get();
        check_thread(earlier.is_some());
        FIRST_FAULT.set(Some(earlier.flatten().or(Some(self))));
    }

    /// Reports a dropped derivative for a call that has no result to continue with, and unwinds to the start of the
    /// twin.
    #[cold]
    pub(crate) fn ends_the_run(self) -> ! {
        self.drops_a_derivative();
        if cfg!(panic = "abort") {
            panic!("{}", Error::from(self));
        }
        panic::resume_unwind(Box::new(self))
    }
}

#[doc(hidden)]
impl From<Callee> for Error {
    fn from(callee: Callee) -> Self {
        let location = callee.site();
        match callee.kind() {
            CalleeKind::NoTwin => Self::DerivativeDropped { callee: callee.name(), location },
            CalleeKind::StatedSlopes => Self::NotCompilable { reason: ONLY_SLOPES, location },
            CalleeKind::NoSecondDerivative => Self::NoSecondDerivative { location },
            #[cfg(feature = "nalgebra")]
            CalleeKind::Tie => Self::TiedValues { location },
            #[cfg(feature = "nalgebra")]
            CalleeKind::Shortcut => Self::Shortcut { reason: callee.name(), location },
        }
    }
}

/// Runs `twin`. Unless it returns an error of its own, fails with the first call that dropped a derivative.
pub(crate) fn catching_faults<R, E: From<Callee>>(twin: impl FnOnce() -> Result<R, E>) -> Result<R, E> {
    let outer = FIRST_FAULT.replace(Some(None));
    let _restore = OnExit(|| FIRST_FAULT.set(outer));
    let result =
        match panic::catch_unwind(AssertUnwindSafe(twin)).map_err(|payload| payload.downcast::<Callee>()) {
            Ok(result) => result?,
            Err(Ok(callee)) => return Err((*callee).into()),
            Err(Err(payload)) => panic::resume_unwind(payload),
        };
    FIRST_FAULT.get().flatten().map_or(Ok(result), |callee| Err(callee.into()))
}
