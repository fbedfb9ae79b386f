//! The modes [`Record`] and [`Trace`]. In both, a number carries a node and the stamp of its run.

use super::branches::speculation::{COMPARISON_COST, MAX_COUNT};
use super::tape::inner;
use super::tape::operations::evaluate;
use super::{Recorded, Recording, Site, TraceNode, abandon, current, if_open, installed, spend};
use crate::active::{Active, Callee, Mode, Tangent};
use crate::base::Error;
use crate::base::run::{Stamped, halt};
use crate::ops::{LookupArray, Op, Real};

/// The mode that records dependencies, for a sparsity pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Record;

/// The mode that traces operations onto a tape.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Trace;

/// The node with no check of its stamp. Only its flags may be read, which mean the same in any run.
#[inline(always)]
fn flags(id: Stamped) -> TraceNode {
    TraceNode(id.unchecked())
}

impl Tangent for Stamped {
    const ZERO: Self = Self::common(TraceNode::CONSTANT.0);
}

/// The items of [`Mode`] that both modes share.
macro_rules! runs_every_arm {
    () => {
        type Tangent<T: Real> = Stamped;

        const EXPLORES: bool = true;
        const COMPACT: bool = true;

        fn is_constant<T: Real>(id: &Stamped) -> bool {
            !flags(*id).varies()
        }

        fn is_fixed<T: Real>(id: &Stamped) -> bool {
            flags(*id) == TraceNode::CONSTANT
        }

        #[inline]
        fn read<T: Real>(number: Active<T, Self>) -> Active<T, Self> {
            if flags(number.tangent).is_choice() { read(number) } else { number }
        }

        /// Even a constant needs the recording here, which alone knows the arm that assigns to it.
        fn overwrite<T: Real>(old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
            current(|recording| recording.overwrite(Recorded::of(old), Recorded::of(new))).active()
        }

        fn count<T: Real>(number: Active<T, Self>) {
            let is_large =
                flags(number.tangent) != TraceNode::CONSTANT && number.value.widened().abs() > MAX_COUNT;
            if is_large && !Self::is_taken() {
                abandon();
            }
        }

        fn is_taken() -> bool {
            current(|recording| !recording.attempts.any_running())
        }

        fn id<T: Real>(id: &mut Stamped) -> Option<&mut Stamped> {
            Some(id)
        }
    };
}

#[inline(never)]
fn read<T: Real, M: Mode<Tangent<T> = Stamped>>(number: Active<T, M>) -> Active<T, M> {
    current(|recording| recording.read(Recorded::of(number))).active()
}

impl Mode for Record {
    runs_every_arm!();

    /// The pattern covers both arms of a branch on a parameter.
    fn parameter<T: Real>() -> Stamped {
        Stamped::common(TraceNode::STEPPED.0)
    }

    fn scale<T: Real>(id: Stamped, _: T) -> Stamped {
        id.with(flags(id).passed_on().0)
    }

    fn add<T: Real>(a: Stamped, b: Stamped) -> Stamped {
        union(a, b)
    }

    fn convert<T: Real, U: Real>(id: Stamped) -> Stamped {
        Self::scale(id, 1.0)
    }

    fn step<T: Real>(id: Stamped) -> Stamped {
        Stamped::common(flags(id).stepped().0)
    }

    fn detach_root<T: Real>(root: Active<T, Self>) -> Active<T, Self> {
        Active { value: root.peek(), tangent: Self::parameter::<T>() }
    }

    /// A pattern does not depend on the partials' values, so zeros will do.
    fn jacobian_of<T: Real, const N: usize>(
        _: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        _: [Active<T, Self>; N],
        _: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N] {
        [[Active::default(); N]; N]
    }

    fn observe<T: Real>(id: &Stamped, site: Site) {
        if flags(*id) != TraceNode::CONSTANT {
            current(|recording| recording.observe(site));
            // Generic code with no attribute has loops too, and only its comparisons can be counted.
            spend(COMPARISON_COST);
        }
    }
}

#[inline(never)]
fn union(a: Stamped, b: Stamped) -> Stamped {
    let (a, b) = (TraceNode::of(a), TraceNode::of(b));
    Stamped::own(current(|recording| recording.graph.union(a, b)).0)
}

impl Mode for Trace {
    runs_every_arm!();

    const TAPES: bool = true;
    const OUTLINES: bool = true;

    fn scale<T: Real>(_: Stamped, _: T) -> Stamped {
        unreachable!("operations reach a taping mode through `apply`")
    }

    fn add<T: Real>(_: Stamped, _: Stamped) -> Stamped {
        unreachable!("operations reach a taping mode through `apply`")
    }

    #[track_caller]
    fn convert<T: Real, U: Real>(id: Stamped) -> Stamped {
        let site = std::panic::Location::caller();
        if size_of::<U>() > size_of::<T>() && flags(id) != TraceNode::CONSTANT {
            let refusal = ("a function of `f32` computes in `f64` there", site);
            current(|run| run.on_tape(|tape| tape.refusal = tape.refusal.or(tape.single.then_some(refusal))));
        }
        id
    }

