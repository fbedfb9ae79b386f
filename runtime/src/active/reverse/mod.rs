//! Reverse mode: tapes of partial derivatives, and the sweeps that propagate derivatives along them in either
//! direction.
//!
//! A run of the twin leaves a [`LinearTape`]: the linearization of the path that the values took. It holds no
//! values and no operations, so one tape serves any number of products, forward and reverse.
//!
//! `modes`, `tangent`, `partials` and `second_order` record the tape, and `sweep` and `curvature` multiply by it.
//! `kinks`, `ties`, `inner` and `strict` handle special cases.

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
