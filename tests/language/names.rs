//! Items whose names are also those of the standard library or of C's math library.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod own_methods {
    use super::*;

    #[differentiable]
    #[derive(Clone, Copy)]
    struct Span(f64, f64);

    #[differentiable]
    impl Span {
        fn len(&self) -> f64 {
            self.1 - self.0
        }

        fn fill(&mut self, to: f64) {
            self.1 = to * to;
        }

        fn scale(&mut self, by: f64) {
            self.0 *= by;
        }

        fn skip(&self, by: f64) -> f64 {
            self.0 * by
        }

        fn find(&self, at: f64) -> f64 {
            self.1 / at
        }

        fn is_short(&self, limit: f64) -> bool {
            self.len() < 2.0 * limit
        }
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let (span, fixed) = (Span(x[0], x[1]), Span(1.0, 2.0));
        let mut grown = Span(3.0, 1.0);
        grown.fill(x[2]);
        grown.scale(x[0]);
        let length = grown.len();
        let both = Span(span.len(), grown.len());
        vec![
            length * x[0],
            both.0 * both.1,
            2.0 * fixed.skip(x[1]),
            fixed.find(x[2]),
            if span.is_short(x[2]) { x[0] } else { x[1] },
        ]
    }

    #[test]
    fn a_method_may_have_a_name_of_the_standard_library() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod own_error {
    use super::*;

    #[differentiable]
    #[derive(Debug)]
    pub enum Error {
        Late(Field),
        Other,
    }

    #[differentiable]
    #[derive(Debug)]
    pub struct Field {
        d: f64,
    }

    #[differentiable]
    impl Error {
        fn size(&self) -> f64 {
            match self {
                Error::Late(field) => field.d,
                Error::Other => 0.0,
            }
        }
    }

    #[differentiable]
    impl std::fmt::Display for Error {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(f, "{}", self.size())
        }
    }

    #[differentiable]
    impl std::error::Error for Error {}

    #[differentiable]
    fn field(a: f64) -> Result<Field, Error> {
        if a < 0.0 {
            return Err(Error::Other);
        }
        let field = Field { d: a * a };
        if a < 1.0 { Ok(field) } else { Err(Error::Late(field)) }
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![match field(x[0]) {
            Ok(field) => field.d,
            Err(error) => 2.0 * error.size(),
        }]
    }

    #[test]
    fn a_type_named_error_has_a_twin() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod delegation {
    use super::*;

    use std::ops::Mul;

    #[differentiable]
    #[derive(Clone, Copy)]
    struct Pair(f64, f64);

    #[differentiable]
    impl Mul for Pair {
        type Output = Pair;
        fn mul(self, other: Pair) -> Pair {
            Pair(self.0.mul(other.0), self.1.mul(2.0))
        }
    }

    #[differentiable]
    impl Mul<Pair> for &Pair {
        type Output = Pair;
        fn mul(self, other: Pair) -> Pair {
            (*self).mul(other)
        }
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let product = Pair(x[0], x[1]).mul(Pair(x[2], 1.0));
        vec![product.0, product.1]
    }

    #[test]
    fn an_operator_may_call_another_impl_of_itself() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod c_library {
    use super::*;

    mod c {
        #[sparse_jacobian::differentiable]
        unsafe extern "C" {
            pub fn erf(x: f64) -> f64;
            pub safe fn hypot(x: f64, y: f64) -> f64;
        }
    }

    #[sparse_jacobian::differentiable]
    trait Error {
        fn error(self) -> Self;
    }

    #[sparse_jacobian::differentiable]
    impl Error for f64 {
        fn error(self) -> f64 {
            unsafe { c::erf(self) }
        }
    }

    #[sparse_jacobian::differentiable]
    fn crossings(a: f64, b: f64) -> i64 {
        let first = if a > 0.0 { 1 } else { 0 };
        let second = if b > 9.0 { 1 } else { 0 };
        first - second
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![x[0].error(), c::hypot(x[1], x[2]) * crossings(x[0], x[1]) as f64]
    }

    #[test]
    fn the_math_library_of_c_has_twins() {
        agrees(&model::bind(), model, &POINTS);
    }
}
