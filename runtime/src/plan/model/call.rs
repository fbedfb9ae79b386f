//! What every kind of plan does around a run of the twin.

use num_traits::Float;

use super::signature::Slices;
use crate::active::{Active, Mode, Parts, catching_faults};
use crate::base::{Error, limits, memory};
use crate::ops::Real;
use crate::plan::function::Runs;
use crate::plan::{Inputs, Outputs, Signature};

/// The length of each input, in elements, unless the problem is too large.
pub(crate) fn lengths<S: Signature>(f: &impl Runs<S>, x: impl Slices<S::Real>) -> Result<Vec<usize>, Error> {
    limits::UNKNOWNS.check(unknowns(x))?;
    limits::OUTPUTS.check(f.output_length().unwrap_or(0).saturating_mul(S::Output::PARTS))?;
    Ok(x.reals().map(|(values, parts)| values.len() / parts).collect())
}

/// The number of reals in the input.
pub(crate) fn unknowns<T: Real>(x: impl Slices<T>) -> usize {
    x.reals().map(|(values, _)| values.len()).sum()
}

/// Whether a real of the input is so large that its cube overflows.
pub(crate) fn has_huge<T: Real>(x: impl Slices<T>) -> bool {
    let huge = T::of(if size_of::<T>() == 4 { 7e12 } else { 5e102 });
    // With no early exit, the loop is vectorized.
    x.reals().any(|(values, _)| values.iter().fold(false, |any, value| any | (value.abs() > huge)))
}

/// The reals of the input, end to end.
pub(crate) fn flattened<T: Real>(x: impl Slices<T>) -> Result<Vec<T>, Error> {
    let mut reals = memory::with_capacity(unknowns(x))?;
    x.reals().for_each(|(values, _)| reals.extend(values));
    Ok(reals)
}

/// Compares `x` and `f` with a plan's `lengths` and its number of outputs, all in elements.
pub(crate) fn check_lengths<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    lengths: &[usize],
    outputs: usize,
) -> Result<(), Error> {
    for (input, ((values, parts), &expected)) in x.reals().zip(lengths).enumerate() {
        if values.len() / parts != expected {
            return Err(Error::InputLength { input, expected, found: values.len() / parts });
        }
    }
    match f.output_length() {
        Some(found) if found != outputs => Err(Error::OutputLength { expected: outputs, found }),
        _ => Ok(()),
    }
}

/// Sets the values of `inputs`, and leaves their seeds.
pub(crate) fn load<T: Real, M: Mode>(inputs: &mut [Active<T, M>], x: impl Slices<T>) {
    let mut inputs = inputs.iter_mut();
    for (values, _) in x.reals() {
        values.iter().zip(&mut inputs).for_each(|(&value, input)| input.value = value);
    }
}

/// Runs the twin on `outputs` of zeros, whose number is known.
pub(crate) fn run_into<S: Signature, M: Mode>(
    f: &impl Runs<S>,
    inputs: Inputs<'_, S::Real, M>,
    outputs: &mut Vec<Active<S::Real, M>>,
    scratch: &mut S::Scratch<M>,
) -> Result<(), Error> {
    catching_faults(|| f.run(inputs, Outputs { numbers: outputs, open: false }, scratch))
}

/// Runs the twin, and returns as many outputs as it turns out to have.
pub(crate) fn run_first<S: Signature, M: Mode>(
    f: &impl Runs<S>,
    inputs: Inputs<'_, S::Real, M>,
    scratch: &mut S::Scratch<M>,
) -> Result<Vec<Active<S::Real, M>>, Error> {
    let mut outputs = memory::filled(Active::default(), f.output_length().unwrap_or(0) * S::Output::PARTS)?;
    catching_faults(|| f.run(inputs, Outputs { numbers: &mut outputs, open: true }, scratch))?;
    limits::OUTPUTS.check(outputs.len()).map(|()| outputs)
}

/// The function's value at `reals`, which are constants of the mode `M`.
pub(crate) fn value<S: Signature, M: Mode>(
    f: &impl Runs<S>,
    reals: &[S::Real],
    lengths: &[usize],
) -> Result<Vec<S::Real>, Error> {
    let inputs = memory::collect(reals.iter().copied().map(Active::<_, M>::constant))?;
    let outputs = run_first(f, Inputs::new(&inputs, lengths), &mut Default::default())?;
    memory::collect(outputs.iter().map(|output| output.value))
}

/// Something that holds results.
pub(crate) trait Invalidate: Sized {
    /// Overwrites all results with NaN.
    fn invalidate(&mut self);

    /// Runs `evaluate`. If that fails, or the user's function panics, the results are NaN.
    fn whole_or_nan(&mut self, evaluate: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        struct NanOnDrop<'a, P: Invalidate>(&'a mut P);

        impl<P: Invalidate> Drop for NanOnDrop<'_, P> {
            fn drop(&mut self) {
                self.0.invalidate();
            }
        }

        let attempt = NanOnDrop(self);
        evaluate(attempt.0)?;
        std::mem::forget(attempt);
        Ok(())
    }
}

impl<T: Float> Invalidate for Vec<T> {
    fn invalidate(&mut self) {
        self.fill(T::nan());
    }
}