    #[inline]
    fn apply<T: Real>(op: Op, arguments: [Active<T, Self>; 3]) -> Active<T, Self> {
        let ([a, b, c], single) =
            (arguments.map(|own| (own.value.widened(), own.tangent)), size_of::<T>() == 4);
        let (value, tangent) = match op {
            Op::ADD => add(a, b, single),
            Op::SUB => subtract(a, b, single),
            Op::MUL => multiply(a, b, single),
            Op::Unary(_) => apply_short(op, a, a, single),
            Op::Binary(_) => apply_short(op, a, b, single),
            _ => apply(op, [a, b, c], single),
        };
        Active { value: T::of(value), tangent }
    }

    fn order() -> Option<usize> {
        if_open(|recording| recording.on_tape(|tape| tape.order)).flatten().unwrap_or(Some(0))
    }

    fn look_up<T: Real>(index: Active<T, Self>, array: &LookupArray, field: u8) -> Active<T, Self> {
        let index = Recorded::of(Self::read(index));
        if index.node == TraceNode::CONSTANT {
            return Active::constant(T::of(array.read(index.value, field)));
        }
        current(|recording| recording.on_tape(|tape| tape.look_up(index, array, field, size_of::<T>() == 4)))
            .unwrap_or(index)
            .active()
    }

    fn detach_root<T: Real>(root: Active<T, Self>) -> Active<T, Self> {
        inner::stand_in(root, false)
    }

    fn jacobian_of<T: Real, const N: usize>(
        function: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        point: [Active<T, Self>; N],
        _: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N] {
        inner::jacobian_of(function, point)
    }

    fn accumulate<T: Real>(old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        let (before, after) = (Recorded::of(old), Recorded::of(new));
        if_open(|recording| recording.on_tape(|tape| tape.assigned(before, after)));
        new
    }

    fn decide<T: Real>(test: Active<T, Self>, site: Site) {
        let test = Recorded::of(test);
        if if_open(|recording| recording.tested(test, site)).is_some() {
            spend(COMPARISON_COST);
        }
    }

    fn decide_order<T: Real>([less, greater]: [Active<T, Self>; 2], site: Site) {
        Self::decide(less, site);
        let greater = Recorded::of(greater);
        if_open(|recording| recording.ordered(greater));
    }

    fn lower<T: Real>(id: &Stamped, callee: Callee) {
        let node = TraceNode::of(*id);
        if node != TraceNode::CONSTANT {
            current(|recording| {
                recording.on_tape(|tape| crate::base::run::push(&mut tape.lowered, (node, callee)))
            });
        }
        // If this arm were taken, it would drop a derivative.
        if node.varies() && !Self::is_taken() {
            current(Recording::forbid_arm);
        }
    }
}

/// A number of either precision, in a form that travels in registers.
type TracedNumber = (f64, Stamped);

/// Copies of [`apply_plainly`], each compiled for one operation.
macro_rules! specialized {
    ($($name:ident: $op:expr;)*) => {$(
        #[inline(never)]
        fn $name(a: TracedNumber, b: TracedNumber, single: bool) -> TracedNumber {
            apply_plainly(|| $op, a, b, single)
        }
    )*};
}

specialized! {
    add: Op::ADD;
    subtract: Op::SUB;
    multiply: Op::MUL;
}

#[inline(never)]
fn apply_short(op: Op, a: TracedNumber, b: TracedNumber, single: bool) -> TracedNumber {
    apply_plainly(|| op, a, b, single)
}

/// [`apply`] for one or two arguments, by the tape's short cut if it can be.
///
/// `op` is a closure so that a constant stays one inside the access to the thread-local, which is not inlined.
#[inline(always)]
fn apply_plainly(op: impl Fn() -> Op + Copy, a: TracedNumber, b: TracedNumber, single: bool) -> TracedNumber {
    installed(
        #[inline(always)]
        move |recording| {
            let [a, b] = [Recorded::stamped(a.0, a.1), Recorded::stamped(b.0, b.1)];
            let plain = recording.tape.as_mut().and_then(
                #[inline(always)]
                |tape| tape.apply_plainly(op(), [a, b], single),
            );
            let result = plain.unwrap_or_else(|| apply_in(recording, op(), [a, b, b], single));
            (result.value, result.id())
        },
    )
}

#[inline(never)]
fn apply(op: Op, [a, b, c]: [TracedNumber; 3], single: bool) -> TracedNumber {
    let arguments = [Recorded::stamped(a.0, a.1), Recorded::stamped(b.0, b.1), Recorded::stamped(c.0, c.1)];
    let result = installed(|recording| apply_in(recording, op, arguments, single));
    (result.value, result.id())
}

#[inline(never)]
fn apply_in(recording: &mut Recording, op: Op, mut arguments: [Recorded; 3], single: bool) -> Recorded {
    if !recording.path.is_empty() {
        arguments[..op.arity()].iter_mut().for_each(|argument| *argument = recording.read(*argument));
    }
    let Some(tape) = &mut recording.tape else { return Recorded::constant(untaped(op, arguments, single)) };
    let arguments = [tape.as_sum(arguments[0]), tape.as_sum(arguments[1]), arguments[2]];
    tape.apply(op, arguments, single)
}

/// With no tape, only constants can be computed.
#[cold]
fn untaped(op: Op, arguments: [Recorded; 3], single: bool) -> f64 {
    if arguments[..op.arity()].iter().any(|argument| argument.node != TraceNode::CONSTANT) {
        halt(Error::ForeignValue);
    }
    evaluate(op, arguments.map(|argument| argument.value), single)
}
