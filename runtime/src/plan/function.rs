//! A function with its constants bound, and what can be asked of it.

use std::fmt;
use std::marker::PhantomData;

use sprs::CsMat;

use super::{BoundArgument, Inputs, Model, Options, Outputs, Plan, Signature};
use crate::active::Mode;
use crate::backend::Device;
use crate::base::Error;
use crate::plan::Compiled;
use crate::sparse::coloring::Comparison;

/// What `bind` returns: the function `S`, with these constants.
///
/// `Outputs` tells whether the number of outputs is known. For an in-place function it is not, until
/// [`outputs`](Self::outputs) has been called.
pub struct Bound<S, Constants, Outputs = Ready> {
    constants: Constants,
    outputs: Option<usize>,
    types: PhantomData<fn() -> (S, Outputs)>,
}

/// Marks a [`Bound`] function that can be differentiated.
#[derive(Debug)]
pub enum Ready {}

/// Marks a [`Bound`] function that still needs its number of outputs.
#[derive(Debug)]
pub enum NeedsOutputs {}

/// What `bind` calls.
#[inline]
pub fn bound<S, Constants, Outputs>(constants: Constants) -> Bound<S, Constants, Outputs> {
    Bound { constants, outputs: None, types: PhantomData }
}

impl<S, Constants> Bound<S, Constants, NeedsOutputs> {
    /// Sets the length of the slice that an in-place function writes to.
    pub fn outputs(self, length: usize) -> Bound<S, Constants> {
        Bound { constants: self.constants, outputs: Some(length), types: PhantomData }
    }
}

#[diagnostic::on_unimplemented(
    message = "this function works in place, so the length of its output must be given",
    label = "call `.outputs(length)` before this",
    note = "for example: `f::bind(..).outputs(x.len()).jacobian(&x)`"
)]
pub trait HasOutputs {}

macro_rules! needs_outputs {
    ($($method:ident$(<$device:ident>)?($($argument:ty),*) -> $result:ty;)*) => {
        /// These only turn a forgotten `outputs` into a message that says so.
        #[doc(hidden)]
        impl<S: Signature, Constants> Bound<S, Constants, NeedsOutputs> {$(
            pub fn $method$(<$device: Device>)?(&self, $(_: $argument),*) -> Result<$result, Error>
            where
                S: HasOutputs,
            {
                unreachable!("`HasOutputs` has no implementation")
            }
        )*}
    };
}

