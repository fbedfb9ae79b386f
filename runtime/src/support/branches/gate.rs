//! Lets a fork's arms move variables.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

/// Tells whether a variable that an arm may move can be used in another round.
///
/// If it cannot, `pass` never returns. The compiler then sees no way back to the start of the loop,
/// and accepts the move.
pub struct Gate<T>(PhantomData<fn() -> T>);

impl<T> Gate<T> {
    pub const NEW: Self = Self(PhantomData);

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: ?Sized> Gate<&mut T> {
    /// For a use that reborrows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reborrowed(self) -> Gate<()> {
        Gate(PhantomData)
    }
}

impl<T: Copy> Gate<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn copied(self) -> Gate<()> {
        Gate(PhantomData)
    }

    /// The field's gate applies only if this one is not open, since no field is moved out of a `Copy` variable.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn or<U>(self, _field: Gate<U>) -> Self {
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn moved(self) -> Open {
        Open
    }
}

impl<T: Clone> Gate<T> {
    /// For a use that can take a clone.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cloned(self) -> Gate<Cloned> {
        Gate(PhantomData)
    }
}

macro_rules! counted {
    ($($pointer:ident),*) => {$(
        impl<T: ?Sized> Gate<$pointer<T>> {
            /// Rules out a clone, which would change the reference count.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn uncounted(self) -> Gate<Unknown> {
                Gate(PhantomData)
            }
        }
    )*};
}

counted!(Rc, Arc);

/// Stands for a value that each round takes a clone of.
pub struct Cloned;

/// Stands for a receiver that a method may move.
pub struct Unknown;

impl Gate<Cloned> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn moved(self) -> Cloning {
        Cloning
    }
}

/// The variable is not moved.
#[derive(Clone, Copy)]
pub struct Open;

/// The variable is moved.
#[derive(Clone, Copy)]
pub struct Shut;

/// A clone of the variable is moved.
#[derive(Clone, Copy)]
pub struct Cloning;

/// A use is `if gate.clones() { gate.to_clone(); gate.clone_of(&v) } else { gate.to_original(); v }`.
/// The call on the side that is not taken never returns, so the borrow checker sees only the other.
macro_rules! gates {
    ($($gate:ident: $is_open:literal $pass:tt, $clones:literal $to_clone:tt $to_original:tt;)*) => {$(
        impl $gate {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn is_open(self) -> bool {
                $is_open
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn clones(self) -> bool {
                $clones
            }

            gates!(@way pass $pass);
            gates!(@way to_clone $to_clone);
            gates!(@way to_original $to_original);
        }
    )*};
    (@way $name:ident ()) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name(self) {}
    };
    (@way $name:ident !) => {
        pub fn $name(self) -> ! {
            unreachable!("the twin asks a gate before it goes this way")
        }
    };
}

gates! {
    Open: true (), false ! ();
    Shut: false !, false ! ();
    Cloning: true (), true () !;
}

impl Open {
    pub fn clone_of<T>(self, _: &T) -> T {
        self.to_clone()
    }
}

impl Shut {
    pub fn clone_of<T>(self, _: &T) -> T {
        self.to_clone()
    }
}

impl Cloning {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn clone_of<T: Clone>(self, value: &T) -> T {
        value.clone()
    }
}

pub mod fallbacks {
    use super::{Gate, Shut};

    pub trait MovesForGood: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn copied(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn uncounted(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn cloned(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn or<U>(self, field: Gate<U>) -> Gate<U> {
            field
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn reborrowed(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn moved(self) -> Shut {
            Shut
        }
    }

    impl<T> MovesForGood for Gate<T> {}
}
