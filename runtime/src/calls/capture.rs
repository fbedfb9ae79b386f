//! Splits a helper's argument into the numbers that are on the tape, and a *template* with a hole for each of them.
//!
//! Arguments that differ only in those numbers share one template.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::erased::ErasedBox;
use super::jet::MISSING;
use super::lenders::extent;
use super::row::resized;
use super::{CallJet, OPAQUE_ARGUMENT, Obstacle, Taped};
use crate::active::{Active, Callee, Mode, catching_faults};
use crate::base::Error;
use crate::ops::Real;
use crate::support::{Duplicate, LeafVisitor, Leaves, Lift};
use crate::trace::{Recorded, TraceNode, current, with_tape};

/// An argument of a helper that is being traced, other than an `f64` or `f32`.
pub struct Argument<'a> {
    pub(super) source: ArgumentSource<'a>,
    /// Whether it may be a long slice of numbers that depend on the input.
    pub(super) is_long: bool,
}

pub(super) enum ArgumentSource<'a> {
    Moved(Box<dyn ArgumentCopy>),
    Lent { place: (Range<usize>, TypeId), snapshot: Box<dyn Fn() -> Box<dyn ArgumentCopy> + 'a> },
    Refused(Obstacle),
}

impl<'a> Argument<'a> {
    pub(super) fn lent<S: ?Sized>(
        value: &S,
        is_long: bool,
        snapshot: Box<dyn Fn() -> Box<dyn ArgumentCopy> + 'a>,
    ) -> Self {
        Self { source: ArgumentSource::Lent { place: (extent(value), typeid::of::<S>()), snapshot }, is_long }
    }

    pub(super) fn moved(snapshot: Box<dyn ArgumentCopy>, is_long: bool) -> Self {
        Self { source: ArgumentSource::Moved(snapshot), is_long }
    }

    pub(super) fn refused(obstacle: Obstacle) -> Self {
        Self { source: ArgumentSource::Refused(obstacle), is_long: false }
    }
}

/// An argument as a plan owns it, in both modes.
#[derive(Clone)]
pub struct Template {
    pub(super) jet: TemplateForm<CallJet>,
    pub(super) taped: TemplateForm<Taped>,
}

#[derive(Clone)]
pub struct TemplateForm<N: Mode> {
    /// A [`StoredArgument`].
    pub(super) stored: Arc<ErasedBox>,
    /// Unless it is a constant.
    pub(super) writer: Option<&'static Writer<N>>,
}

pub(super) struct StoredArgument<X> {
    pub(super) value: X,
    pub(super) copy: fn(&X) -> X,
}

type Fill<N> = fn(&mut ErasedBox, &[u32], &[Active<f64, N>]);

pub(super) struct Writer<N: Mode> {
    pub(super) duplicate: fn(&ErasedBox) -> Option<ErasedBox>,
    /// Writes numbers to the holes at these increasing positions.
    pub(super) fill: Fill<N>,
}

/// An owned copy of an argument.
pub(super) trait ArgumentCopy {
    /// Takes the numbers that are on the tape out of it.
    fn split(&mut self) -> SplitArgument;

    /// The template, once it is split.
    fn template(self: Box<Self>) -> Result<Template, Obstacle>;
}

#[derive(Default)]
pub(super) struct SplitArgument {
    /// Each with its position among all the argument's numbers.
    pub(super) holes: Vec<(u32, Recorded)>,
    pub(super) numbers: u32,
    /// Whether another arm would read other numbers from it.
    pub(super) has_choices: bool,
    /// The type and all else that the template holds, unless it has a part that cannot be compared.
    pub(super) key: Option<(TypeId, Vec<u8>)>,
}

/// An argument with no active number. Both modes share it.
pub(super) struct Constant<X>(StoredArgument<X>, Option<Vec<u8>>);

impl<X: Send + Sync + 'static> Constant<X> {
    pub(super) fn opaque(value: X, copy: fn(&X) -> X) -> Box<dyn ArgumentCopy> {
        Box::new(Self(StoredArgument { value, copy }, None))
    }
}

impl<T: Real> Constant<Vec<T>> {
    pub(super) fn floats(floats: &[T]) -> Box<dyn ArgumentCopy> {
        Box::new(Self(
            StoredArgument { value: floats.to_vec(), copy: Vec::clone },
            Some(bytemuck::cast_slice(floats).to_vec()),
        ))
    }
}

impl<X: Send + Sync + 'static> ArgumentCopy for Constant<X> {
    fn split(&mut self) -> SplitArgument {
        SplitArgument {
            key: self.1.take().map(|bytes| (TypeId::of::<X>(), bytes)),
            ..SplitArgument::default()
        }
    }

    fn template(self: Box<Self>) -> Result<Template, Obstacle> {
        let stored = Arc::new(ErasedBox::new(self.0));
        Ok(Template {
            jet: TemplateForm { stored: stored.clone(), writer: None },
            taped: TemplateForm { stored, writer: None },
        })
    }
}

/// A plain value that can become a template in the mode `N`.
pub trait Templated<N: Mode>: Lift<N, Lifted: Leaves + Duplicate<N> + Send + Sync + 'static> {}

impl<N: Mode, P: Lift<N, Lifted: Leaves + Duplicate<N> + Send + Sync + 'static>> Templated<N> for P {}

