//! The user's statement that is running. Errors name it in place of a line in nalgebra or simba.

#[cfg(feature = "nalgebra")]
use std::panic::Location;

use crate::base::Site;

#[cfg(feature = "nalgebra")]
thread_local! {
    static STATEMENT: std::cell::Cell<Option<Site>> = const { std::cell::Cell::new(None) };
}

/// A guard that a twin holds. Dropping it makes the caller's statement the current one again.
pub struct Statements {
    #[cfg(feature = "nalgebra")]
    outer: Option<Site>,
}

impl Statements {
    /// Starts a twin.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter() -> Self {
        Self {
            #[cfg(feature = "nalgebra")]
            outer: STATEMENT.get(),
        }
    }

    /// Starts code that runs on behalf of the statement at `site`.
    #[cfg(feature = "nalgebra")]
    pub(crate) fn enter_at(site: Site) -> Self {
        Self { outer: STATEMENT.replace(Some(site)) }
    }

    /// Starts the statement at the caller's line.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn start() {
        #[cfg(feature = "nalgebra")]
        STATEMENT.set(Some(Location::caller()));
    }
}

#[cfg(feature = "nalgebra")]
impl Drop for Statements {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        STATEMENT.set(self.outer);
    }
}

#[cfg(feature = "nalgebra")]
pub(super) fn current_statement() -> Option<Site> {
    STATEMENT.get()
}

/// Whether [`users_line`] has put `site` in the place of a line in nalgebra.
#[inline]
pub(crate) fn is_statement(_site: Site) -> bool {
    #[cfg(feature = "nalgebra")]
    return current_statement().is_some_and(|statement| std::ptr::eq(statement, _site));
    #[cfg(not(feature = "nalgebra"))]
    false
}

/// The line that an error names for `site`: the user's current statement if `site` lies in nalgebra, and else `site`.
#[inline]
pub(crate) fn users_line(site: Site) -> Site {
    #[cfg(feature = "nalgebra")]
    if super::number::shortcuts::is_foreign(site) {
        return current_statement().unwrap_or(site);
    }
    site
}
