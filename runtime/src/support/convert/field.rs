//! The fields of a user's type, which need not all have twins.

use crate::active::{Callee, Mode};
use crate::support::Lift;

/// A field: lifted if its type has a twin, and else cloned.
#[diagnostic::on_unimplemented(
    message = "differentiated values cannot be stored in `{Self}`",
    note = "put `#[differentiable]` on its definition; a part that only holds constants needs `Clone` instead"
)]
pub trait Field<const TWIN: bool, M: Mode> {
    type Lifted;
    type Plain;
    fn lift(&self) -> Self::Lifted;
    fn lower(&self, callee: Callee) -> Self::Plain;
    fn lift_into(&self, place: &mut Self::Lifted);
}

#[diagnostic::do_not_recommend]
impl<T: Lift<M>, M: Mode> Field<true, M> for T {
    type Lifted = T::Lifted;
    type Plain = T::Plain;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift(&self) -> T::Lifted {
        Lift::lift(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lower(&self, callee: Callee) -> T::Plain {
        Lift::lower(self, callee)
    }

    fn lift_into(&self, place: &mut T::Lifted) {
        Lift::lift_into(self, place);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone, M: Mode> Field<false, M> for T {
    type Lifted = T;
    type Plain = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift(&self) -> T {
        self.clone()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lower(&self, _: Callee) -> T {
        self.clone()
    }

    fn lift_into(&self, place: &mut T) {
        place.clone_from(self);
    }
}
