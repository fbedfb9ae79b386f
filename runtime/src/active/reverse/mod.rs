//! Tapes of slopes, and the sweeps that carry derivatives along them in either direction.
//!
//! A run of the twin leaves a [`LinearTape`]: the linearization of the path that the values took. It holds no
//! values and no operations, so one tape serves any number of products, forward and reverse.

mod curvature;
mod inner;
mod kinks;
mod modes;
mod partials;
mod second_order;
mod strict;
mod sweep;
mod tangent;
mod tape;
mod ties;

pub(crate) use curvature::{Curvature, Hessian};
pub(crate) use modes::Linearize;
pub(crate) use partials::second_partials_of;
pub(crate) use sweep::{Forward, LANES, Product, Reverse, SweepBuffers, SweepLanes, SweepValue, Tags};
pub(crate) use tangent::SlotTangent;
pub(crate) use tape::LinearTape;
