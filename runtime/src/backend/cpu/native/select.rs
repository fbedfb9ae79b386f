//! Instruction selection: spells a kernel's steps in vector instructions, on values that have no registers yet.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::instruction::VectorOp::{self, *};
use super::{formulas, isa, vector_rows};
use crate::backend::cpu::launch::FEWEST_ROWS;
use crate::backend::cpu::steps::{Action, Caution, Step, Steps, ValueList};
use crate::ir::{Access, Kernel, Precision, Value};
use crate::ops::{BinaryOp, Op, UnaryOp};

/// A kernel with more elementary functions calls them. Inline they would make one long chain, whereas a call has a short
/// loop in which the processor overlaps many rows.
const MOST_FORMULAS: usize = 2;

/// A loop of fewer steps is mostly one chain, and the processor would wait on it. It takes two vectors at a time.
const MOST_STEPS_DOUBLED: usize = 200;

/// An access by one of the vectors that a loop takes at a time.
#[derive(Clone, Copy)]
pub(super) struct VectorAccess {
    pub(super) access: Access,
    pub(super) vector: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Opcode {
    Compute(VectorOp),
    /// Makes the block run again if either argument is NaN, as a mask that is set is. It adds their product to a
    /// running sum, so infinities can raise a false alarm.
    NoteNan,
    /// These two move one number of each row, or some neighbors.
    Load(VectorAccess),
    Store(VectorAccess),
    /// Reads this field at an index that has been clamped.
    Lookup(u8),
    /// This one and the rest run between loops, for a whole block. It is one of the interpreter's functions.
    Function(Action),
    /// The kernel's call with this number.
    Routine(usize),
    /// Adds up the terms of the store with this number.
    Sum(usize),
}

impl Opcode {
    fn follows_loop(self) -> bool {
        matches!(self, Self::Function(_) | Self::Routine(_) | Self::Sum(_))
    }
}

/// Where a value lies that no step makes.
#[derive(Clone, Copy)]
pub(super) enum ValueOrigin {
    /// These eight bytes, repeated.
    Constant(u64),
    /// An access with a stride of 1.
    Rows(VectorAccess),
}

pub(super) struct Selection {
    pub(super) steps: Steps<Opcode>,
    pub(super) origins: Vec<Option<ValueOrigin>>,
    pub(super) precision: Precision,
    /// The rows that a loop takes at a time.
    pub(super) rows: usize,
    pub(super) may_defer: bool,
}

impl Selection {
    pub(super) fn new(kernel: &Kernel, precision: Precision, caution: Caution, may_double: bool) -> Self {
        let widest = if precision == Precision::Double && kernel.rows.count() > 1 {
            [2, isa::WIDEST_STORE]
        } else {
            [1, 1]
        };
        let steps = Steps::new(kernel, caution, widest);
        let mut selector = Selector {
            kernel,
            precision,
            // A helper must not see what a formula gives out of its range.
            inlines: caution == Caution::None
                && !kernel.body.has_calls()
                && precision == Precision::Double
                && kernel.rows.count() >= FEWEST_ROWS
                && steps.steps.iter().filter(|step| formulas::has_formula(step.action)).count()
                    <= MOST_FORMULAS,
            steps: Vec::with_capacity(steps.steps.len()),
            origins: Vec::with_capacity(steps.values()),
            known: FxHashMap::default(),
            constants: FxHashMap::default(),
            numbers: vec![None; steps.values()],
            masks: vec![None; steps.values()],
            vector: 0,
            unchecked: None,
            may_defer: false,
        };
        steps.steps.iter().for_each(|step| selector.select(step));
        let has_calls = selector.steps.iter().any(|step| step.action.follows_loop());
        if may_double && !has_calls && selector.steps.len() <= MOST_STEPS_DOUBLED {
            selector.vector = 1;
            steps.steps.iter().for_each(|step| selector.select(step));
        }
        selector.unchecked.into_iter().for_each(|last| selector.note_nan(&[last], true));
        let rows = (1 + selector.vector) * vector_rows(precision);
        let Selector { steps, origins, may_defer, .. } = selector;
        Self { steps: Steps::of(steps, origins.len()), origins, precision, rows, may_defer }
    }
}

pub(super) struct Selector<'a> {
    kernel: &'a Kernel,
    precision: Precision,
    inlines: bool,
    vector: usize,
    steps: Vec<Step<Opcode>>,
    origins: Vec<Option<ValueOrigin>>,
    known: FxHashMap<(VectorOp, [Value; 3]), Value>,
    constants: FxHashMap<u64, Value>,
    /// What stands for each value of the kernel's body. A comparison also has a mask.
    numbers: Vec<Option<Value>>,
    masks: Vec<Option<Value>>,
    /// A value that waits for a second, to be checked for NaN with it.
    unchecked: Option<Value>,
    may_defer: bool,
}

