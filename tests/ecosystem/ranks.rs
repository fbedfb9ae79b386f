//! Jacobians spread over MPI's ranks. The one test starts itself again under `mpirun`.

use std::ops::{Range, RangeInclusive};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;
use sparse_jacobian::interop::{DistributedPlan, Halo};
use sparse_jacobian::sprs::CsMatView;
use sparse_jacobian::{Cpu, Error, Options, prelude::*};

use crate::oracle::{assert_close, dense, differences, points};

const NODES: usize = 11;
const UNDER_MPIRUN: &str = "SPARSE_JACOBIAN_TEST_RANKS";

/// Two outputs for each node, so that rows and columns are numbered apart.
#[sparse_jacobian]
fn network(x: &[f64], links: &[[usize; 3]]) -> Vec<f64> {
    links.iter().flat_map(|&[own, near, far]| [x[own] * x[near].sin(), (x[far] - x[own]).exp()]).collect()
}

fn links(nodes: Range<usize>) -> Vec<[usize; 3]> {
    nodes.map(|k| [k, (k + NODES - 1) % NODES, (5 * k + 3) % NODES]).collect()
}

fn has_its_rows_of_the_serial_matrix(world: &SimpleCommunicator, route: Option<Cpu>, owned: Range<usize>) {
    // The ghosts come in the order in which they are met, which is not sorted.
    let mut known: Vec<usize> = owned.clone().collect();
    let mut place =
        |node| known.iter().position(|&k| k == node).unwrap_or_else(|| (known.len(), known.push(node)).0);
    let local: Vec<[usize; 3]> = links(owned.clone()).into_iter().map(|link| link.map(&mut place)).collect();
    let halo = Halo::new(world, owned.len(), &known[owned.len()..]).unwrap();
    assert_eq!((halo.owned(), halo.unknowns()), (owned.clone(), NODES));

    let (f, all, points) = (network::bind(&local), links(0..NODES), points(3, NODES, -1.0, 1.0));
    let mut plan = DistributedPlan::compile(&route, &f, halo, &points[0][owned.clone()]).unwrap();
    let rows = 2 * owned.start..2 * owned.end;
    assert_eq!(catch_unwind(|| plan.rows()).unwrap(), rows);
    for (k, x) in points.iter().enumerate() {
        if k > 0 {
            plan.evaluate(&f, &x[owned.clone()]).unwrap();
        }
        let serial = network::bind(&all).jacobian(x).unwrap();
        let columns = |rows: CsMatView<'_, f64>| {
            Vec::from_iter(rows.outer_iterator().map(|row| row.indices().to_vec()))
        };
        assert_eq!(columns(plan.jacobian()), columns(serial.slice_outer(rows.clone())));
        assert_close(&[plan.value()], &[&network(x, &all)[rows.clone()]], 1e-14);
        let expected = &differences(&|x| network(x, &all), x)[rows.clone()];
        assert_close(&dense(plan.jacobian()), expected, 1e-8);
        let product: Vec<f64> =
            expected.iter().map(|row| row.iter().zip(x).map(|(j, x)| j * x).sum()).collect();
        assert_close(&[plan.multiply(&x[owned.clone()]).unwrap()], &[product], 1e-8);
    }
}

#[sparse_jacobian]
fn pick(x: &[f64], index: usize) -> Option<f64> {
    assert_ne!(index, usize::MAX);
    Some(x.get(index)?.powi(2))
}

/// Only the last rank does wrong.
fn fails_on_all_ranks_together(world: &SimpleCommunicator) {
    let last = world.size() as usize - 1;
    let is_last = world.rank() as usize == last;
    let check = |outcome: Result<(), Error>, cause: &str| match outcome.unwrap_err() {
        Error::OtherRank { rank, .. } => assert!(rank == last && !is_last),
        own => assert!(is_last && own.to_string().contains(cause), "{own}"),
    };
    for wrong in [&[2 * last][..], &[2 * last + 2], &[0, 0]] {
        check(Halo::new(world, 2, if is_last { wrong } else { &[] }).map(drop), "ghost");
    }

    let prepare = |options| {
        DistributedPlan::prepare_with(&pick::bind(0), Halo::new(world, 2, &[]).unwrap(), &[1.0, 2.0], options)
            .unwrap()
    };
    let (mut plan, x) = (prepare(Options::default()), [3.0, 4.0]);
    let picking = |index| pick::bind(if is_last { index } else { 0 });
    check(plan.evaluate(&picking(0), &x[usize::from(is_last)..]), "length 1 where 2");
    check(plan.evaluate(&picking(1), &x), "no entry");
    check(plan.evaluate(&picking(2), &x), "the function failed");
    match catch_unwind(AssertUnwindSafe(|| plan.evaluate(&picking(usize::MAX), &x))) {
        Ok(outcome) => check(outcome, "no error of its own, but a panic"),
        Err(_) => assert!(is_last),
    }
    assert_eq!((plan.value(), plan.jacobian().data()), (&[1.0][..], &[2.0][..]));

    let mut plan = prepare(Options::default().grow(true));
    plan.evaluate(&picking(1), &x).unwrap();
    assert_eq!(plan.jacobian().data(), if is_last { &[0.0, 8.0][..] } else { &[6.0] });
}

