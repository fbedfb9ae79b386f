//! A distributed Newton step, solved by the system's PETSc and by its hypre on two ranks.
//!
//! Both are loaded at run time, and are taken to have 32-bit indices and Open MPI's communicators, as Debian's do.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;
use sparse_jacobian::interop::{DistributedPlan, Halo};
use sparse_jacobian::{Cpu, prelude::*};

use crate::oracle::differences;
use crate::ranks::on_ranks;

const NODES: usize = 41;
type Handle = *mut c_void;

/// Advection, diffusion and a sink on a ring. `u` has a rank's own nodes, and then the one before and the one after.
#[sparse_jacobian(parameters(sink))]
fn ring(u: &[f64], first: usize, sink: f64) -> Vec<f64> {
    let n = u.len() - 2;
    let row = |k: usize| {
        let (before, after) = (u[if k == 0 { n } else { k - 1 }], u[if k + 1 == n { n + 1 } else { k + 1 }]);
        2.0 * u[k] - before - after + 0.3 * u[k] * (u[k] - before) + sink * u[k].exp()
            - ((first + k) as f64).cos()
    };
    (0..n).map(row).collect()
}

/// Calls a C function of `library` that returns an error code, and asserts that to be 0.
macro_rules! call {
    ($library:ident, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: the types are those of the library's header, and each array is as long as its other arguments say.
        let code = unsafe {
            let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).unwrap();
            function($($argument),*)
        };
        assert_eq!(code, 0, stringify!($name));
    }};
}

fn load(name: &str) -> &'static Library {
    // SAFETY: these libraries do nothing when they are loaded.
    let library = unsafe { Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL) };
    Box::leak(Box::new(library.expect("`.ci/long` installs it")))
}

fn step_by_petsc<F>(world: &SimpleCommunicator, plan: &DistributedPlan<ring, F>) -> Vec<f64> {
    const DECIDE: c_int = -1;
    let petsc = load("libpetsc_real.so.3.18");
    let (ranks, rows, n) =
        (world.as_raw().0.cast::<c_void>(), plan.petsc::<i32>().unwrap(), plan.rows().len() as c_int);
    let (mut step, mut residual) = (vec![0.0; n as usize], plan.value().to_vec());
    let [mut matrix, mut right, mut solution, mut solver]: [Handle; 4] = [null_mut(); 4];
    call!(petsc, PetscInitializeNoArguments());
    call!(petsc, MatCreateMPIAIJWithArrays(
        ranks => Handle, n => c_int, n => c_int, DECIDE => c_int, DECIDE => c_int,
        rows.offsets.as_ptr() => *const i32, rows.columns.as_ptr() => *const i32, rows.values.as_ptr() => *const f64,
        &mut matrix => *mut Handle
    ));
    for (numbers, vector) in [(&mut residual, &mut right), (&mut step, &mut solution)] {
        call!(petsc, VecCreateMPIWithArray(
            ranks => Handle, 1 => c_int, n => c_int, DECIDE => c_int, numbers.as_mut_ptr() => *mut f64, vector => *mut Handle
        ));
    }
    call!(petsc, KSPCreate(ranks => Handle, &mut solver => *mut Handle));
    call!(petsc, KSPSetOperators(solver => Handle, matrix => Handle, matrix => Handle));
    call!(petsc, KSPSetTolerances(solver => Handle, 1e-12 => f64, 1e-50 => f64, 1e5 => f64, 500 => c_int));
    call!(petsc, KSPSolve(solver => Handle, right => Handle, solution => Handle));
    call!(petsc, PetscFinalize());
    step
}

