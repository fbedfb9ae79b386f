//! The decisions that a compiled plan has recorded, and what it says about them.

use std::collections::BTreeSet;
use std::fmt;

use crate::base::{Error, Site};
use crate::calls::ON_A_GPU;
use crate::trace::CheckKind;

const OUTSIDE_A_CALL: &str = "a decision on values is recorded there, and must come out the same at each point; move it, with what uses its \
     outcome, to a `#[differentiable]` helper that returns numbers and takes no `&mut`, closure or generic type";
const ASSERTION: &str =
    "an assertion on values is recorded there, and must hold at each point; move the point";

const UNMARKED: &str = "a number that can change is passed to a function with no attribute there, and must stay as it was \
     recorded; mark that function `#[differentiable]`";

/// Gives the true reason to each of `sites` whose check only pins an argument of one of the `unmarked` calls.
pub(super) fn blame_unmarked(sites: &mut [(Site, CheckKind)], unmarked: impl IntoIterator<Item = Site>) {
    let unmarked = BTreeSet::from_iter(unmarked);
    for (_, kind) in sites.iter_mut().filter(|(site, kind)| kind.is_decision() && unmarked.contains(site)) {
        *kind = CheckKind::InHelper(UNMARKED);
    }
}

pub(super) struct RecordedLines {
    /// For each site of checks, in the order of the program's output.
    reasons: Vec<(Site, Option<&'static str>)>,
    /// Those with a reason, in the order of the source.
    locations: Vec<Site>,
}

impl RecordedLines {
    pub(super) fn new(sites: Vec<(Site, CheckKind)>, may_call: bool) -> Self {
        let reason = |kind| match kind {
            CheckKind::Decision => Some(if may_call { OUTSIDE_A_CALL } else { ON_A_GPU }),
            CheckKind::InHelper(obstacle) | CheckKind::Window(obstacle) => Some(obstacle),
            CheckKind::Assertion => Some(ASSERTION),
            CheckKind::CallStatus => None,
        };
        let reasons: Vec<_> = sites.into_iter().map(|(site, kind)| (site, reason(kind))).collect();
        let mut locations: Vec<Site> =
            reasons.iter().filter_map(|&(site, reason)| reason.and(Some(site))).collect();
        locations.sort_unstable();
        Self { reasons, locations }
    }

    pub(super) fn locations(&self) -> &[Site] {
        &self.locations
    }

    /// The error for a failed check at the site with this number, if there is one.
    pub(super) fn flipped(&self, site: usize) -> Option<Error> {
        let &(location, reason) = self.reasons.get(site)?;
        Some(Error::NotCompilable { reason: reason?, location })
    }
}

/// Each on a new line.
impl fmt::Display for RecordedLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.reasons.iter().filter_map(|&(site, reason)| Some((site, reason?)));
        lines.try_for_each(|(site, reason)| write!(f, "\nrecorded {site}: {reason}"))
    }
}
