//! Stands in for `native/` on other processors and systems, where every kernel is interpreted.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::block::RowBlock;
use super::calls::KernelCaller;
use super::steps::Caution;
use super::sums::RunningSums;
use crate::base::Error;
use crate::ir::Kernel;

#[derive(Default)]
pub(super) struct CodeBuffer;

pub(super) struct MappedCode;

pub(super) struct NativeScratch;

pub(super) struct Native<T> {
    never: (Infallible, PhantomData<T>),
    pub(super) block: usize,
    pub(super) fewest: usize,
    pub(super) may_defer: bool,
}

impl CodeBuffer {
    pub(super) fn finish(self) -> Result<MappedCode, Error> {
        Ok(MappedCode)
    }
}

impl MappedCode {
    pub(super) fn enter(&self) {}
}

impl NativeScratch {
    pub(super) fn new<'a, T: 'a>(_: impl Iterator<Item = &'a Native<T>>) -> Result<Self, Error> {
        Ok(Self)
    }
}

impl<T> Native<T> {
    pub(super) fn new(_: &Kernel, _: Caution, _: &mut CodeBuffer) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    pub(super) unsafe fn run(
        &self,
        _: &MappedCode,
        _: &RowBlock<'_, T>,
        _: &mut NativeScratch,
        _: &mut RunningSums<T>,
        _: &mut KernelCaller,
    ) -> bool {
        match self.never.0 {}
    }
}
