//! Keeps a twin from repeating the type errors of the user's function in other words.
//!
//! The twin holds a copy of the plain body in a function with an opaque result. rustc prints that copy's errors only
//! once, as they are the original's to the letter. They also make the opaque type an error, and with it the constant
//! that asks for its size, and the parameters that pass through [`checked`]. rustc reports no further errors about
//! values of such a type.

pub const fn verdict<Opaque>(_: &impl FnOnce() -> Opaque) -> usize {
    size_of::<Opaque>()
}

pub trait Checked<const VERDICT: usize> {
    type Same;
    fn same(self) -> Self::Same;
}

impl<T> Checked<0> for T {
    type Same = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn same(self) -> T {
        self
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn checked<const VERDICT: usize, T: Checked<VERDICT>>(parameter: T) -> T::Same {
    parameter.same()
}
