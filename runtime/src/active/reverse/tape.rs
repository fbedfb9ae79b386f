//! The tape of partials, and how it is recorded while a twin runs.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::Linearize;
use super::kinks::Kinks;
use super::strict::Log;
use super::ties::TapedTie;
use crate::active::Active;
use crate::base::run::{Audit, OnExit};
use crate::base::{Error, limits, memory, run};
use crate::ops::Real;

/// A number's derivative, as a linear combination of two earlier slots. Slot 0 stands for every constant.
#[derive(Clone, Copy)]
pub(super) struct LinearStep {
    pub(super) from: [u32; 2],
    /// Partials of single precision are stored widened, which loses nothing.
    pub(super) partials: [f64; 2],
}

/// A term `coefficient * a * b` in the Taylor series of the slot `result`.
#[derive(Clone, Copy)]
pub(super) struct SecondPartial {
    pub(super) result: u32,
    pub(super) factors: [u32; 2],
    pub(super) coefficient: f64,
}

/// The linearization of one run. Its slots are the constant, the inputs, and one for each step. The last steps are the
/// outputs.
///
/// Its *structure* is which slots each step and second partial reads. Each run overwrites the last and notes whether
/// the structure changes, so that whatever depends only on that is seldom recomputed.
#[derive(Default)]
pub(crate) struct LinearTape {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) steps: Vec<LinearStep>,
    /// Empty unless the run is of second order.
    pub(super) second_partials: Vec<SecondPartial>,
    pub(super) kinks: Kinks,
    pub(super) ties: Vec<TapedTie>,
    /// A buffer for sweeps over a part of the run in progress.
    scratch: Vec<f64>,
    /// The log of a strict run. Other runs have none.
    pub(super) log: Option<Box<Log>>,
    /// How many steps and second partials the run in progress has written.
    written: [usize; 2],
    /// The capacity of both lists after the last call of `make_room`.
    settled: [usize; 2],
    /// Whether the structure is unchanged since the last call of `take_structure_changed`.
    same_structure: bool,
    pub(super) audit: Audit,
}

thread_local! {
    /// The tape being recorded, which is empty between runs. With nothing to drop, an access is a plain load.
    static CURRENT: RefCell<ManuallyDrop<LinearTape>> = const { RefCell::new(ManuallyDrop::new(LinearTape::EMPTY)) };
}

/// Gives access to the tape that is being written.
#[inline(always)]
pub(super) fn current<R>(access: impl FnOnce(&mut LinearTape) -> R) -> R {
    // Unlike `with`, this is sure to be inlined.
    CURRENT
        .try_with(
            #[inline(always)]
            |tape| access(&mut tape.borrow_mut()),
        )
        .expect("it is never dropped")
}

impl LinearTape {
    const EMPTY: Self = Self {
        inputs: 0,
        outputs: 0,
        steps: Vec::new(),
        second_partials: Vec::new(),
        kinks: Kinks::NONE,
        ties: Vec::new(),
        scratch: Vec::new(),
        log: None,
        written: [0; 2],
        settled: [0; 2],
        same_structure: false,
        audit: Audit::IDLE,
    };

    /// Starts a recording with this many inputs, and runs `twin`. This and [`Self::finish`] must be called in one
    /// [`run`](run::run).
    pub(crate) fn record<R>(&mut self, inputs: usize, twin: impl FnOnce() -> R) -> R {
        (self.inputs, self.written, self.audit) = (inputs, [0; 2], Audit::start());
        self.kinks.clear();
        self.log.iter_mut().for_each(|log| log.clear());
        // Ties are not compared with the last run's, so a tape that has or had any counts as new.
        self.same_structure &= self.ties.is_empty();
        self.ties.clear();
        let mut swap = || current(|tape| std::mem::swap(tape, self));
        swap();
        (OnExit(swap), twin()).1
    }

