//! The functions that Ipopt calls.
//!
//! # Safety
//! Each needs what Ipopt's header promises: `caller` is the [`Caller`] that was given to `IpoptSolve`, and each
//! array is null or has the length that comes with it.

use std::ffi::c_int;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::library::{BoolIn, BoolOut, Indices, Opaque, Readable, Writable};
use crate::nlp::solve::Iterate;
use crate::nlp::solve::session::{Session, Trial};

/// The right to run Ipopt's code, which one thread has at a time: its default linear solver, MUMPS, has global state.
pub(super) type Turn = MutexGuard<'static, ()>;

pub(super) fn take_turn() -> Turn {
    static IN_IPOPT: Mutex<()> = Mutex::new(());
    IN_IPOPT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Caller<'c, 's, 'f> {
    pub(super) session: &'c mut Session<'s, 'f>,
    pub(super) turn: &'c mut Option<Turn>,
}

/// Gives up the turn during `work`, which may start another solve or wait for a thread that does.
unsafe fn answer(caller: Opaque, work: impl FnOnce(&mut Session<'_, '_>) -> bool) -> BoolOut {
    // SAFETY: the caller outlives the solve, and Ipopt makes one call at a time.
    let Caller { session, turn } = unsafe { &mut *caller.cast::<Caller<'_, '_, '_>>() };
    **turn = None;
    let succeeded = work(session);
    **turn = Some(take_turn());
    succeeded.into()
}

unsafe fn input<'a>(first: Readable, length: c_int) -> &'a [f64] {
    // SAFETY: see the module.
    if first.is_null() { &[] } else { unsafe { slice::from_raw_parts(first, length as usize) } }
}

/// Ipopt's arrays come from `new[]`, and are only written here.
unsafe fn output<'a, T>(first: *mut T, length: c_int) -> &'a mut [T] {
    // SAFETY: see the module.
    if first.is_null() { &mut [] } else { unsafe { slice::from_raw_parts_mut(first, length as usize) } }
}

unsafe fn point<'a>(x: Readable, n: c_int, is_new: BoolIn) -> Trial<'a> {
    // SAFETY: see the module.
    if is_new == 0 { Trial::Same } else { Trial::New(unsafe { input(x, n) }) }
}

pub(super) unsafe extern "C" fn objective(
    n: c_int,
    x: Readable,
    is_new: BoolIn,
    value: Writable,
    caller: Opaque,
) -> BoolOut {
    // SAFETY: see the module.
    unsafe {
        answer(caller, |session| {
            session
                .evaluate(point(x, n, is_new), |program| program.objective().map(|found| value.write(found)))
        })
    }
}

pub(super) unsafe extern "C" fn gradient(
    n: c_int,
    x: Readable,
    is_new: BoolIn,
    values: Writable,
    caller: Opaque,
) -> BoolOut {
    // SAFETY: see the module.
    unsafe {
        answer(caller, |session| {
            session.evaluate(point(x, n, is_new), |program| program.gradient(output(values, n)))
        })
    }
}

pub(super) unsafe extern "C" fn constraints(
    n: c_int,
    x: Readable,
    is_new: BoolIn,
    m: c_int,
    values: Writable,
    caller: Opaque,
) -> BoolOut {
    // SAFETY: see the module.
    unsafe {
        answer(caller, |session| {
            session.evaluate(point(x, n, is_new), |program| program.constraints(output(values, m)))
        })
    }
}

/// With no point, Ipopt asks for the places.
pub(super) unsafe extern "C" fn jacobian(
    n: c_int,
    x: Readable,
    is_new: BoolIn,
    _constraints: c_int,
    count: c_int,
    rows: Indices,
    columns: Indices,
    entries: Writable,
    caller: Opaque,
) -> BoolOut {
    // SAFETY: see the module.
    unsafe {
        answer(caller, |session| match x.is_null() {
            true => session.jacobian_places(output(rows, count), output(columns, count)),
            false => {
                session.evaluate(point(x, n, is_new), |program| program.jacobian(output(entries, count)))
            }
        })
    }
}

/// With no point, Ipopt asks for the places.
pub(super) unsafe extern "C" fn hessian(
    n: c_int,
    x: Readable,
    is_new: BoolIn,
    factor: f64,
    m: c_int,
    multipliers: Readable,
    _are_new: BoolIn,
    count: c_int,
    rows: Indices,
    columns: Indices,
    entries: Writable,
    caller: Opaque,
) -> BoolOut {
    // SAFETY: see the module.
    unsafe {
        answer(caller, |session| match x.is_null() {
            true => session.hessian_places(output(rows, count), output(columns, count)),
            false => session.evaluate(point(x, n, is_new), |program| {
                program.hessian(factor, input(multipliers, m), output(entries, count))
            }),
        })
    }
}

pub(super) unsafe extern "C" fn iterate(
    mode: c_int,
    iteration: c_int,
    objective: f64,
    primal_infeasibility: f64,
    dual_infeasibility: f64,
    barrier: f64,
    _step_norm: f64,
    _regularization: f64,
    _dual_step_length: f64,
    step_length: f64,
    _trials: c_int,
    caller: Opaque,
) -> BoolOut {
    let (iteration, is_restoring) = (iteration as usize, mode != 0);
    let iterate = Iterate {
        iteration,
        objective,
        primal_infeasibility,
        dual_infeasibility,
        barrier,
        step_length,
        is_restoring,
    };
    // SAFETY: see the module.
    unsafe { answer(caller, |session| session.show(iterate)) }
}
