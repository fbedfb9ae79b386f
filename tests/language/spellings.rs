//! Less common syntax: patterns, `#[cfg]`, `Self::Output` and aliases of function pointers.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod patterns {
    use super::*;

    #[differentiable]
    #[derive(Clone, Copy)]
    enum Load {
        Linear(f64),
        Square { of: f64 },
        Off,
    }

    #[differentiable]
    impl Load {
        fn power(self) -> f64 {
            use Load::*;
            match self {
                Linear(a) => a,
                Square { of } => of * of,
                Off => 0.0,
            }
        }
    }

    #[differentiable]
    fn pieces(a: f64, b: f64) -> f64 {
        match (a, Some(b)) {
            (0.0, Some(0.0)) => 1.0,
            (f64::INFINITY, _) => 2.0,
            (..1.0, Some(c)) => a * c,
            _ => a + b,
        }
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![
            Load::Linear(x[0]).power(),
            Load::Square { of: x[1] }.power() + Load::Off.power(),
            pieces(x[0], x[1]),
        ]
    }

    #[test]
    fn floats_and_imported_variants_stand_in_patterns() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod variants {
    use super::*;

    #[differentiable]
    #[derive(Clone, Copy)]
    struct Gain {
        value: f64,
        #[cfg(any())]
        unused: f64,
    }

    #[differentiable]
    impl std::ops::Neg for Gain {
        type Output = Gain;
        fn neg(self) -> Self::Output {
            Self::Output {
                value: -self.value,
                #[cfg(any())]
                unused: self.value,
            }
        }
    }

    #[differentiable]
    impl std::ops::MulAssign<Gain> for f64 {
        fn mul_assign(self: &mut f64, gain: Gain) {
            *self *= gain.value
        }
    }

    #[differentiable]
    type Law = fn(f64, Option<&mut [f64; 2]>) -> f64;

    #[differentiable]
    fn sine(a: f64, notes: Option<&mut [f64; 2]>) -> f64 {
        if let Some(notes) = notes {
            notes[0] = a;
        }
        a.sin()
    }

    #[differentiable]
    fn square(a: f64, _: Option<&mut [f64; 2]>) -> f64 {
        a * a
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let laws: [Law; 2] = [sine, square];
        let mut level = x[0];
        level *= -Gain { value: x[1] };
        vec![
            level,
            #[cfg(any())]
            x[1],
            laws[0](x[2], None) * laws[1](x[0], None),
            sine(x[1], Some(&mut [0.0; 2])),
        ]
    }

    #[test]
    fn rarer_spellings_have_twins() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod conditional {
    use super::*;
    macro_rules! trace {
        ($($test:tt)*) => {};
    }

    #[derive(Clone, Copy)]
    enum Cusp {
        Loop,
    }

    #[differentiable]
    fn cusp(x: &[f64]) -> Option<Cusp> {
        for &t in x {
            if t > 5.0 {
                return None;
            }
            if t < 0.0 {
                return Some(Cusp::Loop);
            }
        }
        None
    }

    #[differentiable]
    fn wrapped(t: f64) -> f64 {
        trace!(t.hypot(t + 1.0) > 0.0);
        #[cfg(any())]
        let t = missing(t, &[2.0]);
        #[cfg(not(any()))]
        let t = t.max(0.1);
        #[cfg(not(any()))]
        {
            t.rem_euclid(6.0)
        }
        #[cfg(any())]
        {
            Euclid::rem_euclid(&t, &(2.0 * 3.0))
        }
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![wrapped(x[0]), if cusp(x).is_some() { 0.0 } else { x[1] }]
    }

    #[test]
    fn code_that_is_configured_away_leaves_nothing_behind() {
        agrees(&model::bind(), model, &POINTS);
    }
}
