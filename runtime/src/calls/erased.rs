//! A box for a value of any type, which is quicker to downcast than `Box<dyn Any>`. Each row does that for each argument.

use std::any::{Any, TypeId};

/// It keeps the value's type at hand. To ask the value for it takes as long as a small helper does.
pub(super) struct ErasedBox {
    type_id: TypeId,
    value: Box<dyn Any + Send + Sync>,
}

impl ErasedBox {
    pub(super) fn new<X: Any + Send + Sync>(value: X) -> Self {
        Self { type_id: TypeId::of::<X>(), value: Box::new(value) }
    }

    #[inline(always)]
    pub(super) fn get<X: Any>(&self) -> Option<&X> {
        // SAFETY: `type_id` is that of the value.
        (self.type_id == TypeId::of::<X>()).then(|| unsafe { &*(&raw const *self.value).cast() })
    }

    #[inline(always)]
    pub(super) fn get_mut<X: Any>(&mut self) -> Option<&mut X> {
        // SAFETY: likewise.
        (self.type_id == TypeId::of::<X>()).then(|| unsafe { &mut *(&raw mut *self.value).cast() })
    }
}