/// A twin value that can be rebuilt in both modes of a call.
pub trait Rebuilt<M: Mode>: Leaves + Lift<M, Plain: Templated<CallJet> + Templated<Taped>> + 'static {}

impl<M: Mode, X: Leaves + Lift<M, Plain: Templated<CallJet> + Templated<Taped>> + 'static> Rebuilt<M> for X {}

/// An argument that may hold active numbers.
pub(super) struct NumbersCopy<M, X>(X, PhantomData<M>);

impl<M, X> NumbersCopy<M, X> {
    pub(super) fn new(value: X) -> Self {
        Self(value, PhantomData)
    }
}

impl<M: Mode, X: Rebuilt<M>> ArgumentCopy for NumbersCopy<M, X> {
    fn split(&mut self) -> SplitArgument {
        let mut split =
            SplitArgument { key: Some((TypeId::of::<X>(), Vec::new())), ..SplitArgument::default() };
        self.0.walk(&mut split);
        split
    }

    fn template(self: Box<Self>) -> Result<Template, Obstacle> {
        let mut plain = None;
        without_active_numbers(&mut || plain = Some(self.0.lower(Callee::named("a copy"))))?;
        let plain = plain.ok_or(OPAQUE_ARGUMENT)?;
        Ok(Template {
            jet: TemplateForm::of(Lift::<CallJet>::lift(&plain)),
            taped: TemplateForm::of(Lift::<Taped>::lift(&plain)),
        })
    }
}

/// Fails if `lower` meets a number on the tape. Splitting has then missed it, in a part that cannot be walked.
fn without_active_numbers(lower: &mut dyn FnMut()) -> Result<(), Obstacle> {
    let mark = with_tape(|tape| tape.mark(false));
    _ = catching_faults(|| {
        lower();
        Ok::<(), Error>(())
    });
    with_tape(|tape| if tape.forget_since(&mark) { Err(OPAQUE_ARGUMENT) } else { Ok(()) })
}

impl LeafVisitor for SplitArgument {
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        let value = number.value.widened();
        let Some(&mut id) = M::id::<T>(&mut number.tangent) else { return self.opaque() };
        let mut operand = Recorded::stamped(value, id);
        if operand.node.is_choice() {
            (operand, self.has_choices) = (current(|recording| recording.as_operand(operand)), true);
        }
        let is_hole = operand.node != TraceNode::CONSTANT;
        self.other((!is_hole).then_some(operand.value.to_bits()));
        self.holes.extend(is_hole.then_some((self.numbers, operand)));
        self.numbers += 1;
        *number = Active::constant(T::of(if is_hole { MISSING.value } else { operand.value }));
    }

    fn shape(&mut self, shape: usize) {
        self.other(shape);
    }

    fn other(&mut self, part: impl Hash) {
        self.key.iter_mut().for_each(|(_, bytes)| part.hash(&mut Bytes(bytes)));
    }

    fn opaque(&mut self) {
        self.key = None;
    }
}

/// Keeps all that is hashed, so that no two values collide.
struct Bytes<'a>(&'a mut Vec<u8>);

impl Hasher for Bytes<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are wanted")
    }
}

impl<N: Mode> TemplateForm<N> {
    fn of<X: Leaves + Duplicate<N> + Send + Sync + 'static>(value: X) -> Self {
        let writer = const { &Writer { duplicate: duplicate::<X>, fill: fill::<X, N> } };
        Self {
            stored: Arc::new(ErasedBox::new(StoredArgument { value, copy: X::duplicate })),
            writer: Some(writer),
        }
    }
}

fn duplicate<X: Send + Sync + 'static>(stored: &ErasedBox) -> Option<ErasedBox> {
    let &StoredArgument::<X> { ref value, copy } = stored.get()?;
    Some(ErasedBox::new(StoredArgument { value: copy(value), copy }))
}

fn fill<X: Leaves + 'static, N: Mode>(stored: &mut ErasedBox, positions: &[u32], numbers: &[Active<f64, N>]) {
    let Some(StoredArgument::<X> { value, .. }) = stored.get_mut() else { return };
    let mut filler = Filler { positions, numbers, next: 0 };
    if !filler.fills_slice::<f64>(value) && !filler.fills_slice::<f32>(value) {
        value.walk(&mut filler);
    }
}

struct Filler<'a, N: Mode> {
    positions: &'a [u32],
    numbers: &'a [Active<f64, N>],
    next: u32,
}

impl<N: Mode> Filler<'_, N> {
    /// A slice may be long, so it is not walked.
    #[inline]
    fn fills_slice<T: Real>(&self, value: &mut dyn Any) -> bool {
        let Some(slice) = value.downcast_mut::<Vec<Active<T, N>>>() else { return false };
        self.positions
            .iter()
            .zip(self.numbers)
            .for_each(|(&at, &number)| slice[at as usize] = resized(number));
        true
    }
}

impl<N: Mode> LeafVisitor for Filler<'_, N> {
    #[inline]
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        if let ([position, positions @ ..], [new, numbers @ ..]) = (self.positions, self.numbers)
            && *position == self.next
            && let Some(number) = (number as &mut dyn Any).downcast_mut::<Active<T, N>>()
        {
            (*number, self.positions, self.numbers) = (resized(*new), positions, numbers);
        }
        self.next += 1;
    }

    fn shape(&mut self, _: usize) {}

    fn other(&mut self, _: impl Hash) {}

    fn opaque(&mut self) {}
}
