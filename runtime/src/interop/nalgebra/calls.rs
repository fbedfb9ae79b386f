//! Lets a decomposition in a marked function become a call, as a helper that decides on values would.
//!
//! Matrices pass as lists of numbers, so that one set of types serves every shape.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, Storage};

use super::scalar::NalgebraReal;
use crate::active::{Active, Mode, Statements};
use crate::base::Site;
use crate::calls::{CallJet, Outline, OwnedKind, RowArguments, RowMode, RowResults, Taped, intercepts};

/// A matrix by columns, with its numbers of rows and columns.
pub(super) type FlatMatrix<T, M> = (Vec<Active<T, M>>, usize, usize);
/// Two matrices, and a choice that is up to the decomposition.
pub(super) type FlatArguments<T, M> = (FlatMatrix<T, M>, FlatMatrix<T, M>, bool);
/// The entries of all results, end to end.
pub(super) type FlatResults<T, M> = Option<Vec<Active<T, M>>>;

pub(super) fn flat<T: NalgebraReal, M: Mode, R: Dim, C: Dim>(
    matrix: &Matrix<Active<T, M>, R, C, impl Storage<Active<T, M>, R, C>>,
) -> FlatMatrix<T, M> {
    (matrix.iter().copied().collect(), matrix.nrows(), matrix.ncols())
}

/// The matrix of the next entries.
pub(super) fn taken<T: NalgebraReal, M: Mode, R: Dim, C: Dim>(
    entries: &mut impl Iterator<Item = Active<T, M>>,
    (rows, cols): (R, C),
) -> OMatrix<Active<T, M>, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    OMatrix::from_iterator_generic(rows, cols, entries.take(rows.value() * cols.value()))
}

pub(super) fn shaped<T: NalgebraReal, M: Mode, R: Dim, C: Dim>(
    (entries, rows, cols): &FlatMatrix<T, M>,
) -> OMatrix<Active<T, M>, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    taken(&mut entries.iter().copied(), (R::from_usize(*rows), C::from_usize(*cols)))
}

/// Runs `$body` on `$flat`, which are [`FlatArguments`]. What it captures must be the same for each call at `$site`.
macro_rules! called {
    ($name:expr, $site:expr, $flat:expr, |$arguments:pat_param| $body:expr) => {
        super::calls::call(
            $name,
            $site,
            $flat,
            |$arguments| $body,
            move |$arguments| $body,
            move |$arguments| $body,
        )
    };
}

pub(super) use called;

pub(super) fn call<T: NalgebraReal, M: Mode>(
    name: &'static str,
    site: Site,
    arguments: FlatArguments<T, M>,
    traced: impl FnOnce(&FlatArguments<T, M>) -> FlatResults<T, M>,
    jet: impl Fn(&FlatArguments<T, CallJet>) -> FlatResults<T, CallJet> + Send + Sync + 'static,
    taped: impl Fn(&FlatArguments<T, Taped>) -> FlatResults<T, Taped> + Send + Sync + 'static,
) -> FlatResults<T, M> {
    if !intercepts(site) {
        return traced(&arguments);
    }
    let argument = OwnedKind.rule::<M, _>(&arguments).numbers().moved(&arguments);
    let outline = Outline::begin(site, name, [], [argument], for_rows(site, jet), for_rows(site, taped));
    // A twin would ask once more as it starts.
    intercepts(site);
    let mut results = traced(&arguments);
    outline.finish(Some(&mut results));
    results
}

fn for_rows<T: NalgebraReal, N: RowMode>(
    site: Site,
    decompose: impl Fn(&FlatArguments<T, N>) -> FlatResults<T, N>,
) -> impl Fn(&RowArguments<'_, N>, &mut RowResults<'_, N>) -> Option<()> {
    move |row, results| {
        let (arguments, _statement) = (OwnedKind.shared(row, 0)?, Statements::enter_at(site));
        if results.are_wanted() {
            let mut own = decompose(arguments);
            if !results.take(Some(&mut own), None) {
                return results.reject(Some("None".into()));
            }
        }
        Some(())
    }
}
