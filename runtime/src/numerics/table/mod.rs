//! Interpolation tables.
//!
//! `data` checks the points, `splines` fits polynomials to them, `axis` finds the piece that a coordinate lies in, and
//! `piecewise` evaluates it.

mod axis;
mod data;
mod piecewise;
mod splines;

use std::borrow::Cow;

use crate::active::{Active, Mode};
use crate::base::Error;
use crate::ops::Real;
use crate::support::{Fields, Guarded, Visitor};
use data::TableData;
use piecewise::Piecewise;
use splines::Method;

/// A function of one number that passes through given points, and goes on straight beyond its ends.
///
/// It works on plain numbers and in differentiated code, and a compiled plan finds its interval anew at each point, on
/// any device. That takes constant time if the knots are about evenly spaced, and else a binary search. A clone shares
/// the numbers.
///
/// ```
/// use sparse_jacobian::{Cpu, Table, prelude::*};
///
/// #[sparse_jacobian]
/// fn power(x: &[f64], voltage: &Table) -> f64 {
///     let (charge, current) = (x[0], x[1]);
///     voltage.at(charge) * current
/// }
///
/// let voltage = Table::linear(&[0.0, 0.25, 1.0], &[3.0, 3.5, 4.25])?;
/// assert_eq!(voltage.at(0.125), 3.25);
///
/// let mut plan = power::bind(&voltage).compile(&Cpu::default(), &[0.125, 2.0])?;
/// plan.evaluate(&[0.625, 2.0])?;
/// assert_eq!(plan.jacobian().to_sprs()?.data(), [2.0, 3.875]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
///
/// # Errors
/// Each constructor returns [`Error::InvalidTable`] unless there are two or more knots, each above the one before, with
/// one value for each, and all are finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Table(Piecewise<f64, 1>);

impl Table {
    /// Joins the points by straight lines. At a knot it has the slope of the line that starts there.
    pub fn linear(knots: &[f64], values: &[f64]) -> Result<Self, Error> {
        Piecewise::new(TableData::new(Method::Linear, [knots], values)).map(Self)
    }

    /// The natural cubic spline. Its second derivative is continuous everywhere, but it can overshoot the values.
    pub fn cubic(knots: &[f64], values: &[f64]) -> Result<Self, Error> {
        Piecewise::new(TableData::new(Method::Cubic, [knots], values)).map(Self)
    }

    /// Cubics that each stay between the values at their two knots, as in PCHIP. The slope is continuous, and the
    /// second derivative jumps at the knots. The values may rise and fall.
    pub fn monotone_cubic(knots: &[f64], values: &[f64]) -> Result<Self, Error> {
        Piecewise::new(TableData::new(Method::Monotone, [knots], values)).map(Self)
    }

    /// The table through the same points in single precision, for a function of `f32`.
    ///
    /// # Errors
    /// If rounding makes two knots equal, or a number infinite.
    pub fn to_f32(&self) -> Result<TableF32, Error> {
        Piecewise::new(self.0.data.rounded_to_f32()).map(TableF32)
    }
}

/// A function of two numbers that passes through given values on a grid, and goes on straight along each axis.
///
/// Along each axis it is a [`Table`], and all that is said there holds. The value at `(x_knots[i], y_knots[j])` is
/// `values[i * y_knots.len() + j]`.
///
/// ```
/// use sparse_jacobian::{Table2d, prelude::*};
///
/// #[sparse_jacobian]
/// fn density(state: &[f64], fluid: &Table2d) -> f64 {
///     fluid.at(state[0], state[1])
/// }
///
/// let (pressures, temperatures) = ([1.0, 3.0], [256.0, 320.0, 384.0]);
/// let fluid = Table2d::linear(&pressures, &temperatures, [[5.0, 4.0, 3.5], [15.0, 12.0, 10.5]].as_flattened())?;
/// assert_eq!(fluid.at(2.0, 288.0), 9.0);
/// assert_eq!(density::bind(&fluid).gradient(&[2.0, 288.0])?, [4.5, -2.0 / 64.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Table2d(Piecewise<f64, 2>);

impl Table2d {
    /// Bilinear interpolation.
    pub fn linear(x_knots: &[f64], y_knots: &[f64], values: &[f64]) -> Result<Self, Error> {
        Piecewise::new(TableData::new(Method::Linear, [x_knots, y_knots], values)).map(Self)
    }

    /// The natural bicubic spline, whose second derivatives are continuous everywhere.
    pub fn cubic(x_knots: &[f64], y_knots: &[f64], values: &[f64]) -> Result<Self, Error> {
        Piecewise::new(TableData::new(Method::Cubic, [x_knots, y_knots], values)).map(Self)
    }

    /// As [`Table::to_f32`].
    pub fn to_f32(&self) -> Result<Table2dF32, Error> {
        Piecewise::new(self.0.data.rounded_to_f32()).map(Table2dF32)
    }
}

// These are types of their own, as a twin would take the `f32` of a `Table<f32>` for a differentiated number.

/// A [`Table`] for functions of `f32`, from [`Table::to_f32`].
#[derive(Clone, Debug, PartialEq)]
pub struct TableF32(Piecewise<f32, 1>);

/// A [`Table2d`] for functions of `f32`, from [`Table2d::to_f32`].
#[derive(Clone, Debug, PartialEq)]
pub struct Table2dF32(Piecewise<f32, 2>);

macro_rules! evaluated {
    ($($table:ident($($coordinate:ident),*): $real:ty;)*) => {$(
        impl $table {
            /// The value at a point, in plain or in differentiated code. It is NaN if a coordinate is.
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn at<X: Coordinate<$real>>(&self, $($coordinate: X),*) -> X {
                X::interpolate(&self.0, [$($coordinate),*])
            }

            /// Tells the formula of a stated slope that `at` takes active numbers.
            #[doc(hidden)]
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn __sj_view_at<M>(&self) -> Cow<'_, Self> {
                Cow::Borrowed(self)
            }
        }

        // No method changes a table, so an arm that is not taken may call them.
        impl Guarded for $table {}

        // In a struct of parameters, a table is a constant.
        impl Fields for $table {
            fn visit<V: Visitor>(&self, visitor: &mut V) {
                let TableData { method, knots, values } = &*self.0.data;
                visitor.layout(std::mem::discriminant(method));
                knots.iter().chain([values]).for_each(|numbers| visitor.layout(bytemuck::cast_slice::<f64, u64>(numbers)));
            }

            fn numbers_mut(&mut self, _: &mut dyn FnMut(&mut dyn std::any::Any)) {}
        }
    )*};
}

evaluated! {
    Table(x): f64;
    TableF32(x): f32;
    Table2d(x, y): f64;
    Table2dF32(x, y): f32;
}

/// A `T`, or what stands for one in a twin.
#[diagnostic::on_unimplemented(
    message = "a table of `{T}` cannot be read at `{Self}`",
    note = "pass an `{T}` by value; for a function of `f32`, convert the table with `to_f32()`"
)]
pub trait Coordinate<T>: Sized {
    #[doc(hidden)]
    #[track_caller]
    fn interpolate<const D: usize>(table: &Piecewise<T, D>, x: [Self; D]) -> Self;
}

impl<T: Real> Coordinate<T> for T {
    #[inline]
    fn interpolate<const D: usize>(table: &Piecewise<T, D>, x: [T; D]) -> T {
        table.value(x)
    }
}

impl<T: Real, M: Mode> Coordinate<T> for Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn interpolate<const D: usize>(table: &Piecewise<T, D>, x: [Self; D]) -> Self {
        table.twin(x)
    }
}
