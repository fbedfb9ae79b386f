//! Stands in for `native/` on other processors, where every kernel is interpreted.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::block::Block;
use crate::base::Error;
use crate::ir::Kernel;

pub(super) const ROWS: usize = 1;

#[derive(Default)]
pub(super) struct Text;

pub(super) struct Code;

impl Text {
    pub(super) fn finish(self) -> Result<Code, Error> {
        Ok(Code)
    }
}

pub(super) struct Native<T>(Infallible, PhantomData<T>);

impl<T> Native<T> {
    pub(super) fn new(_: &Kernel, _: bool, _: &mut Text) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    pub(super) fn needs(&self) -> [usize; 2] {
        match self.0 {}
    }

    pub(super) unsafe fn run(
        &self,
        _: &Code,
        _: &Block<'_, T>,
        _: &mut [T],
        _: &mut [[*const u8; 2]],
    ) -> bool {
        match self.0 {}
    }
}