    /// Appends a step, and returns its slot.
    #[inline(always)]
    pub(super) fn write_step(&mut self, step: LinearStep) -> u32 {
        let old = write(&mut self.steps, &mut self.written[0], step);
        if old.is_none_or(|old| old.from != step.from) {
            self.same_structure = false;
        }
        (self.inputs + self.written[0]) as u32
    }

    /// The derivative of a slot of the run in progress, along the direction that decides [kinks](Kinks).
    pub(super) fn probe(&mut self, slot: u32) -> f64 {
        self.kinks.probe(self.inputs, &self.steps[..self.written[0]], slot)
    }

    /// The steps that the run in progress has written after `slot`, and a buffer for a sweep over them.
    pub(super) fn steps_after(&mut self, slot: u32) -> (&[LinearStep], &mut Vec<f64>) {
        let steps = self.steps.get((slot as usize).saturating_sub(self.inputs)..self.written[0]);
        (steps.unwrap_or_default(), &mut self.scratch)
    }

    #[inline(always)]
    pub(super) fn write_second_partial(&mut self, second_partial: SecondPartial) {
        let old = write(&mut self.second_partials, &mut self.written[1], second_partial);
        if old.is_none_or(|old| (old.result, old.factors) != (second_partial.result, second_partial.factors))
        {
            self.same_structure = false;
        }
    }

    /// Ends a recording with a step for each output.
    pub(crate) fn finish<T: Real, const SECOND_ORDER: bool>(
        &mut self,
        outputs: &[Active<T, Linearize<SECOND_ORDER>>],
    ) -> Result<(), Error> {
        self.audit.verdict()?;
        self.outputs = outputs.len();
        for link in outputs.iter().map(|output| output.tangent) {
            self.write_step(LinearStep { from: [link.slot(), 0], partials: [link.scale, 1.0] });
        }
        self.same_structure &=
            self.written == [self.steps.len(), self.second_partials.len()] && self.ties.is_empty();
        self.steps.truncate(self.written[0]);
        self.second_partials.truncate(self.written[1]);
        limits::OPERATIONS.check(self.slots())?;
        self.make_room(SECOND_ORDER)
    }

    /// After a run that had to allocate, reserves memory for runs that take a path twice as long.
    fn make_room(&mut self, has_second_partials: bool) -> Result<(), Error> {
        let capacity = |tape: &Self| [tape.steps.capacity(), tape.second_partials.capacity()];
        if capacity(self) != self.settled {
            let room = self.slots();
            memory::reserve_exact(&mut self.steps, room)?;
            let second_partials = if has_second_partials { room + self.second_partials.len() } else { 0 };
            memory::reserve_exact(&mut self.second_partials, second_partials)?;
            self.kinks.fit(if has_second_partials { self.slot_capacity() } else { 0 })?;
            self.settled = capacity(self);
        }
        Ok(())
    }

    /// Whether the structure has changed since the last call.
    pub(crate) fn take_structure_changed(&mut self) -> bool {
        !std::mem::replace(&mut self.same_structure, true)
    }

    /// Invalidates the caches that depend on the tape's structure, which a failed evaluation may have left half
    /// updated.
    pub(crate) fn invalidate_structure(&mut self) {
        self.same_structure = false;
    }

    pub(super) fn slots(&self) -> usize {
        1 + self.inputs + self.steps.len()
    }

    /// The most slots that it holds without allocating.
    pub(crate) fn slot_capacity(&self) -> usize {
        1 + self.inputs + self.steps.capacity()
    }

    pub(crate) fn memory(&self) -> usize {
        self.steps.capacity() * size_of::<LinearStep>()
            + self.second_partials.capacity() * size_of::<SecondPartial>()
    }
}

/// Puts `item` after those that have been `written`, and returns what an earlier run had left there.
#[inline(always)]
fn write<T>(items: &mut Vec<T>, written: &mut usize, item: T) -> Option<T> {
    #[inline(never)]
    fn push<T>(items: &mut Vec<T>, item: T) {
        run::push(items, item);
    }
    *written += 1;
    if let Some(place) = items.get_mut(*written - 1) {
        return Some(std::mem::replace(place, item));
    }
    push(items, item);
    None
}
