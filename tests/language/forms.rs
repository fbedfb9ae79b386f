//! The options of the attributes, methods, and functions that can fail.

use sparse_jacobian::Error;
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian(wrt = (v, u))]
fn coupled(u: &[f64], k: f64, v: &[f64; 2], offsets: &[f64]) -> [f64; 2] {
    [k * u[0] * v[1] + offsets[0], v[0] * offsets[0]]
}

#[test]
fn the_columns_of_several_inputs_follow_in_the_order_named() {
    let f = coupled::bind(2.0, &[7.0]);
    let mut plan = f.prepare((&[3.0, 4.0], &[5.0])).unwrap();
    assert_eq!(plan.value(), [47.0, 21.0]);
    assert_eq!(dense(plan.jacobian()), [[0.0, 10.0, 8.0], [7.0, 0.0, 0.0]]);
    let outcome = plan.evaluate(&f, (&[3.0, 4.0], &[5.0, 6.0]));
    assert!(matches!(outcome, Err(Error::InputLength { input: 1, expected: 1, found: 2, .. })));
}

#[sparse_jacobian(output = y, parameters(previous))]
fn implicit_step(work: &mut [f64], previous: &[f64], x: &[f64], y: &mut [f64]) {
    for i in 0..x.len() {
        work[i] += x[i] - previous[i];
        y[i] += work[i] * work[i];
    }
}

#[test]
fn each_evaluation_starts_from_zero_outputs_and_the_bound_scratch() {
    let (work, previous) = ([10.0, 20.0], [1.0, 2.0]);
    let plain = in_place(2, |x, y| implicit_step(&mut [10.0, 20.0], &previous, x, y));
    agrees(&implicit_step::bind(&work, &previous).outputs(2), plain, &points(3, 2, -1.0, 1.0));
}

mod drag {
    pub const COEFFICIENT: f64 = 0.5;
}

mod motion {
    pub const GRAVITY: f64 = 10.0;
}

#[differentiable(name = Drag)]
fn drag(speed: f64) -> f64 {
    drag::COEFFICIENT * speed * speed
}

#[sparse_jacobian(name = Motion)]
fn motion(x: &[f64]) -> [f64; 2] {
    [x[1], motion::GRAVITY - drag(x[1])]
}

mod names_from_the_standard_library {
    use super::*;

    #[differentiable]
    struct Cell {
        charge: f64,
    }

    #[differentiable]
    struct Range(f64, f64);

    #[differentiable]
    impl Cell {
        fn new(charge: f64) -> Self {
            Cell { charge }
        }

        fn drain(&mut self, range: &Range) {
            self.charge *= range.1 - range.0;
        }
    }

    #[differentiable]
    fn total(cells: &[Cell]) -> f64 {
        cells.iter().map(|&Cell { charge }| charge * charge).sum()
    }

    #[sparse_jacobian]
    fn pack(x: &[f64]) -> f64 {
        let mut cells: Vec<Cell> = vec![Cell::new(x[0]), Cell { charge: 2.0 }];
        cells[1].drain(&Range(0.5, x[1]));
        total(&cells)
    }

    #[test]
    fn may_be_those_of_the_users_types() {
        crate::oracle::agrees(&pack::bind(), |x| vec![pack(x)], &[[0.3, 1.2], [-0.4, 0.1]]);
    }
}

#[sparse_jacobian]
fn asserting(x: &[f64]) -> f64 {
    assert!(x[0] > 0.0);
    x[0].ln()
}

#[test]
#[should_panic = "assertion failed: x[0] > 0.0"]
fn a_failed_assertion_quotes_the_users_test() {
    _ = asserting::bind().jacobian(&[-1.0]);
}

#[test]
fn a_function_may_share_its_name_with_a_module() {
    let plan: sparse_jacobian::Plan<Motion> = Motion::bind().prepare(&[0.0, 4.0]).unwrap();
    assert_eq!((plan.value(), plan.jacobian().data()), (&[4.0, 2.0][..], &[1.0, -4.0][..]));
}

struct Spring {
    stiffness: f64,
}

#[differentiable]
impl Spring {
    fn force(&self, stretch: f64) -> f64 {
        self.stiffness * stretch.powi(3)
    }

    #[sparse_jacobian]
    fn rhs(&self, x: &[f64], dx: &mut [f64], mass: f64) {
        dx[0] = x[1];
        dx[1] = -self.force(x[0]) / mass;
    }
}

#[test]
fn a_plan_for_a_method_takes_another_receiver() {
    let mut plan = Spring { stiffness: 1.0 }.bind_rhs(1.0).outputs(2).prepare(&[1.0, 1.0]).unwrap();
    plan.evaluate(&Spring { stiffness: 4.0 }.bind_rhs(2.0).outputs(2), &[3.0, 5.0]).unwrap();
    assert_eq!(plan.value(), [5.0, -54.0]);
    assert_eq!(dense(plan.jacobian()), [[0.0, 1.0], [-54.0, 0.0]]);
}

#[derive(Debug)]
enum Unphysical {
    NegativePressure,
}

#[differentiable]
fn sound_speed(pressure: f64) -> Result<f64, Unphysical> {
    if pressure < 0.0 {
        return Err(Unphysical::NegativePressure);
    }
    Ok(pressure.sqrt())
}

#[sparse_jacobian]
fn speeds(x: &[f64]) -> Result<Vec<f64>, Unphysical> {
    Ok(vec![sound_speed(x[0])?, x[0] * sound_speed(x[1])?])
}

#[sparse_jacobian]
fn spread(x: &[f64]) -> Option<f64> {
    Some(x.last()? - x.first()?)
}

#[test]
fn an_err_or_none_becomes_the_evaluations_error() {
    let f = speeds::bind();
    let mut plan = agrees(&f, |x| speeds(x).unwrap(), &points(2, 2, 1.0, 2.0));
    for error in [f.prepare(&[1.0, -1.0]).unwrap_err(), plan.evaluate(&f, &[-1.0, 1.0]).unwrap_err()] {
        assert!(
            matches!(&error, Error::Function { message, .. } if message == "NegativePressure"),
            "{error}"
        );
    }
    assert_eq!(dense(spread::bind().jacobian(&[1.0; 3]).unwrap().view()), [[-1.0, 0.0, 1.0]]);
    assert!(matches!(spread::bind().jacobian(&[]), Err(Error::Function { .. })));
}
