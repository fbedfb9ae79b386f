//! The model of the example `opf`.

#[path = "../../examples/models/opf.rs"]
mod model;

use std::path::Path;

use model::{Opf, opf};
use num_complex::Complex64;
use sparse_jacobian::nlp::{Optimizer, Report};

use crate::formats::matpower::{Dispatch, read_dispatch};
use crate::{Outcome, on_each_route, with_every_solver};

with_every_solver! {
    a_small_grid_obeys_the_circuit_laws,
    #[ignore = "needs ../shared"]
    public_grids_cost_what_is_published,
}

fn read(file: &str) -> Result<Dispatch, String> {
    read_dispatch(&Path::new(env!("CARGO_MANIFEST_DIR")).join(file))
}

/// The optimum on each route.
fn optima(optimizer: &Optimizer, dispatch: &Dispatch) -> Vec<Report> {
    let Opf { grid, start, bounds, constraint_bounds } = Opf::new(dispatch);
    let programs = on_each_route(opf::bind(&grid, dispatch).outputs(1 + constraint_bounds.len()), &start);
    let optima = programs.into_iter().map(|mut program| {
        program.set_bounds(bounds.clone()).unwrap();
        program.set_constraint_bounds(constraint_bounds.clone()).unwrap();
        optimizer.solve(&mut program).unwrap()
    });
    optima.collect()
}

/// Works from complex voltages and currents, where the model has real formulas.
fn a_small_grid_obeys_the_circuit_laws(optimizer: Optimizer) -> Outcome {
    let dispatch = read("examples/data/five_buses.m")?;
    let (buses, complex) = (dispatch.demands.len(), |(re, im)| Complex64::new(re, im));
    for Report { x, multipliers, .. } in optima(&optimizer, &dispatch) {
        let voltage = |bus: usize| Complex64::from_polar(x[buses + bus], x[bus]);
        let shunt = |bus: usize| voltage(bus).norm_sqr() * complex(dispatch.case.buses[bus].shunt).conj();
        let mut leaving: Vec<_> =
            (0..buses).map(|bus| complex(dispatch.demands[bus].load) + shunt(bus)).collect();
        let mut loadings = Vec::new();
        for (branch, limits) in dispatch.case.branches.iter().zip(&dispatch.limits) {
            let ends =
                [voltage(branch.from) / Complex64::from_polar(branch.tap, branch.shift), voltage(branch.to)];
            for (bus, [near, far]) in [(branch.from, ends), (branch.to, [ends[1], ends[0]])] {
                let series = (near - far) / complex((branch.resistance, branch.reactance));
                let power = near * (series + near * complex((0.0, branch.charging / 2.0))).conj();
                leaving[bus] += power;
                loadings.push(power.norm() / limits.rating);
            }
        }
        for (generator, power) in dispatch.generators.iter().zip(x[2 * buses..].chunks(2)) {
            leaving[generator.bus] -= complex((power[0], power[1]));
            // A generator that is at no limit sets the price at its bus.
            if generator.active.contains(&(power[0] - 1e-4)) && generator.active.contains(&(power[0] + 1e-4))
            {
                let marginal = generator.cost[1] + 2.0 * generator.cost[2] * power[0];
                assert!((multipliers.constraints[generator.bus] / marginal - 1.0).abs() < 1e-5);
            }
        }
        assert!(leaving.iter().all(|power| power.norm() < 1e-5), "{leaving:?}");
        assert!(
            (loadings[0] - 1.0).abs() < 1e-5 && loadings.iter().all(|&loading| loading < 1.00001),
            "{loadings:?}"
        );
    }
    Ok(())
}

fn public_grids_cost_what_is_published(optimizer: Optimizer) -> Outcome {
    for (name, published) in [("14_ieee", 2.1781e3), ("118_ieee__sad", 1.0516e5)] {
        for optimum in optima(&optimizer, &read(&format!("../shared/opf/cases/pglib_opf_case{name}.m"))?) {
            assert!((optimum.objective / published - 1.0).abs() < 5e-5, "{name}: {}", optimum.objective);
        }
    }
    Ok(())
}