needs_outputs! {
    jacobian(S::Input<'_>) -> CsMat<S::Entry>;
    compile<D>(&D, S::Input<'_>) -> Compiled<S, D>;
    compile_with<D>(&D, S::Input<'_>, Options) -> Compiled<S, D>;
    compile_value<D>(&D, S::Input<'_>) -> super::CompiledValue<S, D>;
    compile_jvp<D>(&D, S::Input<'_>, &[S::Real]) -> super::CompiledProduct<S, D>;
    compile_vjp<D>(&D, S::Input<'_>, &[S::Real]) -> super::CompiledProduct<S, D>;
    compile_lagrangian<D>(&D, S::Input<'_>, &[S::Real], Options) -> super::CompiledHessian<S, D>;
    compile_pullback<D>(&D, S::Input<'_>, sprs::CsMatView<'_, S::Entry>) -> super::CompiledPullback<S, D>;
    prepare(S::Input<'_>) -> Plan<S>;
    prepare_with(S::Input<'_>, Options) -> Plan<S>;
    jvp(S::Input<'_>, &[S::Real]) -> Vec<S::Real>;
    vjp(S::Input<'_>, &[S::Real]) -> Vec<S::Real>;
    linearize(S::Input<'_>) -> super::Linearization<S>;
    prepare_lagrangian(S::Input<'_>, &[S::Real], Options) -> super::HessianPlan<S>;
    pullback(S::Input<'_>, sprs::CsMatView<'_, S::Entry>) -> super::Pullback<S>;
}

impl<S, Constants: Clone, Outputs> Clone for Bound<S, Constants, Outputs> {
    fn clone(&self) -> Self {
        Self { constants: self.constants.clone(), ..*self }
    }
}

impl<S, Constants: Copy, Outputs> Copy for Bound<S, Constants, Outputs> {}

impl<S, Constants, Outputs> fmt::Debug for Bound<S, Constants, Outputs> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = std::any::type_name::<S>();
        f.debug_struct("Bound")
            .field("function", &function)
            .field("outputs", &self.outputs)
            .finish_non_exhaustive()
    }
}

/// The sealed side of [`Function`].
pub trait Runs<S: Signature> {
    /// The length given to `outputs`.
    fn output_length(&self) -> Option<usize>;

    fn list_parameters(&self, each: &mut dyn FnMut(&[S::Real]));

    /// The arguments of `bind`, with the parameters in the order of `parameters(..)`.
    fn list_arguments(&self, each: &mut dyn FnMut(BoundArgument));

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, S::Real, M>,
        outputs: Outputs<'_, S::Real, M>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error>;
}

impl<S: Model<Constants>, Constants> Runs<S> for Bound<S, Constants> {
    fn output_length(&self) -> Option<usize> {
        self.outputs
    }

    fn list_parameters(&self, each: &mut dyn FnMut(&[S::Real])) {
        S::parameters(&self.constants, each);
    }

    fn list_arguments(&self, each: &mut dyn FnMut(BoundArgument)) {
        S::arguments(&self.constants, each);
    }

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, S::Real, M>,
        outputs: Outputs<'_, S::Real, M>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error> {
        S::run(&self.constants, inputs, outputs, scratch)
    }
}

impl<S: Signature, F: Runs<S>> Runs<S> for &F {
    fn output_length(&self) -> Option<usize> {
        F::output_length(self)
    }

    fn list_parameters(&self, each: &mut dyn FnMut(&[S::Real])) {
        F::list_parameters(self, each);
    }

    fn list_arguments(&self, each: &mut dyn FnMut(BoundArgument)) {
        F::list_arguments(self, each);
    }

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, S::Real, M>,
        outputs: Outputs<'_, S::Real, M>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error> {
        F::run(self, inputs, outputs, scratch)
    }
}

/// The function `S` with its constants bound, ready to be differentiated.
///
/// ```
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian]
/// fn springs(x: &[f64], stiffness: f64) -> Vec<f64> {
///     x.windows(2).map(|pair| stiffness * (pair[1] - pair[0])).collect()
/// }
///
/// let j = springs::bind(2.0).jacobian(&[0.0, 1.0, 3.0])?;
/// assert_eq!((j.shape(), j.data()), ((2, 3), &[-2.0, 2.0, -2.0, 2.0][..]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the function `{S}` with its constants bound",
    note = "pass what that function's `bind(..)` returns; an in-place function also needs `.outputs(length)`"
)]
pub trait Function<S: Signature>: Runs<S> + Sized {
    /// The Jacobian at `x`. For more than one point, [`prepare`](Self::prepare) is much faster.
    ///
    /// # Errors
    /// As for [`prepare_with`](Self::prepare_with).
    fn jacobian(&self, x: S::Input<'_>) -> Result<CsMat<S::Entry>, Error> {
        self.prepare_with(x, Options::once()).map(Plan::into_jacobian)
    }

    /// Finds the pattern, colors it and allocates. The plan holds the results at `x`.
    ///
    /// # Errors
    /// As for [`prepare_with`](Self::prepare_with).
    fn prepare(&self, x: S::Input<'_>) -> Result<Plan<S>, Error> {
        self.prepare_with(x, Options::default())
    }

    /// [`prepare`](Self::prepare) with other than the default options.
    ///
    /// # Errors
    /// If the function fails or drops a derivative, or `x` or the options do not fit it.
    fn prepare_with(&self, x: S::Input<'_>, options: Options) -> Result<Plan<S>, Error> {
        Plan::new(self, x, options)
    }

    /// Records the function at `x`, and turns it and its Jacobian into kernels for `device`.
    ///
    /// This takes longer than [`prepare`](Self::prepare), and each evaluation is several times faster.
    /// The plan holds the results at `x`.
    ///
    /// # Errors
    /// If the function fails, drops a derivative or does what kernels cannot, or if the device fails.
    fn compile<D: Device>(&self, device: &D, x: S::Input<'_>) -> Result<Compiled<S, D>, Error> {
        self.compile_with(device, x, Options::default())
    }

    /// [`compile`](Self::compile) with other than the default options: `csc`, `diagonal` or `pattern`.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile), and for an option that only a prepared plan can follow.
    fn compile_with<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        options: Options,
    ) -> Result<Compiled<S, D>, Error> {
        Compiled::new(self, device, x, &options)
    }

    /// Compares the real Jacobian and Hessian at `x` with finite differences. The result names the worst entry of
    /// each, and the line at fault if a [strict](Options::strict) plan would.
    ///
    /// Run it first on a new model, at the points where a solve starts and ends. It is also the way to test a slope stated with `#[differentiable(slope(..) = ..)]`.
    ///
    /// ```
    /// use sparse_jacobian::prelude::*;
    ///
    /// #[differentiable(slope(x) = 2.0 * x)] // wrong
    /// fn cube(x: f64) -> f64 {
    ///     x * x * x
    /// }
    ///
    /// #[sparse_jacobian]
    /// fn model(x: &[f64]) -> [f64; 2] {
    ///     [x[0] * x[1], cube(x[0])]
    /// }
    ///
    /// assert_eq!(model::bind().check(&[2.0, 3.0])?.worst_entry(), Some((1, 0)));
    /// # Ok::<(), sparse_jacobian::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`prepare_with`](Self::prepare_with).
    fn check(&self, x: S::Input<'_>) -> Result<Comparison, Error>
    where
        S: Signature<Entry = <S as Signature>::Real>,
    {
        super::prepared::check::check(self, x)
    }
}

impl<S: Model<Constants>, Constants> Function<S> for Bound<S, Constants> {}
