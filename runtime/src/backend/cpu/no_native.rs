//! Stands in for `native/` on other processors, where every kernel is interpreted.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::calls::KernelCaller;
use super::interpreter::RowBlock;
use crate::base::Error;
use crate::ir::Kernel;

pub(super) const ROWS: usize = 1;

#[derive(Default)]
pub(super) struct CodeBuffer;

pub(super) struct MappedCode;

impl CodeBuffer {
    pub(super) fn finish(self) -> Result<MappedCode, Error> {
        Ok(MappedCode)
    }
}

pub(super) struct Native<T>(Infallible, PhantomData<T>);

impl<T> Native<T> {
    pub(super) fn new(_: &Kernel, _: bool, _: &mut CodeBuffer) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    pub(super) fn block(&self) -> usize {
        match self.0 {}
    }

    pub(super) fn needs(&self) -> [usize; 2] {
        match self.0 {}
    }

    pub(super) unsafe fn run(
        &self,
        _: &MappedCode,
        _: &RowBlock<'_, T>,
        _: &mut [T],
        _: &mut [[*const u8; 2]],
        _: &mut KernelCaller,
    ) -> bool {
        match self.0 {}
    }
}
