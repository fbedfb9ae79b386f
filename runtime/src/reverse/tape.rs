//! The tape, and how it is written while a twin runs.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::Taping;
use crate::Error;
use crate::number::{Active, Real};

/// A number's derivative, as a sum over two earlier slots. Slot 0 stands for every constant.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) from: [u32; 2],
    /// Those of single precision are stored widened, which loses nothing.
    pub(super) slopes: [f64; 2],
}

/// A term `coefficient * a * b` in the Taylor series of the slot `result`.
#[derive(Clone, Copy)]
pub(super) struct Bend {
    pub(super) result: u32,
    pub(super) factors: [u32; 2],
    pub(super) coefficient: f64,
}

/// Its slots are the constant, the inputs, and one for each step. The last steps are the outputs.
#[derive(Default)]
pub(crate) struct Tape {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) steps: Vec<Step>,
    /// Only a run of second order leaves any.
    pub(super) bends: Vec<Bend>,
    /// The capacity of both when room was last made.
    settled: [usize; 2],
}

thread_local! {
    /// Between runs it is empty. With nothing to drop, an access is a plain load.
    static CURRENT: RefCell<ManuallyDrop<Tape>> = const {
        RefCell::new(ManuallyDrop::new(Tape { inputs: 0, outputs: 0, steps: Vec::new(), bends: Vec::new(), settled: [0; 2] }))
    };
}

/// Gives access to the tape that is being written.
#[inline(always)]
pub(super) fn current<R>(access: impl FnOnce(&mut Tape) -> R) -> R {
    CURRENT.with(|tape| access(&mut tape.borrow_mut()))
}

impl Tape {
    /// Starts afresh with this many inputs, and takes down what `twin` does.
    pub(crate) fn record<R>(&mut self, inputs: usize, twin: impl FnOnce() -> R) -> R {
        struct Lent<'a>(&'a mut Tape);

        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                current(|tape| std::mem::swap(tape, self.0));
            }
        }

        self.inputs = inputs;
        self.steps.clear();
        self.bends.clear();
        current(|tape| std::mem::swap(tape, self));
        (Lent(self), twin()).1
    }

    /// Ends a recording with a step for each output.
    pub(crate) fn finish<T: Real, const SECOND_ORDER: bool>(
        &mut self,
        outputs: &[Active<T, Taping<SECOND_ORDER>>],
    ) -> Result<(), Error> {
        self.outputs = outputs.len();
        let links = outputs.iter().map(|output| output.tangent);
        self.steps.extend(links.map(|link| Step { from: [link.slot, 0], slopes: [link.slope, 1.0] }));
        self.make_room(SECOND_ORDER);
        Error::check_limit("operations", self.slots(), u32::MAX as usize)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, step: Step) -> u32 {
        crate::number::check_thread(self.inputs > 0);
        self.steps.push(step);
        (self.inputs + self.steps.len()) as u32
    }

    pub(super) fn slots(&self) -> usize {
        1 + self.inputs + self.steps.len()
    }

    /// After a run that had to allocate, makes room for runs that take a path twice as long.
    fn make_room(&mut self, has_bends: bool) {
        let capacity = |tape: &Self| [tape.steps.capacity(), tape.bends.capacity()];
        if capacity(self) != self.settled {
            let room = self.slots();
            self.steps.reserve_exact(room);
            self.bends.reserve_exact(if has_bends { room + self.bends.len() } else { 0 });
            self.settled = capacity(self);
        }
    }

    /// The most slots that it holds without allocating.
    pub(crate) fn room(&self) -> usize {
        1 + self.inputs + self.steps.capacity()
    }

    pub(crate) fn memory(&self) -> usize {
        self.steps.capacity() * size_of::<Step>() + self.bends.capacity() * size_of::<Bend>()
    }
}

/// A tape without its numbers. What follows from that alone is worked out again only when it changes.
#[derive(Default)]
pub(crate) struct Shape {
    /// Whether there has been a tape.
    known: bool,
    steps: Vec<[u32; 2]>,
    bends: Vec<(u32, [u32; 2])>,
}

impl Shape {
    /// Takes the shape of `tape`, and tells whether that is a new one.
    pub(crate) fn moves_to(&mut self, tape: &Tape) -> bool {
        let steps = follow(&mut self.steps, &tape.steps, |step| step.from);
        let bends = follow(&mut self.bends, &tape.bends, |bend| (bend.result, bend.factors));
        !std::mem::replace(&mut self.known, true) || steps || bends
    }
}

/// Makes `copy` hold the `part` of each item, and tells whether it did not already.
#[allow(clippy::ptr_arg, reason = "the copy gets the same capacity")]
fn follow<T, P: PartialEq>(copy: &mut Vec<P>, items: &Vec<T>, part: impl Fn(&T) -> P) -> bool {
    let same = copy.iter().zip(items).take_while(|&(old, item)| *old == part(item)).count();
    let changed = same != copy.len() || same != items.len();
    copy.truncate(same);
    copy.reserve_exact(items.capacity() - same);
    copy.extend(items[same..].iter().map(part));
    changed
}
