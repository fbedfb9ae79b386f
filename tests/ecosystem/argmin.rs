//! argmin's optimizers on either route.

use ::argmin::core::Executor;
use ::argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use sparse_jacobian::{Cpu, Error, Evaluator, Options, interop::Argmin, prelude::*};

#[sparse_jacobian]
fn valley(x: &[f64]) -> f64 {
    x.chunks_exact(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

#[sparse_jacobian]
fn pair(x: &[f64]) -> [f64; 2] {
    [x[0], x[1]]
}

#[test]
fn lbfgs_finds_the_minimum_of_rosenbrocks_function() {
    for route in [None, Some(Cpu::default())] {
        let start = [-1.2, 1.0].repeat(20);
        let problem =
            Argmin::new(Evaluator::new(valley::bind(), &route, &start, Options::default()).unwrap()).unwrap();
        let executor = Executor::new(problem, LBFGS::new(MoreThuenteLineSearch::new(), 7));
        let state = executor.configure(|state| state.param(start).max_iters(200)).run().unwrap().state;
        assert!(state.best_param.unwrap().iter().all(|x| (x - 1.0).abs() < 1e-6));
    }
    let two = Evaluator::new(pair::bind(), &None::<Cpu>, &[0.0; 2], Options::default()).unwrap();
    assert!(matches!(Argmin::new(two), Err(Error::NotScalar { outputs: 2, .. })));
}