impl Selector<'_> {
    fn value(&mut self, origin: Option<ValueOrigin>) -> Value {
        self.origins.push(origin);
        Value::at(self.origins.len() - 1)
    }

    fn push(&mut self, action: Opcode, arguments: &[Value], results: usize) -> ValueList {
        let results: ValueList = (0..results).map(|_| self.value(None)).collect();
        self.steps.push(Step { action, arguments: arguments.into(), results: results.clone() });
        results
    }

    pub(super) fn constant(&mut self, number: f64) -> Value {
        let bits = match self.precision {
            Precision::Double => number.to_bits(),
            Precision::Single => u64::from((number as f32).to_bits()) * (1 << 32 | 1),
        };
        self.constants.get(&bits).copied().unwrap_or_else(|| {
            let value = self.value(Some(ValueOrigin::Constant(bits)));
            self.constants.insert(bits, value);
            value
        })
    }

    pub(super) fn compute(&mut self, op: VectorOp, arguments: &[Value]) -> Value {
        let key = (op, [0, 1, 2].map(|k| arguments[k.min(arguments.len() - 1)]));
        self.known.get(&key).copied().unwrap_or_else(|| {
            let value = self.push(Opcode::Compute(op), arguments, 1)[0];
            self.known.insert(key, value);
            value
        })
    }

    /// Makes the block run again where `mask` is set.
    pub(super) fn defer(&mut self, mask: Value) {
        self.push(Opcode::NoteNan, &[mask, mask], 0);
        self.may_defer = true;
    }

    /// A step that runs between loops. It finds its arguments in columns, which only steps write.
    fn call(&mut self, opcode: Opcode, arguments: &[Value], results: usize) -> ValueList {
        let made =
            |&of: &Value| if self.origins[of.index()].is_some() { self.compute(Copy, &[of]) } else { of };
        let arguments: ValueList = arguments.iter().map(made).collect();
        self.push(opcode, &arguments, results)
    }

    fn select(&mut self, step: &Step) {
        let number = |&old: &Value| match self.kernel.body.as_constant(old) {
            Some(constant) => self.constant(constant),
            None => self.numbers[old.index()].expect("a step follows those that it needs"),
        };
        let (arguments, count): (ValueList, _) =
            (step.arguments.iter().map(number).collect(), step.results.len());
        let is_whole = self.kernel.rows.count() >= vector_rows(self.precision);
        let vector = self.vector;
        let results = match step.action {
            Action::Load(access) if is_whole && self.kernel.indices[access.index].stride() == Some(1) => {
                smallvec![self.value(Some(ValueOrigin::Rows(VectorAccess { access, vector })))]
            }
            Action::Load(access) => self.push(Opcode::Load(VectorAccess { access, vector }), &[], count),
            Action::Store(access, checks_nan) => {
                self.note_nan(&arguments, checks_nan);
                self.push(Opcode::Store(VectorAccess { access, vector }), &arguments, 0)
            }
            Action::Sum(store, checks_nan) => {
                self.note_nan(&arguments, checks_nan);
                self.call(Opcode::Sum(store), &arguments, 0)
            }
            Action::Call(number) => self.call(Opcode::Routine(number), &arguments, count),
            Action::Apply(op) if let Some(result) = self.apply(op, step, &arguments) => smallvec![result],
            action
                if self.inlines
                    && let Some(results) = formulas::inline(self, action, arguments[0]) =>
            {
                results
            }
            action => self.call(Opcode::Function(action), &arguments, count),
        };
        step.results.iter().zip(results).for_each(|(old, new)| self.numbers[old.index()] = Some(new));
    }

    fn note_nan(&mut self, stored: &[Value], checks_nan: bool) {
        for &value in stored.iter().filter(|_| checks_nan) {
            match self.unchecked.take() {
                Some(other) => _ = self.push(Opcode::NoteNan, &[other, value], 0),
                None => self.unchecked = Some(value),
            }
        }
    }

    /// `None` for an operation that has no instructions.
    fn apply(&mut self, op: Op, step: &Step, arguments: &[Value]) -> Option<Value> {
        let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
        let [zero, sign, one] = [0.0, -0.0, 1.0].map(|number| self.constant(number));
        let mut compare = |op: VectorOp| {
            let mask = self.compute(op, arguments);
            self.masks[step.results[0].index()] = Some(mask);
            self.compute(And, &[mask, one])
        };
        Some(match op {
            Op::EQUALS => compare(Equal),
            Op::Binary(BinaryOp::less) => compare(Less),
            Op::Binary(BinaryOp::at_most) => compare(AtMost),
            Op::ADD => self.compute(Add, arguments),
            Op::SUB => self.compute(Sub, arguments),
            Op::MUL => self.compute(Mul, arguments),
            Op::STRONG_MUL => self.strong_product(a, b),
            Op::MulAdd => self.compute(MulAdd, arguments),
            Op::NEG => self.compute(Xor, &[a, sign]),
            Op::Select => {
                let (yes, no) = (arguments[1], b);
                match self.masks[step.arguments[0].index()] {
                    Some(mask) => self.blend(mask, yes, no),
                    None => {
                        let is_zero = self.compute(Equal, &[a, zero]);
                        self.blend(is_zero, no, yes)
                    }
                }
            }
            Op::Lookup(field) => {
                let last = self.constant(self.kernel.lookup_span().last_index as f64);
                let above = self.compute(Max, &[a, zero]);
                let clamped = self.compute(Min, &[above, last]);
                self.push(Opcode::Lookup(field), &[clamped], 1)[0]
            }
            Op::Binary(BinaryOp::div) => self.compute(Div, arguments),
            Op::Binary(BinaryOp::max) => self.extreme(Max, a, b),
            Op::Binary(BinaryOp::min) => self.extreme(Min, a, b),
            Op::Binary(BinaryOp::copysign) => self.with_sign(a, b),
            Op::Unary(UnaryOp::abs) => self.compute(AndNot, &[sign, a]),
            Op::Unary(UnaryOp::sqrt) => self.compute(Sqrt, arguments),
            Op::Unary(UnaryOp::recip) => self.compute(Div, &[one, a]),
            Op::Unary(UnaryOp::round_ties_even) => self.compute(RoundTiesEven, arguments),
            Op::Unary(UnaryOp::floor) => self.compute(Floor, arguments),
            Op::Unary(UnaryOp::ceil) => self.compute(Ceil, arguments),
            Op::Unary(UnaryOp::trunc) => self.compute(Trunc, arguments),
            Op::Unary(UnaryOp::fract) => {
                let whole = self.compute(Trunc, arguments);
                self.compute(Sub, &[a, whole])
            }
            Op::Unary(UnaryOp::round) => {
                // With a whole half, the number just below a half would round up.
                let almost_half = self.constant(match self.precision {
                    Precision::Double => 0.5_f64.next_down(),
                    Precision::Single => 0.5_f32.next_down().into(),
                });
                let outward = self.with_sign(almost_half, a);
                let beyond = self.compute(Add, &[a, outward]);
                self.compute(Trunc, &[beyond])
            }
            Op::Unary(UnaryOp::signum) => {
                let (unit, is_number) = (self.with_sign(one, a), self.compute(Equal, &[a, a]));
                self.blend(is_number, unit, a)
            }
            Op::Unary(UnaryOp::narrow) if self.precision == Precision::Double => {
                self.compute(Narrow, arguments)
            }
            Op::Unary(UnaryOp::narrow | UnaryOp::freeze) | Op::WithSlope => a,
            _ => return None,
        })
    }

    pub(super) fn blend(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        match self.constant(0.0) {
            zero if zero == no => self.compute(And, &[mask, yes]),
            zero if zero == yes => self.compute(AndNot, &[mask, no]),
            _ => self.compute(Blend, &[mask, no, yes]),
        }
    }

    fn with_sign(&mut self, size: Value, signed: Value) -> Value {
        let sign = self.constant(-0.0);
        let parts = [self.compute(AndNot, &[sign, size]), self.compute(And, &[signed, sign])];
        self.compute(Or, &parts)
    }

    /// `max` or `min`, which ignore a NaN.
    fn extreme(&mut self, op: VectorOp, a: Value, b: Value) -> Value {
        let extreme = self.compute(op, &[b, a]);
        if isa::EXTREMES_IGNORE_NAN {
            return extreme;
        }
        let is_number = self.compute(Equal, &[a, a]);
        self.blend(is_number, extreme, b)
    }

    /// The product, but zero where that is NaN and a factor is zero.
    fn strong_product(&mut self, a: Value, b: Value) -> Value {
        // These are not shared among products, as they would stay in registers for long.
        let zero = self.constant(0.0);
        let zeros = [a, b].map(|factor| self.push(Opcode::Compute(Equal), &[factor, zero], 1)[0]);
        let (has_zero, product) = (self.compute(Or, &zeros), self.compute(Mul, &[a, b]));
        let is_number = self.compute(Equal, &[product, product]);
        let vanishes = self.compute(AndNot, &[is_number, has_zero]);
        self.compute(AndNot, &[vanishes, product])
    }
}
