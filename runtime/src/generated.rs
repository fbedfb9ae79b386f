//! Everything that generated code names, under the path `__twin`. None of it is part of the public interface.

#![allow(missing_docs)]

// A crate with no `std` cannot name it.
pub use std::vec::Vec;

pub use sparse_jacobian_macros::{__implement as implement, __in_twin as in_twin};

pub use crate::active::{Active, ActiveComplex, Callee, Mode, Numbers, Parts, Statements};
pub use crate::calls::{
    Argument, CallJet, Failure, InPlaceKind, Lender, Lenders, Lifetimes, Outline, RowArguments,
};
pub use crate::calls::{RowResults, ScalarArgument, Taped, here, intercepts};
pub use crate::ops::Real;
pub use crate::plan::{BoundArgument, Carried, Fingerprint, Given, Listed, Nested, ParameterItem, nested};
pub use crate::plan::{
    Inputs, Model, Outputs, Parameter, Returned, Scratch, Signature, bound, by_value, failed,
};
pub use crate::trace::Trace;
pub use crate::{
    __checked_twin as checked_twin, __forward_operators as forward_operators,
    __function_twin as function_twin, __generic_twin as generic_twin, __keyed_twin as keyed_twin,
    __named_parameter as named_parameter, __no_macro_twin as no_macro_twin, __no_trait_twin as no_trait_twin,
    __no_twin as no_twin, __type_twin as type_twin, __with_matrices as with_matrices,
};

pub use crate::support::*;

/// The traits that every twin imports, so that their methods are in scope.
pub mod fallbacks {
    pub use crate::calls::fallbacks::*;
    pub use crate::plan::Nests as _;
    pub use crate::support::defaults::*;
}
