//! A solver's options, and our defaults for them.

use std::collections::BTreeMap;
use std::fmt;

use super::OptimizeError;

/// The value of a solver's option. A `bool` becomes `"yes"` or `"no"`.
#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    /// As for `max_iter`.
    Integer(i32),
    /// As for `tol`.
    Number(f64),
    /// As for `mu_strategy`.
    Text(String),
}

impl From<i32> for OptionValue {
    fn from(value: i32) -> Self {
        Self::Integer(value)
    }
}

impl From<f64> for OptionValue {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<&str> for OptionValue {
    fn from(value: &str) -> Self {
        Self::Text(value.into())
    }
}

impl From<bool> for OptionValue {
    fn from(value: bool) -> Self {
        Self::from(if value { "yes" } else { "no" })
    }
}

/// As in Rust's source, so that the type shows.
impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Number(value) => write!(f, "{value:?}"),
            Self::Text(value) => write!(f, "{value:?}"),
        }
    }
}

/// Without small values for these, the solver first moves a warm start far from its bounds.
const WARM_START_PUSHES: [&str; 5] = [
    "warm_start_bound_push",
    "warm_start_bound_frac",
    "warm_start_slack_bound_push",
    "warm_start_slack_bound_frac",
    "warm_start_mult_bound_push",
];

#[derive(Clone, Debug, Default)]
pub(super) struct Settings(BTreeMap<String, OptionValue>);

impl Settings {
    pub(super) fn set(&mut self, name: &str, value: impl Into<OptionValue>) {
        self.0.insert(name.into(), value.into());
    }

    /// These options, and our defaults for those that are not set.
    pub(super) fn with_defaults(&self, is_warm: bool) -> Result<Self, OptimizeError> {
        if !is_warm && self.0.get("warm_start_init_point") == Some(&true.into()) {
            let message = "`warm_start_init_point` is set, but the program has no multipliers to start from; \
                           leave the option out, and call `set_warm_start` when there are some";
            return Err(OptimizeError::Solver { message: message.into() });
        }
        let mut all = Self::default();
        all.set("print_level", 0);
        all.set("sb", true);
        // Ipopt relaxes the bounds a little, and since 3.14 leaves its result outside the true ones by default.
        all.set("honor_original_bounds", true);
        if is_warm {
            all.set("warm_start_init_point", true);
            all.set("mu_init", 1e-6);
            WARM_START_PUSHES.into_iter().for_each(|name| all.set(name, 1e-9));
        }
        all.0.extend(self.0.clone());
        Ok(all)
    }

    pub(super) fn needs_hessian(&self) -> bool {
        self.0.get("hessian_approximation") != Some(&"limited-memory".into())
    }

    /// Hands each option to `accepts`, and fails on the first that it does not.
    pub(super) fn apply(
        &self,
        mut accepts: impl FnMut(&str, &OptionValue) -> bool,
    ) -> Result<(), OptimizeError> {
        match self.0.iter().find(|(name, value)| !accepts(name, value)) {
            Some((name, value)) => Err(OptimizeError::Option { name: name.clone(), value: value.clone() }),
            None => Ok(()),
        }
    }
}
