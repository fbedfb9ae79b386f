//! What a helper's twin is given for one row of a kernel, and what becomes of its result.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::CallJet;
use super::capture::{StoredArgument, Template, TemplateForm};
use super::erased::ErasedBox;
use super::jet::JetTangent;
use super::routine::Binding;
use crate::active::reverse::Linearize;
use crate::active::{Active, Mode};
use crate::ops::Real;
use crate::support::{LeafVisitor, Leaves};

/// The mode for second partials.
pub type Taped = Linearize<true>;

/// A mode that calls run in.
pub trait RowMode: Mode {
    fn form(template: &Template) -> &TemplateForm<Self>;

    /// The same seed, in a form that lets the compiler drop the tests that an operand always passes.
    #[inline(always)]
    fn given(seed: Self::Tangent<f64>) -> Self::Tangent<f64> {
        seed
    }

    /// Stores a result of a helper that has no more than so many `operands`.
    #[inline(always)]
    fn store(place: &mut Active<f64, Self>, result: Active<f64, Self>, _operands: usize) {
        *place = result;
    }
}

impl RowMode for CallJet {
    #[inline]
    fn form(template: &Template) -> &TemplateForm<Self> {
        &template.jet
    }

    #[inline(always)]
    fn given(seed: JetTangent) -> JetTangent {
        seed.present()
    }

    #[inline(always)]
    fn store(place: &mut Active<f64, Self>, result: Active<f64, Self>, operands: usize) {
        place.value = result.value;
        place.tangent.set_lanes(result.tangent, operands);
    }
}

impl RowMode for Taped {
    #[inline]
    fn form(template: &Template) -> &TemplateForm<Self> {
        &template.taped
    }
}

/// The same number in another precision. Neither mode's tangent depends on that.
#[inline(always)]
pub(super) fn resized<T: Real, U: Real, N: Mode>(number: Active<T, N>) -> Active<U, N> {
    Active { value: U::of(number.value.widened()), tangent: N::convert::<T, U>(number.tangent) }
}

/// The operands of one row.
#[derive(Clone, Copy)]
pub(super) struct RowOperands<'a, N: Mode> {
    /// They are `stride` apart, and those of the next row follow each.
    pub(super) values: &'a [f64],
    pub(super) stride: usize,
    pub(super) seeds: &'a [N::Tangent<f64>],
}

impl<N: RowMode> RowOperands<'_, N> {
    #[inline(always)]
    pub(super) fn get(&self, number: usize) -> Active<f64, N> {
        Active { value: self.values[number * self.stride], tangent: N::given(self.seeds[number]) }
    }
}

/// The arguments of one row. Those of type `f64` or `f32` are counted apart from the others.
pub struct RowArguments<'a, N: Mode> {
    pub(super) operands: RowOperands<'a, N>,
    pub(super) bindings: &'a [Binding],
    /// This thread's copies of the templates that take operands.
    pub(super) copies: &'a [Option<ErasedBox>],
}

impl<'a, N: RowMode> RowArguments<'a, N> {
    #[inline(always)]
    pub fn number<T: Real>(&self, number: usize) -> Active<T, N> {
        resized(self.operands.get(number))
    }

    /// `None` if the copy has another type than the twin takes.
    #[inline(always)]
    pub(super) fn stored<X: 'static>(&self, number: usize) -> Option<&'a StoredArgument<X>> {
        match &self.bindings[number] {
            Binding { holes: Some(holes), .. } => self.copies[holes.copy].as_ref()?.get(),
            Binding { template, .. } => N::form(template).stored.get(),
        }
    }
}

/// All of a result but its numbers, as a hash.
pub(super) struct ResultShape {
    hasher: FxHasher,
    /// Whether it has any such part.
    pub(super) can_change: bool,
    pub(super) is_opaque: bool,
}

impl Default for ResultShape {
    #[inline]
    fn default() -> Self {
        Self { hasher: FxHasher::with_seed(1), can_change: false, is_opaque: false }
    }
}

impl ResultShape {
    #[inline]
    pub(super) fn hash(&self) -> u64 {
        self.hasher.finish()
    }
}

/// Notes a result's shape, and hands each number to its closure.
pub(super) struct Flattener<'a, F>(pub(super) &'a mut ResultShape, pub(super) F);

/// A closure for numbers of any precision and mode.
pub(super) trait EachNumber {
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>);
}

impl<F: EachNumber> LeafVisitor for Flattener<'_, F> {
    #[inline(always)]
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        self.1.number(number);
    }

    #[inline]
    fn shape(&mut self, shape: usize) {
        self.other(shape);
    }

    #[inline]
    fn other(&mut self, part: impl Hash) {
        part.hash(&mut self.0.hasher);
        self.0.can_change = true;
    }

    #[inline]
    fn opaque(&mut self) {
        self.0.is_opaque = true;
    }
}

/// Writes numbers to a row's results, and counts them.
struct ResultWriter<'a, N: Mode> {
    places: &'a mut [Active<f64, N>],
    count: usize,
    operands: usize,
}

impl<N: RowMode> EachNumber for ResultWriter<'_, N> {
    #[inline(always)]
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        let Some(&number) = (number as &dyn Any).downcast_ref::<Active<T, N>>() else { return };
        if let Some(place) = self.places.get_mut(self.count) {
            N::store(place, resized(number), self.operands);
        }
        self.count += 1;
    }
}

/// Takes the result of one row.
pub struct RowResults<'a, N: Mode> {
    pub(super) numbers: &'a mut [Active<f64, N>],
    /// The hash of the shape that was recorded for each instance. With none, the twin is not to run, and only its
    /// arguments are tried.
    pub(super) shapes: Option<&'a [u64]>,
    pub(super) instance: usize,
    pub(super) failure: &'a mut Option<String>,
}

impl<N: RowMode> RowResults<'_, N> {
    #[inline(always)]
    pub fn are_wanted(&self) -> bool {
        self.shapes.is_some()
    }

    /// Tells whether the result has the recorded shape. `operands` is their number, if the signature tells it.
    #[inline(always)]
    pub fn take(&mut self, result: Option<&mut impl Leaves>, operands: Option<usize>) -> bool {
        let mut shape = ResultShape::default();
        let writer =
            ResultWriter { places: self.numbers, count: 0, operands: operands.unwrap_or(usize::MAX) };
        let mut flattener = Flattener(&mut shape, writer);
        flattener.field(result);
        let ResultWriter { places, count, .. } = flattener.1;
        let is_recorded = || self.shapes.is_some_and(|shapes| shapes[self.instance] == shape.hash());
        count == places.len() && !shape.is_opaque && (!shape.can_change || is_recorded())
    }

    /// Fails for a result of another shape, with the `Err` or `None` that it is, if it is one.
    #[inline(always)]
    pub fn reject(&mut self, failure: Option<String>) -> Option<()> {
        *self.failure = failure;
        None
    }
}

/// `Failure(&result).describe()` is the `Debug` text of an `Err` or `None`.
pub struct Failure<'a, R>(pub &'a R);

impl<T, E: Debug> Failure<'_, Result<T, E>> {
    pub fn describe(self) -> Option<String> {
        self.0.as_ref().err().map(|error| format!("{error:?}"))
    }
}

impl<T> Failure<'_, Option<T>> {
    pub fn describe(self) -> Option<String> {
        self.0.is_none().then(|| "None".into())
    }
}

pub mod fallbacks {
    pub trait NoFailure: Sized {
        fn describe(self) -> Option<String> {
            None
        }
    }

    impl<R> NoFailure for super::Failure<'_, R> {}
}