/// Only the last rank's kernels refuse the point, and only its constant changes.
fn a_compiled_plan_falls_back_or_fails_on_one_rank(world: &SimpleCommunicator) {
    let is_last = world.rank() + 1 == world.size();
    let halo = Halo::new(world, 1, &[]).unwrap();
    let mut plan = DistributedPlan::compile(&Cpu::default(), &repeated::bind(1.0), halo, &[1.5]).unwrap();
    plan.evaluate(&repeated::bind(1.0), &[if is_last { 2.5 } else { 1.25 }]).unwrap();
    let expected = if is_last { (&[2.0][..], 1) } else { (&[1.0][..], 0) };
    assert_eq!((plan.jacobian().data(), plan.statistics().fallbacks), expected);
    let error = plan.evaluate(&repeated::bind(if is_last { 2.0 } else { 1.0 }), &[1.5]).unwrap_err();
    assert!(matches!(
        (is_last, error),
        (true, Error::ConstantChanged { .. }) | (false, Error::OtherRank { .. })
    ));

    let (petsc, hypre) = (plan.petsc::<i64>().unwrap(), plan.hypre::<i32, i64>().unwrap());
    let own = vec![i64::from(world.rank())];
    assert_eq!(
        (petsc.offsets, &petsc.columns, hypre.counts, &hypre.rows, &hypre.columns),
        (vec![0, 1], &own, vec![1], &own, &own)
    );

    let wide =
        DistributedPlan::prepare(&pick::bind(199), Halo::new(world, 200, &[]).unwrap(), &[0.0; 200]).unwrap();
    assert!(wide.petsc::<i8>().unwrap_err().to_string().contains("64-bit"));
}

#[sparse_jacobian]
fn repeated(x: &[f64], factor: f64) -> f64 {
    (0..x[0] as usize).map(|_| factor * x[0]).sum()
}

/// Starts the test of this `name` again under `mpirun` with each number of ranks, where this runs `check`.
pub fn on_ranks(name: &str, sizes: RangeInclusive<usize>, check: impl Fn(&SimpleCommunicator)) {
    if let Ok(ranks) = std::env::var(UNDER_MPIRUN) {
        let universe = mpi::initialize().unwrap();
        assert_eq!(universe.world().size().to_string(), ranks);
        check(&universe.world());
        return println!("checked on a rank");
    }
    for ranks in sizes {
        let output = Command::new("mpirun")
            .args(["--oversubscribe", "--timeout", "60", "-n", &ranks.to_string()])
            .arg(std::env::current_exe().unwrap())
            .args(["--nocapture", "--include-ignored", "--exact", name])
            .env(UNDER_MPIRUN, ranks.to_string())
            .output()
            .expect("Open MPI's `mpirun` is installed");
        let checked = String::from_utf8_lossy(&output.stdout).matches("checked on a rank").count();
        assert!(output.status.success() && checked == ranks, "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn one_two_and_three_ranks_give_the_serial_matrix() {
    on_ranks("ranks::one_two_and_three_ranks_give_the_serial_matrix", 1..=3, |world| {
        let (rank, size) = (world.rank() as usize, world.size() as usize);
        for route in [None, Some(Cpu::default())] {
            has_its_rows_of_the_serial_matrix(world, route, NODES * rank / size..NODES * (rank + 1) / size);
            // All but the last rank own nothing.
            has_its_rows_of_the_serial_matrix(world, route, 0..if rank + 1 == size { NODES } else { 0 });
        }
        fails_on_all_ranks_together(world);
        a_compiled_plan_falls_back_or_fails_on_one_rank(world);
    });
}