fn step_by_hypre<F>(world: &SimpleCommunicator, plan: &DistributedPlan<ring, F>) -> Vec<f64> {
    const PARCSR: c_int = 5555;
    let hypre = load("libHYPRE-2.26.0.so");
    let (ranks, rows) = (world.as_raw().0.cast::<c_void>(), plan.hypre::<i32, i32>().unwrap());
    let (n, first, last) = (rows.rows.len() as c_int, plan.rows().start as i32, plan.rows().end as i32 - 1);
    let [mut assembled, mut matrix, mut solver]: [Handle; 3] = [null_mut(); 3];
    call!(hypre, HYPRE_Init());
    call!(hypre, HYPRE_IJMatrixCreate(ranks => Handle, first => i32, last => i32, first => i32, last => i32, &mut assembled => *mut Handle));
    call!(hypre, HYPRE_IJMatrixSetObjectType(assembled => Handle, PARCSR => c_int));
    call!(hypre, HYPRE_IJMatrixInitialize(assembled => Handle));
    call!(hypre, HYPRE_IJMatrixSetValues(
        assembled => Handle, n => c_int, rows.counts.as_ptr() => *const i32, rows.rows.as_ptr() => *const i32,
        rows.columns.as_ptr() => *const i32, rows.values.as_ptr() => *const f64
    ));
    call!(hypre, HYPRE_IJMatrixAssemble(assembled => Handle));
    call!(hypre, HYPRE_IJMatrixGetObject(assembled => Handle, &mut matrix => *mut Handle));

    let mut step = vec![0.0; n as usize];
    let [(_, right), (unknowns, solution)] = [plan.value(), &step].map(|numbers| {
        let [mut assembled, mut vector]: [Handle; 2] = [null_mut(); 2];
        call!(hypre, HYPRE_IJVectorCreate(ranks => Handle, first => i32, last => i32, &mut assembled => *mut Handle));
        call!(hypre, HYPRE_IJVectorSetObjectType(assembled => Handle, PARCSR => c_int));
        call!(hypre, HYPRE_IJVectorInitialize(assembled => Handle));
        call!(hypre, HYPRE_IJVectorSetValues(assembled => Handle, n => c_int, rows.rows.as_ptr() => *const i32, numbers.as_ptr() => *const f64));
        call!(hypre, HYPRE_IJVectorAssemble(assembled => Handle));
        call!(hypre, HYPRE_IJVectorGetObject(assembled => Handle, &mut vector => *mut Handle));
        (assembled, vector)
    });
    call!(hypre, HYPRE_ParCSRGMRESCreate(ranks => Handle, &mut solver => *mut Handle));
    call!(hypre, HYPRE_ParCSRGMRESSetTol(solver => Handle, 1e-12 => f64));
    call!(hypre, HYPRE_ParCSRGMRESSetup(solver => Handle, matrix => Handle, right => Handle, solution => Handle));
    call!(hypre, HYPRE_ParCSRGMRESSolve(solver => Handle, matrix => Handle, right => Handle, solution => Handle));
    call!(hypre, HYPRE_IJVectorGetValues(unknowns => Handle, n => c_int, rows.rows.as_ptr() => *const i32, step.as_mut_ptr() => *mut f64));
    step
}

#[test]
#[ignore = "needs Debian's PETSc and hypre"]
fn petsc_and_hypre_solve_the_serial_newton_step() {
    on_ranks("petsc::petsc_and_hypre_solve_the_serial_newton_step", 2..=2, |world| {
        let owned = NODES * world.rank() as usize / 2..NODES * (world.rank() as usize + 1) / 2;
        let halo =
            Halo::new(world, owned.len(), &[(owned.start + NODES - 1) % NODES, owned.end % NODES]).unwrap();
        let u = Vec::from_iter((0..NODES).map(|k| (0.4 * k as f64).sin()));
        let mut plan = DistributedPlan::compile(
            &Cpu::default(),
            &ring::bind(owned.start, 0.0),
            halo,
            &vec![0.0; owned.len()],
        )
        .unwrap();
        plan.evaluate(&ring::bind(owned.start, 1.5), &u[owned.clone()]).unwrap();

        let serial = |u: &[f64]| ring(&[u, &[u[NODES - 1], u[0]]].concat(), 0, 1.5);
        let (jacobian, residual) = (differences(&serial, &u), serial(&u));
        let matrix = nalgebra::DMatrix::from_fn(NODES, NODES, |row, column| jacobian[row][column]);
        let expected = matrix.lu().solve(&nalgebra::DVector::from_vec(residual)).unwrap();
        for step in [step_by_hypre(world, &plan), step_by_petsc(world, &plan)] {
            crate::oracle::assert_close(&[step], &[&expected.as_slice()[owned.clone()]], 1e-7);
        }
    });
}
