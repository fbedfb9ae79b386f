//! The lengths of the parameters that a plan was made with, which later ones must have too.

use crate::base::Error;
use crate::plan::{Runs, Signature};

/// The name and the number of reals of each parameter, in the order of `parameters(..)`.
pub(crate) struct ParameterLengths(Vec<(&'static str, usize)>);

impl ParameterLengths {
    pub(crate) fn of<S: Signature>(f: &impl Runs<S>) -> Self {
        let (mut names, mut lengths) = (Vec::new(), Vec::new());
        f.list_arguments(&mut |argument| names.extend(argument.is_parameter.then_some(argument.name)));
        f.list_parameters(&mut |reals| lengths.push(reals.len()));
        // Where the parameters have become the unknowns, the former inputs take their place.
        Self(names.into_iter().chain(std::iter::repeat("input")).zip(lengths).collect())
    }

    /// The reals of all parameters.
    pub(crate) fn total(&self) -> usize {
        self.0.iter().map(|&(_, length)| length).sum()
    }

    /// Fails unless `list` gives as many parameters, of the same lengths.
    pub(crate) fn check<T>(&self, list: impl FnOnce(&mut dyn FnMut(&[T]))) -> Result<(), Error> {
        let (mut count, mut misfit) = (0, None);
        list(&mut |reals| {
            let own = self.0.get(count).filter(|&&(_, length)| length != reals.len());
            misfit = misfit.or(own.map(|&(name, length)| (name, length, reals.len())));
            count += 1;
        });
        let message = match misfit {
            _ if count != self.0.len() => {
                let names = Vec::from_iter(self.0.iter().map(|&(name, _)| name)).join(", ");
                format!("{count} given for `parameters({names})`; pass one bare, or a tuple in that order")
            }
            Some((name, expected, found)) => format!(
                "`{name}` has {found} reals in place of {expected}; pass that many, or make a plan for the new length"
            ),
            None => return Ok(()),
        };
        Err(Error::ParameterShape { message })
    }
}
