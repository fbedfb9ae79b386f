//! Variables whose types are inferred from later statements.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod inferred {
    use super::*;

    #[derive(Clone, Copy)]
    enum Turn {
        Left,
        Right,
    }

    #[differentiable]
    fn shortest(legs: &[f64]) -> Option<(f64, Turn)> {
        let (mut best, mut least) = (None, f64::INFINITY);
        let mut found = Err(());
        for turn in [Turn::Left, Turn::Right] {
            let length = legs.iter().sum();
            if length < least {
                found = Ok((length, turn));
                least = length;
            }
        }
        if let Ok(pair) = found {
            best = Some(pair);
        }
        best
    }

    #[differentiable]
    fn stepped(legs: &[f64], step: f64) -> f64 {
        let end = legs.iter().sum();
        let count = (end / step) as usize;
        let end: f64 = end;
        end * count as f64
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![shortest(x).unwrap().0, stepped(x, 2.5)]
    }

    #[test]
    fn a_later_statement_may_settle_a_type() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod assigned_late {
    use super::*;

    #[differentiable]
    pub trait Fused {
        fn fused(self, a: f64, b: f64) -> f64;
    }

    #[differentiable]
    impl Fused for f64 {
        fn fused(self, a: f64, b: f64) -> f64 {
            self * a + b
        }
    }

    #[differentiable]
    fn refined(a: f64) -> f64 {
        let mut s;
        if a < 1.0 {
            s = a * a;
            for _ in 0..2 {
                if s == a {
                    return s;
                }
                let b = s.fused(-0.25, a);
                let c = b.fused(b, -a - 0.25);
                s += c;
            }
            return s;
        }
        s = a;
        s
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![refined(x[0])]
    }

    #[test]
    fn a_variable_may_get_its_type_in_an_arm() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod borrowed_items {
    use super::*;

    #[differentiable]
    trait Cubed {
        fn cubed(&self) -> f64;
    }

    #[differentiable]
    impl Cubed for f64 {
        fn cubed(&self) -> f64 {
            self * self * self
        }
    }

    #[differentiable]
    fn cubes(values: &[f64]) -> f64 {
        let mut sum = values[0].cubed();
        for k in 1..values.len() {
            sum += values[k].cubed() * values[k - 1].cubed();
        }
        sum
    }

    #[sparse_jacobian(parameters(levels))]
    fn model(x: &[f64], levels: &[f64]) -> Vec<f64> {
        let gap = |level| level - x[0] * x[1];
        levels.iter().map(gap).chain([cubes(x) * cubes(&[1.0, 2.0])]).collect()
    }

    #[test]
    fn the_items_of_a_lent_slice_have_operators_and_extension_methods() {
        agrees(&model::bind(&[2.0, 3.0]), |x| model(x, &[2.0, 3.0]), &POINTS);
    }
}
