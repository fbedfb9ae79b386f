//! What a table is made from: its checks, and the coefficients that it gives.

use super::splines::Method;
use crate::base::Error;

#[derive(PartialEq)]
pub(super) struct TableData<const D: usize> {
    pub(super) method: Method,
    pub(super) knots: [Vec<f64>; D],
    /// The last axis varies fastest.
    pub(super) values: Vec<f64>,
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::InvalidTable { message: message() }) }
}

fn check_finite(name: &str, numbers: &[f64]) -> Result<(), Error> {
    numbers.iter().enumerate().try_for_each(|(k, number)| {
        require(number.is_finite(), || format!("`{name}[{k}]` is {number}; give only finite numbers"))
    })
}

impl<const D: usize> TableData<D> {
    pub(super) fn new(method: Method, knots: [&[f64]; D], values: &[f64]) -> Self {
        Self { method, knots: knots.map(<[f64]>::to_vec), values: values.to_vec() }
    }

    pub(super) fn rounded_to_f32(&self) -> Self {
        let rounded = |numbers: &Vec<f64>| numbers.iter().map(|&number| f64::from(number as f32)).collect();
        Self { method: self.method, knots: self.knots.each_ref().map(rounded), values: rounded(&self.values) }
    }

    /// The messages name the constructors' arguments.
    pub(super) fn check(&self) -> Result<(), Error> {
        let names: &[&str] = if D == 1 { &["knots"] } else { &["x_knots", "y_knots"] };
        for (knots, name) in self.knots.iter().zip(names) {
            require(knots.len() >= 2, || format!("`{name}` has length {}; give two or more", knots.len()))?;
            check_finite(name, knots)?;
            for (pair, k) in knots.windows(2).zip(1..) {
                require(pair[0] < pair[1], || {
                    let (before, own) = (pair[0], pair[1]);
                    format!(
                        "`{name}[{k}]` is {own:?}, which is not above the {before:?} before it; \
                         sort the points, and give each knot once"
                    )
                })?;
            }
        }
        let lengths = self.knots.each_ref().map(Vec::len);
        require(lengths.into_iter().try_fold(1, usize::checked_mul) == Some(self.values.len()), || {
            let (found, shape) = (self.values.len(), lengths.map(|len| len.to_string()).join(" x "));
            format!("`values` has length {found} for {shape} knots; give one value for each")
        })?;
        check_finite("values", &self.values)
    }

    /// Fails if a width or any of the `numbers` that were derived from the data is out of range.
    pub(super) fn check_range(&self, numbers: &[f64]) -> Result<(), Error> {
        let spans = self.knots.iter().map(|knots| knots[knots.len() - 1] - knots[0]);
        require(spans.chain(numbers.iter().copied()).all(f64::is_finite), || {
            "a distance or a slope between its points is out of range; give the knots or the values in other units"
                .into()
        })
    }

    /// Those of each cell in turn. On a grid they are a tensor product: each coefficient along the second axis is
    /// fitted along the first.
    pub(super) fn coefficients(&self) -> Vec<f64> {
        let (method, terms) = (self.method, self.method.terms());
        let [first, second] = &self.knots[..] else { return method.fit(&self.knots[0], &self.values) };
        let rows: Vec<_> = self.values.chunks(second.len()).map(|row| method.fit(second, row)).collect();
        let column = |k: usize| method.fit(first, &Vec::from_iter(rows.iter().map(|row| row[k])));
        let columns: Vec<_> = (0..rows[0].len()).map(column).collect();
        let mut coefficients = Vec::with_capacity(columns.len() * columns[0].len());
        for piece in 0..=first.len() {
            for cell in columns.chunks(terms) {
                for power in 0..terms {
                    coefficients.extend(cell.iter().map(|column| column[piece * terms + power]));
                }
            }
        }
        coefficients
    }
}
