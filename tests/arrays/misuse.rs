//! Mistakes come back as errors that say where they are, and leave plans usable.

use sparse_jacobian::array::{Array, zip};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::cuda::cuda_test;
use crate::jacobians::product;
use crate::{Outcome, on_each_device, vector};

on_each_device!(a_plan_outlives_bad_arguments);

#[track_caller]
fn assert_says<T>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

#[test]
fn the_first_misfit_is_reported_with_its_line() {
    let cpu = Cpu::default();
    let (u, v) = (vector(&cpu, &[1.0_f64; 2]), vector(&cpu, &[1.0_f64; 3]));
    let mut grown = u.slice(0, ..1);
    let cases = [
        (line!(), &u + &v, "[2] and [3] do not match"),
        (line!(), zip((&u, &v)).map(|(u, v)| u * v), "[2] and [3] do not match"),
        (line!(), u.dot(&v), "have no product"),
        (line!(), u.sum().dot(&v), "single number"),
        (line!(), u.reshape([3]), "cannot become [3]"),
        (line!(), u.broadcast([1]), "cannot be stretched"),
        (line!(), u.slice(0, 1..3), "stay within 0..2"),
        (line!(), u.roll(1, 1), "no axis 1"),
        (line!(), u.gather(0, &[2]), "the index 2"),
        (line!(), u.scatter_add(0, &[0, 1], &v), "do not match"),
        (line!(), u.reshape([1, 2]).concat(0, [v.reshape([1, 3])]), "cannot be joined"),
        (line!(), (grown += &u, grown).1, "cannot be stretched"),
    ];
    for (line, array, words) in cases {
        let later = (array.t().roll(7, 1).sum() * &v).map(|x| x.sin());
        assert_says(later.to_vec(), words);
        assert_says(later.to_vec(), &format!("misuse.rs:{line}:"));
    }
    assert_says(u.clone().copy_from_slice(&[1.0]), "2 elements was given 1");
    assert_says(Array::<f32, _>::zeros(&cpu, [usize::MAX, 2]).to_vec(), "elements in one array");
    assert_says(u.broadcast([1 << 31, 2]).to_vec(), "elements in one array");
}

fn opaque(x: f64) -> f64 {
    x
}

#[sparse_jacobian(parameters(t))]
fn unfit<D: Device>(u: &Array<f64, D>, t: f64, case: usize) -> Result<Array<f64, D>, Error> {
    Ok(match case {
        0 => u * u.to_vec()?[0],
        1 => u.map(|x| [1.0, 2.0][x as usize]),
        2 => u.map(|x| opaque(x.max(0.0))),
        3 if t > 0.0 => u.clone(),
        3 => -u,
        _ => u.map(|mut x| {
            while x < 2.0 {
                x *= 2.0;
            }
            x
        }),
    })
}

#[sparse_jacobian]
fn refusing<D: Device>(u: &Array<f64, D>, du: &mut Array<f64, D>) -> Result<(), &'static str> {
    *du = u.clone();
    if u.len() == 2 { Ok(()) } else { Err("needs two") }
}

#[test]
fn what_no_kernel_can_do_is_refused() {
    let cpu = Cpu::default();
    let u = vector(&cpu, &[1.0, 0.5]);
    let kernel = "cannot become kernel code";
    let reasons = ["asks for the numbers", kernel, "`opaque`", kernel, kernel];
    for (case, words) in reasons.into_iter().enumerate() {
        assert_says(unfit::bind(1.0, case).compile(&cpu, &u), words);
    }
    assert_says(u.map(|x| if x > 0.0 { x } else { -x }).to_vec(), "marked `#[differentiable]`");
    assert_says(refusing::bind().outputs(3).jacobian(&u), "2 outputs where 3");
    assert_says(refusing::bind().outputs(1).jacobian(u.slice(0, 1..)), "needs two");
    assert_says(refusing::bind().outputs(2).gradient(&u), "is 2 real numbers");
}

fn a_plan_outlives_bad_arguments<D: Device>(device: &D) -> Outcome {
    let (a, u) = (vector(device, &[0.1, 0.2, 0.3, 0.4]).reshape([2, 2]), vector(device, &[1.0, 0.0]));
    let mut plan = product::bind(&a).compile(device, &u)?;
    assert_says(plan.evaluate(a.flatten()), "length 4 where 2");
    assert_says(plan.evaluate(u.reshape([2, 1])), "reshape the input");
    assert_says(plan.evaluate(&u + a.flatten()), "do not match");
    assert_says(plan.set_parameters(&u), "parameter 0 has the shape");
    assert_eq!(plan.value().to_vec()?, [0.1, 0.3]);
    plan.evaluate(vector(device, &[0.0, 1.0]))?;
    assert_eq!(plan.value().to_vec()?, [0.2, 0.4]);
    Ok(())
}

#[cfg(feature = "cuda")]
fn two_gpus(here: &sparse_jacobian::Cuda) -> Outcome {
    let there = sparse_jacobian::Cuda::new(1)?;
    let (a, u) = (vector(here, &[0.1, 0.2, 0.3, 0.4]).reshape([2, 2]), vector(here, &[1.0, 0.0]));
    let (mut far, words) = (vector(&there, &[1.0, 0.0]), "another device");
    let mut plan = product::bind(&a).compile(here, &u)?;
    assert_says((&u + &far).to_vec(), words);
    assert_says(product::bind(&a).compile(&there, &u), words);
    assert_says(product::bind(&a).compile(&there, &far), words);
    assert_says(product::bind(&a).jvp(&u, &far), words);
    assert_says(plan.evaluate(&far), words);
    assert_says(plan.set_parameters(far.broadcast([2, 2])), words);
    far.assign(&u);
    assert_says(far.to_vec(), words);
    plan.evaluate(&u)
}

cuda_test!(emulated_arrays_of_two_gpus_do_not_mix, two_gpus);
