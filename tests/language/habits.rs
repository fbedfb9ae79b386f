//! Ways of writing that the survey of published crates has turned up.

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

mod returning_macros {
    use super::*;

    #[differentiable]
    macro_rules! leave_if {
        ($test:expr, $otherwise:expr) => {
            if $test {
                return $otherwise;
            }
        };
    }

    #[differentiable]
    macro_rules! should {
        ($test:expr) => {
            debug_assert!($test)
        };
    }

    #[differentiable]
    fn logarithm(a: f64) -> f64 {
        should!((0.0..=9.0).contains(&a));
        leave_if!(a < 1.0, 0.0);
        leave_if!(a > 1.5, a * a);
        a.ln()
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        x.iter().map(|&a| logarithm(a) + a).collect()
    }

    #[test]
    fn a_marked_macro_may_return() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod spellings {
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

mod fragments {
    use super::*;

    macro_rules! unit {
        ($name:ident, $size:expr, $least:expr) => {
            #[differentiable]
            fn $name(a: f64) -> Vec<f64> {
                let (quotient, square) = (a / $size, $least.powi(2));
                vec![quotient, a / $size, square * a]
            }
        };
    }

    unit!(in_sixes, 2.0 * 3.0, -2.0_f64);

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        in_sixes(x[0])
    }

    #[test]
    fn an_expression_that_a_macro_puts_in_stays_whole() {
        assert_eq!(in_sixes(12.0), [2.0, 2.0, 48.0]);
        agrees(&model::bind(), model, &POINTS);
    }
}
