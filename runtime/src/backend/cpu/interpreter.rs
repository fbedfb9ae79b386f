//! The interpreter, which runs a kernel's bytecode on one block of rows.

use super::block::RowBlock;
use super::bytecode::{Bytecode, Interpreted};
use super::calls::KernelCaller;
use super::lanes::CpuFloat;
use super::math::LANES;
use super::moves::has_nan;
use super::sums::RunningSums;
use crate::ir::Access;

/// The interpreter's registers on one thread.
pub(super) struct Interpreter<T> {
    numbers: super::CpuMemory,
    /// Where each register's value is: in `numbers`, or in a buffer where it needed no copy.
    places: Vec<*mut T>,
    /// The number of rows in a register.
    stride: usize,
}

impl<T: CpuFloat> Interpreter<T> {
    pub(super) fn new(numbers: usize, registers: usize) -> Result<Self, crate::base::Error> {
        let places = vec![std::ptr::null_mut(); registers];
        Ok(Self { numbers: super::CpuMemory::new(numbers * size_of::<T>())?, places, stride: 0 })
    }

    /// Sets up the registers for blocks of at most `stride` rows.
    pub(super) fn prepare(&mut self, bytecode: &Bytecode<T>, stride: usize) {
        self.stride = stride;
        let numbers: &mut [T] = bytemuck::cast_slice_mut(self.numbers.bytes_mut());
        for (register, &constant) in
            numbers[..bytecode.registers * stride].chunks_mut(stride).zip(&bytecode.constants)
        {
            register.fill(constant);
        }
    }

    /// Runs the block, and tells whether it stored a NaN that strong-zero products might not give.
    ///
    /// # Safety
    /// The kernel is verified for the buffers, and this scratch is prepared for the schedule and the block.
    pub(super) unsafe fn run(
        &mut self,
        bytecode: &Bytecode<T>,
        block: &RowBlock<'_, T>,
        sums: &mut RunningSums<T>,
        caller: &mut KernelCaller,
    ) -> bool {
        #[cfg(target_arch = "x86_64")]
        if super::lanes::is_vectorized() {
            #[target_feature(enable = "avx2,fma")]
            unsafe fn with_avx2<T: CpuFloat>(
                own: &mut Interpreter<T>,
                bytecode: &Bytecode<T>,
                block: &RowBlock<'_, T>,
                sums: &mut RunningSums<T>,
                caller: &mut KernelCaller,
            ) -> bool {
                // SAFETY: the contract is the same.
                unsafe { own.steps(bytecode, block, sums, caller) }
            }
            // SAFETY: the processor has these instructions.
            return unsafe { with_avx2(self, bytecode, block, sums, caller) };
        }
        // SAFETY: the contract is the same.
        unsafe { self.steps(bytecode, block, sums, caller) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn steps(
        &mut self,
        bytecode: &Bytecode<T>,
        block: &RowBlock<'_, T>,
        sums: &mut RunningSums<T>,
        caller: &mut KernelCaller,
    ) -> bool {
        let (registers, stride) = (self.numbers.bytes_mut().as_mut_ptr().cast::<T>(), self.stride);
        let own = |register: u32| registers.wrapping_add(register as usize * stride);
        let (rows, places) = (block.rows.len(), &mut self.places[..]);
        (0..bytecode.constants.len()).for_each(|register| places[register] = own(register as u32));
        // Fewer rows than lanes are computed in registers, which have room to spare.
        let in_place = |access: Access| block.contiguous(access).filter(|_| rows >= LANES);
        let mut nan = false;
        for step in &bytecode.steps {
            // SAFETY: each place is a register, or as many contiguous numbers of a buffer as there are rows. No
            // result shares a register with an argument, and the kernel does not load what it stores.
            unsafe {
                match step {
                    &Interpreted::Compute { function, results, arguments } => {
                        let arguments = [
                            places[arguments[0] as usize],
                            places[arguments[1] as usize],
                            places[arguments[2] as usize],
                        ]
                        .map(<*mut T>::cast_const);
                        results.iter().for_each(|&register| places[register as usize] = own(register));
                        let results = results.map(own);
                        function(&results, &arguments, rows);
                    }
                    &Interpreted::Lookup { field, result, index } => {
                        places[result as usize] = own(result);
                        block.look_up(field, places[index as usize], own(result));
                    }
                    Interpreted::Call(call) => {
                        call.results.iter().for_each(|&register| places[register as usize] = own(register));
                        caller.run(call, rows, |register| places[register as usize]);
                    }
                    Interpreted::Load(load) => {
                        let (access, to) = &**load;
                        if let Some(place) = in_place(*access) {
                            places[to[0] as usize] = place;
                        } else {
                            to.iter().for_each(|&register| places[register as usize] = own(register));
                            block.transfer::<true>(*access, to, places);
                        }
                    }
                    &Interpreted::Sum { store, terms, checks_nan } => {
                        let terms = std::slice::from_raw_parts(places[terms as usize], rows);
                        nan |= checks_nan && has_nan(terms);
                        sums.add(block, store as usize, terms);
                    }
                    Interpreted::Store(stored, checks_nan) => {
                        let (access, from) = &**stored;
                        for &register in from.iter().filter(|_| *checks_nan) {
                            nan |= has_nan(std::slice::from_raw_parts(places[register as usize], rows));
                        }
                        if let Some(place) = block.contiguous(*access) {
                            place.copy_from_nonoverlapping(places[from[0] as usize], rows);
                        } else {
                            block.transfer::<false>(*access, from, places);
                        }
                    }
                }
            }
        }
        nan
    }
}
