//! What a compiled plan can be evaluated at.

use crate::active::Element;
use crate::backend::{Device, DeviceSlice, Source};
use crate::base::Error;

/// The input of a compiled plan whose function takes `Input`.
///
/// It is a slice, array or `Vec` on the host, or numbers that are on the plan's device already. For a
/// function of several inputs it is a tuple of these.
pub trait Point<Input, D: Device>: Sources<Input, D> {}

impl<Input, D: Device, P: Sources<Input, D>> Point<Input, D> for P {}

/// The sealed side of [`Point`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input for a function of `{Input}` on `{D}`",
    note = "pass a slice, or numbers on the plan's device; several inputs go in a tuple"
)]
pub trait Sources<Input, D: Device> {
    /// Hands each input to `each`, with its number of elements.
    fn sources<'a>(&'a self, device: &D, each: &mut dyn FnMut(Source<'a, D>, usize)) -> Result<(), Error>;
}

macro_rules! on_the_host {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<E: Element, D: Device, $($generics)*> Sources<&[E], D> for $type {
            fn sources<'a>(&'a self, _: &D, each: &mut dyn FnMut(Source<'a, D>, usize)) -> Result<(), Error> {
                each(Source::Host(bytemuck::cast_slice(&self[..])), self.len());
                Ok(())
            }
        }
    )*};
}

on_the_host! { [] &[E]; [] &mut [E]; [] &Vec<E>; [] &&Vec<E>; [const N: usize] &[E; N]; }

impl<E: Element, D: Device> Sources<&[E], D> for DeviceSlice<'_, E, D> {
    fn sources<'a>(&'a self, device: &D, each: &mut dyn FnMut(Source<'a, D>, usize)) -> Result<(), Error> {
        each(Source::Device(self.memory, self.offset), self.len());
        if device.is_same(self.device) { Ok(()) } else { Err(Error::DeviceMismatch) }
    }
}

macro_rules! tuple {
    ($($item:ident $input:ident $index:tt),*) => {
        impl<Where: Device, $($input, $item: Sources<$input, Where>),*> Sources<($($input,)*), Where> for ($($item,)*) {
            fn sources<'a>(&'a self, device: &Where, each: &mut dyn FnMut(Source<'a, Where>, usize)) -> Result<(), Error> {
                $(self.$index.sources(device, each)?;)*
                Ok(())
            }
        }
    };
}

tuple!(A I 0, B J 1);
tuple!(A I 0, B J 1, C K 2);
tuple!(A I 0, B J 1, C K 2, D L 3);
tuple!(A I 0, B J 1, C K 2, D L 3, E M 4);
tuple!(A I 0, B J 1, C K 2, D L 3, E M 4, F N 5);
tuple!(A I 0, B J 1, C K 2, D L 3, E M 4, F N 5, G O 6);
tuple!(A I 0, B J 1, C K 2, D L 3, E M 4, F N 5, G O 6, H P 7);
