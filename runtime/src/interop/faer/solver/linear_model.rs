//! The linear model of a residual, and the measures that a search takes of it.

use faer::ColRef;
use sprs::{CsMatView, CsVecView};

/// The relative error that rounding may leave in a residual or its length.
pub(super) const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// The residual's linear model `r + J p` at the best point.
pub(super) struct LinearModel<'a> {
    pub(super) residuals: &'a [f64],
    pub(super) jacobian: CsMatView<'a, f64>,
    /// `Jᵀ r`.
    pub(super) gradient: Vec<f64>,
    /// The weight of each unknown, which is positive.
    pub(super) scales: Vec<f64>,
    /// The length of each column, and the greatest that it has had.
    pub(super) lengths: Vec<f64>,
    pub(super) longest: &'a [f64],
}

impl<'a> LinearModel<'a> {
    /// The model with weighted or with equal scales. It also updates the `longest` columns.
    pub(super) fn new(
        residuals: &'a [f64],
        jacobian: CsMatView<'a, f64>,
        longest: &'a mut [f64],
        is_weighted: bool,
    ) -> Self {
        let slope =
            |column: CsVecView<'_, f64>| column.iter().map(|(row, entry)| entry * residuals[row]).sum();
        let gradient = jacobian.outer_iterator().map(slope).collect();
        let lengths: Vec<f64> = jacobian.outer_iterator().map(|column| norm(column.data())).collect();
        longest.iter_mut().zip(&lengths).for_each(|(longest, &length)| *longest = longest.max(length));
        let mut model = Self { residuals, jacobian, gradient, scales: Vec::new(), lengths, longest };
        model.weigh(is_weighted);
        model
    }

    pub(super) fn weigh(&mut self, is_weighted: bool) {
        self.scales =
            self.longest.iter().map(|&own| if is_weighted && own > 0.0 { own } else { 1.0 }).collect();
    }

    /// The weighted length of a step or a point.
    pub(super) fn length(&self, step: &[f64]) -> f64 {
        weighted_norm(step, &self.scales)
    }

    /// The length of `step` relative to that of the point `x`, whatever their units.
    pub(super) fn relative(&self, step: &[f64], x: &[f64]) -> f64 {
        weighted_norm(step, &self.lengths) / weighted_norm(x, &self.lengths)
    }

    /// `J p`.
    pub(super) fn image(&self, step: &[f64]) -> Vec<f64> {
        let mut image = vec![0.0; self.residuals.len()];
        sprs::prod::mul_acc_mat_vec_csc(self.jacobian, step, &mut image[..]);
        image
    }

    /// The share of the sum of squares that `step` removes in the model.
    pub(super) fn gain(&self, step: &[f64]) -> f64 {
        let length = norm(self.residuals);
        let terms = self.image(step).into_iter().zip(self.residuals);
        terms.map(|(change, r)| -change / length * (2.0 * r + change) / length).sum()
    }

    /// Whether each residual is within `tolerance`, or within the effect of rounding the unknowns.
    pub(super) fn is_zero(&self, x: &[f64], tolerance: f64) -> bool {
        let mut effects = vec![0.0; self.residuals.len()];
        self.jacobian.iter().for_each(|(entry, (row, column))| effects[row] += (entry * x[column]).abs());
        self.residuals.iter().zip(effects).all(|(r, effect)| r.abs() <= tolerance.max(ROUNDING * effect))
    }

    /// Whether each column has shrunk to this share of its greatest length.
    pub(super) fn has_vanished(&self, share: f64) -> bool {
        self.lengths.iter().zip(self.longest).all(|(&length, longest)| length <= share * longest)
    }

    /// The greatest cosine between the residual and a column, if the columns have these `lengths`.
    pub(super) fn cosine(&self, lengths: &[f64]) -> f64 {
        // `max` passes over the NaN of a column of zeros.
        let slopes = self.gradient.iter().zip(lengths).map(|(slope, length)| slope.abs() / length);
        slopes.fold(0.0, f64::max) / norm(self.residuals)
    }
}

pub(super) fn norm(vector: &[f64]) -> f64 {
    ColRef::from_slice(vector).norm_l2()
}

fn weighted_norm(vector: &[f64], weights: &[f64]) -> f64 {
    norm(&Vec::from_iter(vector.iter().zip(weights).map(|(number, weight)| number * weight)))
}
