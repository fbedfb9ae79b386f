//! What a helper's twin is given for one row of a kernel, and what becomes of its result.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::CallJet;
use super::capture::{StoredArgument, Template, TemplateForm};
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
}

impl RowMode for CallJet {
    #[inline]
    fn form(template: &Template) -> &TemplateForm<Self> {
        &template.jet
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

/// The arguments of one row. Those of type `f64` or `f32` are counted apart from the others.
pub struct RowArguments<'a, N: Mode> {
    pub(super) operands: &'a [Active<f64, N>],
    pub(super) bindings: &'a [Binding],
    /// This thread's copies of the templates that take operands.
    pub(super) copies: &'a [Option<Box<dyn Any + Send + Sync>>],
}

impl<'a, N: RowMode> RowArguments<'a, N> {
    #[inline(always)]
    pub fn number<T: Real>(&self, number: usize) -> Active<T, N> {
        resized(self.operands[number])
    }

    /// `None` if the copy has another type than the twin takes.
    #[inline(always)]
    pub(super) fn stored<X: 'static>(&self, number: usize) -> Option<&'a StoredArgument<X>> {
        match &self.bindings[number] {
            Binding { holes: Some(holes), .. } => self.copies[holes.copy].as_deref()?.downcast_ref(),
            Binding { template, .. } => N::form(template).stored.downcast_ref(),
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

impl<N: Mode> EachNumber for &mut Vec<Active<f64, N>> {
    #[inline(always)]
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        self.extend((number as &dyn Any).downcast_ref::<Active<T, N>>().map(|&number| resized(number)));
    }
}

/// Takes the result of one row.
#[derive(Default)]
pub struct RowResults<N: Mode> {
    pub(super) numbers: Vec<Active<f64, N>>,
    /// The hash of the shape that was recorded. With none, the twin is not to run, and only its arguments are tried.
    pub(super) expected: Option<u64>,
    /// For a result of another shape: the `Err` or `None` that it is, if it is one.
    pub(super) mismatch: Option<Option<String>>,
}

impl<N: Mode> RowResults<N> {
    #[inline(always)]
    pub fn are_wanted(&self) -> bool {
        self.expected.is_some()
    }

    /// Tells whether the result has the recorded shape.
    #[inline(always)]
    pub fn take(&mut self, result: Option<&mut impl Leaves>) -> bool {
        let mut shape = ResultShape::default();
        self.numbers.clear();
        Flattener(&mut shape, &mut self.numbers).field(result);
        !shape.is_opaque && Some(shape.hash()) == self.expected
    }

    #[cold]
    pub fn reject(&mut self, failure: Option<String>) {
        self.mismatch = Some(failure);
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
