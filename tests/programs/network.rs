//! A small neural network in single precision: nested vectors, `split_at`, function pointers, `unzip`.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
fn leaky(x: f32) -> f32 {
    match x {
        ..0.0 => 0.1 * x,
        0.0..=6.0 => x,
        _ => 6.0,
    }
}

#[differentiable]
fn layer(weights: &[f32], input: &[f32], activation: fn(f32) -> f32) -> Vec<f32> {
    weights
        .chunks_exact(input.len() + 1)
        .map(|row| {
            let (bias, row) = row.split_last().unwrap();
            activation(row.iter().zip(input).fold(*bias, |sum, (w, x)| w.mul_add(*x, sum)))
        })
        .collect()
}

#[sparse_jacobian]
fn losses(weights: &[f32], samples: &[([f32; 2], usize)]) -> Vec<f32> {
    let (first, second) = weights.split_at(9);
    let (mut misses, margins): (Vec<f32>, Vec<f32>) = samples
        .iter()
        .map(|(input, label)| {
            let logits = layer(second, &layer(first, input, leaky), f32::tanh);
            let total: f32 = logits.iter().map(|l| l.exp()).sum();
            (total.ln() - logits[*label], logits[0] - logits[1])
        })
        .unzip();
    misses.push(margins.iter().copied().reduce(f32::min).unwrap_or(0.0) / samples.len() as f32);
    misses
}

#[test]
fn network() {
    let samples = [([0.3, -0.8], 0), ([1.2, 0.4], 1), ([-0.5, 0.9], 1)];
    let f = losses::bind(&samples);
    let single = |x: &[f64]| x.iter().map(|&x| x as f32).collect::<Vec<_>>();
    let mut plan = f.prepare(&[0.0; 17]).unwrap();
    for x in points(3, 17, -1.0, 1.0) {
        plan.evaluate(&f, &single(&x)).unwrap();
        // Single precision needs a long step, which is 1e-5 of this scale.
        let scaled = |z: &[f64]| {
            let moved: Vec<f64> = x.iter().zip(z).map(|(x, z)| x + 100.0 * z).collect();
            losses(&single(&moved), &samples).into_iter().map(|y| f64::from(y) / 100.0).collect()
        };
        assert_close(&dense(plan.jacobian()), &differences(&scaled, &[0.0; 17]), 1e-3);
    }
}
