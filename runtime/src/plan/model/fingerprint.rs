//! Tells whether a bound function still has the constants that a compiled plan has taken a snapshot of.
//!
//! Numbers count by their bits and references by their address, which is enough while the first function's borrows
//! last. A change behind a shared reference, through a `Cell` or a lock, escapes. So does one in a `static`.

#![allow(missing_docs, reason = "it is hidden from users")]

use std::any::{Any, TypeId};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::Error;
use crate::plan::{Listed, Runs, Signature};
use crate::support::Visitor;

/// What is fixed about one argument of `bind`: all of a constant, and the layout of a parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fingerprint {
    hash: u64,
    /// Whether it leaves out a part that cannot be looked into.
    is_partial: bool,
}

/// Makes a [`Fingerprint`] of the parts that it visits.
pub struct Fingerprinter {
    hasher: DefaultHasher,
    is_partial: bool,
    /// The type of the numbers that may change.
    variable: Option<TypeId>,
}

impl Fingerprint {
    pub fn of(visit: impl FnOnce(&mut Fingerprinter)) -> Self {
        Self::taken(None, visit)
    }

    /// A fingerprint that leaves out the values of the numbers of type `T`.
    pub(crate) fn of_layout<T: Any>(visit: impl FnOnce(&mut Fingerprinter)) -> Self {
        Self::taken(Some(TypeId::of::<T>()), visit)
    }

    fn taken(variable: Option<TypeId>, visit: impl FnOnce(&mut Fingerprinter)) -> Self {
        let mut visitor = Fingerprinter { hasher: DefaultHasher::new(), is_partial: false, variable };
        visit(&mut visitor);
        Self { hash: visitor.hasher.finish(), is_partial: visitor.is_partial }
    }
}

impl Visitor for Fingerprinter {
    fn number<N: Any>(&mut self, number: &N) {
        if self.variable != Some(TypeId::of::<N>()) {
            let number: &dyn Any = number;
            self.layout(number.downcast_ref::<f64>().map(|number| number.to_bits()));
            self.layout(number.downcast_ref::<f32>().map(|number| number.to_bits()));
        }
    }

    fn layout(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    fn opaque(&mut self) {
        self.is_partial = true;
    }
}

/// One argument of `bind`.
#[derive(Clone, Copy, Debug)]
pub struct BoundArgument {
    pub name: &'static str,
    pub is_parameter: bool,
    /// A parameter that is only numbers has none.
    pub fingerprint: Option<Fingerprint>,
}

impl BoundArgument {
    /// Fails unless an argument with the fingerprint `other` is known to equal this one, where that is fixed.
    pub(crate) fn check(&self, other: Option<Fingerprint>) -> Result<(), Error> {
        let Self { name: argument, is_parameter, .. } = *self;
        match other {
            Some(other) if self.fingerprint != Some(other) => {
                Err(Error::ConstantChanged { argument, is_parameter })
            }
            Some(Fingerprint { is_partial: true, .. }) => Err(Error::NotComparable { argument }),
            _ => Ok(()),
        }
    }
}

/// The arguments of a bound function, as a plan was made with them.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot(Vec<BoundArgument>);

impl Snapshot {
    pub(crate) fn of<S: Signature>(f: &impl Runs<S>) -> Self {
        let mut arguments = Vec::new();
        f.list_arguments(&mut |argument| arguments.push(argument));
        Self(arguments)
    }

    /// Fails unless `f` differs in nothing but the numbers of its parameters.
    pub(crate) fn check<S: Signature>(&self, f: &impl Runs<S>) -> Result<(), Error> {
        compare(self.0.iter(), |each| f.list_arguments(&mut |argument| each(argument.fingerprint)))
    }

    /// Fails unless `values` differ from the parameters in nothing but their numbers.
    pub(crate) fn check_parameters<T>(&self, values: &impl Listed<T>) -> Result<(), Error> {
        compare(self.0.iter().filter(|argument| argument.is_parameter), |each| values.layouts(each))
    }
}

/// Compares the `arguments` with the fingerprints that `list` gives.
fn compare<'a>(
    mut arguments: impl Iterator<Item = &'a BoundArgument>,
    list: impl FnOnce(&mut dyn FnMut(Option<Fingerprint>)),
) -> Result<(), Error> {
    let mut outcome = Ok(());
    list(&mut |other| {
        if let (Some(argument), Ok(())) = (arguments.next(), &outcome) {
            outcome = argument.check(other);
        }
    });
    outcome
}
