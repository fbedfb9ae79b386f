//! The closures that bind a function at a time, and where the parameters go in what they bind.
//!
//! A closure is plain code, so no derivative passes through it. It is called twice instead, with the user's parameters and
//! with a *probe*, a copy in which each number is a distinct tag. The tags show which of the function's declared reals
//! is which parameter, and any other difference shows a use that would be lost. New values then replace those reals
//! after binding.

use std::any::Any;
use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use super::unfit;
use crate::base::Error;
use crate::plan::{
    BoundArgument, Fingerprint, Function, ParameterSet, ParameterValues, RealSignature, Rebound,
};

/// A closure of an `Ode`.
pub trait Bind<S: RealSignature<f64>> {
    const HAS_PARAMETERS: bool;

    /// The function at the time `t`, with these numbers for the parameters.
    fn bound(&self, t: f64, parameters: &[f64]) -> Result<impl Function<S>, Error>;

    /// For each real that the function declares, the parameter that it is.
    fn sources(&self) -> &[Option<usize>];
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> Bind<S> for B {
    const HAS_PARAMETERS: bool = false;

    fn bound(&self, t: f64, _: &[f64]) -> Result<impl Function<S>, Error> {
        Ok(self(t))
    }

    fn sources(&self) -> &[Option<usize>] {
        &[]
    }
}

/// The closure `C` of an [`Ode`](super::Ode) with the parameters `P`, from
/// [`with_parameters`](super::Ode::with_parameters).
pub struct WithParameters<'p, P, C> {
    closure: C,
    pub(super) parameters: Probed<'p, P>,
    sources: Vec<Option<usize>>,
    /// The last time at which the sources were confirmed.
    confirmed: Cell<f64>,
}

impl<'p, P, C> WithParameters<'p, P, C> {
    pub(super) fn new<S, F>(closure: C, parameters: Probed<'p, P>, t0: f64) -> Result<Self, Error>
    where
        S: RealSignature<f64>,
        C: Fn(f64, &'p P) -> F,
        F: Function<S>,
    {
        let sources = parameters.sources(&closure(t0, parameters.given), &closure(t0, parameters.probe))?;
        Ok(Self { closure, parameters, sources, confirmed: t0.into() })
    }
}

impl<'p, S: RealSignature<f64>, P, C: Fn(f64, &'p P) -> F, F: Function<S>> Bind<S>
    for WithParameters<'p, P, C>
{
    const HAS_PARAMETERS: bool = true;

    fn bound(&self, t: f64, numbers: &[f64]) -> Result<impl Function<S>, Error> {
        let f = (self.closure)(t, self.parameters.given);
        if t != self.confirmed.get() {
            if self.parameters.sources(&f, &(self.closure)(t, self.parameters.probe))? != self.sources {
                return Err(unfit(format!(
                    "at t = {t}, the closure hands on other parameters than at the start; \
                     pass the time and all of them, and choose in the function"
                )));
            }
            self.confirmed.set(t);
        }
        let mut parameters = ParameterValues::of(&f);
        for (real, source) in parameters.reals_mut().zip(&self.sources) {
            *real = source.map_or(*real, |source| numbers[source]);
        }
        Ok(Rebound { f, parameters })
    }

    fn sources(&self) -> &[Option<usize>] {
        &self.sources
    }
}

/// The bits of the first tag, an arbitrary number near 1.2. The others follow it.
const FIRST_TAG: u64 = 0x3FF3_C6EF_372F_E94F;

/// The user's parameters and their probe.
#[derive(Clone)]
pub(super) struct Probed<'p, P> {
    pub(super) given: &'p P,
    numbers: Vec<f64>,
    probe: &'p P,
}

fn layout(parameters: &impl ParameterSet) -> Fingerprint {
    Fingerprint::of_layout::<f64>(|visitor| parameters.visit(visitor))
}

impl<'p, P: ParameterSet + Clone + Sync + 'static> Probed<'p, P> {
    pub(super) fn new(given: &'p P) -> Self {
        // What a closure returns borrows from its argument. Rust infers no closure that does so for every lifetime, so
        // the probe must live as long as the user's value. Probes are kept for good, one for each type and layout.
        static PROBES: Mutex<Vec<(Fingerprint, &(dyn Any + Sync))>> = Mutex::new(Vec::new());

        let (numbers, layout) = (given.numbers(), layout(given));
        let mut probes = PROBES.lock().unwrap_or_else(PoisonError::into_inner);
        let mut alike = probes.iter().filter(|&&(own, _)| own == layout);
        let probe = alike.find_map(|&(_, probe)| (probe as &dyn Any).downcast_ref()).unwrap_or_else(|| {
            let mut probe = Box::new(given.clone());
            let tags: Vec<f64> = (FIRST_TAG..).take(numbers.len()).map(f64::from_bits).collect();
            P::set_numbers(&mut probe, &tags).expect("a clone has as many numbers");
            let probe: &'static P = Box::leak(probe);
            probes.push((layout, probe));
            probe
        });
        Self { given, numbers, probe }
    }
}

impl<P> Probed<'_, P> {
    /// Fails unless `other` differs from the given parameters in nothing but its numbers.
    pub(super) fn check_layout(&self, other: &P) -> Result<(), Error>
    where
        P: ParameterSet,
    {
        let given =
            BoundArgument { name: "parameters", is_parameter: true, fingerprint: Some(layout(self.given)) };
        given.check(Some(layout(other)))
    }

    /// For each real that a function declares, the parameter that it is, from the function as it is bound to the given
    /// parameters and to the probe.
    fn sources<S: RealSignature<f64>, F: Function<S>>(
        &self,
        given: &F,
        probed: &F,
    ) -> Result<Vec<Option<usize>>, Error> {
        let [(arguments, lists), (probed_arguments, probed_lists)] = [given, probed].map(|f| {
            let (mut arguments, mut lists) = (Vec::new(), Vec::new());
            f.list_arguments(&mut |argument| arguments.push(argument));
            f.list_parameters(&mut |reals| {
                lists.push(Vec::from_iter(reals.iter().map(|real| real.to_bits())))
            });
            (arguments, lists)
        });
        for (own, other) in arguments.iter().zip(probed_arguments).filter(|(own, _)| !own.is_parameter) {
            own.check(other.fingerprint).map_err(|error| match error {
                Error::ConstantChanged { argument, .. } => unfit(format!(
                    "the argument `{argument}` comes from the parameters, and would be held constant; \
                     declare it with `#[sparse_jacobian(parameters({argument}))]`"
                )),
                other => other,
            })?;
        }
        let mut sources = Vec::new();
        let declared = arguments.iter().filter(|argument| argument.is_parameter);
        for (BoundArgument { name, .. }, (own, probed)) in declared.zip(lists.iter().zip(&probed_lists)) {
            let source = |(&own, &probed): (&u64, &u64)| {
                let index = usize::try_from(probed.wrapping_sub(FIRST_TAG)).ok();
                let source = index
                    .filter(|&index| self.numbers.get(index).is_some_and(|number| number.to_bits() == own));
                (source.is_some() || own == probed).then_some(source)
            };
            let found = own.iter().zip(probed).map(source).collect::<Option<Vec<_>>>();
            sources.extend(found.filter(|_| own.len() == probed.len()).ok_or_else(|| {
                unfit(format!(
                    "the closure computes the argument `{name}` from the parameters, which would lose a derivative; \
                     pass them as they are, and compute in the function"
                ))
            })?);
        }
        Ok(sources)
    }
}
