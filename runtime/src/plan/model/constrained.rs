//! An objective and its constraints as one function.

use std::marker::PhantomData;

use crate::active::{Active, Mode};
use crate::base::Error;
use crate::plan::function::Runs;
use crate::plan::{BoundArgument, Function, Inputs, Outputs, RealSignature, Signature};

/// The [`Signature`] of a [`Constrained`] function whose parts have the signatures `A` and `B`.
#[derive(Debug)]
pub struct Stacked<A, B>(PhantomData<(A, B)>);

/// One function whose outputs are `objective` and then `constraints`, which take the same input.
///
/// Its parameters are those of the objective and then those of the constraints. What the two have in common is
/// computed twice, so one function for both can be faster.
///
/// ```
/// use sparse_jacobian::{nlp::constrained, prelude::*};
///
/// #[sparse_jacobian]
/// fn area(sides: &[f64]) -> f64 {
///     sides[0] * sides[1]
/// }
///
/// #[sparse_jacobian]
/// fn fence(sides: &[f64], length: f64) -> [f64; 1] {
///     [2.0 * sides[0] + sides[1] - length]
/// }
///
/// let plan = constrained(area::bind(), fence::bind(10.0)).prepare(&[2.0, 3.0])?;
/// assert_eq!((plan.value(), plan.jacobian().data()), (&[6.0, -3.0][..], &[3.0, 2.0, 2.0, 1.0][..]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub fn constrained<F, G>(objective: F, constraints: G) -> Constrained<F, G> {
    Constrained { objective, constraints }
}

impl<A: RealSignature<f64>, B: RealSignature<f64>> Signature for Stacked<A, B> {
    type Real = f64;
    type Input<'a> = &'a [f64];
    type Output = f64;
    type Entry = f64;
    /// The outputs of one function at a time, and what each needs itself.
    type Scratch<M: Mode> = (Vec<Active<f64, M>>, A::Scratch<M>, B::Scratch<M>);
}

/// An objective with its constraints, from [`constrained`]. It is a [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Constrained<F, G> {
    objective: F,
    constraints: G,
}

impl<A: RealSignature<f64>, B: RealSignature<f64>, F: Runs<A>, G: Runs<B>> Runs<Stacked<A, B>>
    for Constrained<F, G>
{
    fn output_length(&self) -> Option<usize> {
        self.constraints.output_length().map(|length| length.saturating_add(1))
    }

    fn list_parameters(&self, each: &mut dyn FnMut(&[f64])) {
        self.objective.list_parameters(each);
        self.constraints.list_parameters(each);
    }

    fn list_arguments(&self, each: &mut dyn FnMut(BoundArgument)) {
        self.objective.list_arguments(each);
        self.constraints.list_arguments(each);
    }

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, f64, M>,
        outputs: Outputs<'_, f64, M>,
        (part, first, second): &mut <Stacked<A, B> as Signature>::Scratch<M>,
    ) -> Result<(), Error> {
        let mut count = 0;
        self.objective.list_parameters(&mut |reals| count += reals.len());
        let (own, rest) = inputs.parameters.split_at_checked(count).unwrap_or_default();
        let with =
            |parameters| Inputs { numbers: inputs.numbers, parameters, lengths: inputs.lengths.clone() };

        run_part(&self.objective, with(own), part, first)?;
        Error::check_scalar(part.len())?;
        let objective = part[0];
        run_part(&self.constraints, with(rest), part, second)?;
        part.insert(0, objective);
        outputs.write::<Vec<f64>, f64>(part)
    }
}

fn run_part<S: RealSignature<f64>, M: Mode>(
    f: &impl Runs<S>,
    inputs: Inputs<'_, f64, M>,
    numbers: &mut Vec<Active<f64, M>>,
    scratch: &mut S::Scratch<M>,
) -> Result<(), Error> {
    numbers.clear();
    numbers.resize(f.output_length().unwrap_or(0), Active::default());
    f.run(inputs, Outputs { numbers, open: true }, scratch)
}

impl<A: RealSignature<f64>, B: RealSignature<f64>, F: Runs<A>, G: Runs<B>> Function<Stacked<A, B>>
    for Constrained<F, G>
{
}
