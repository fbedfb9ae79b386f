//! Traits as numerical crates use them: as strategies, as coordinates, and to extend floats.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod strategies {
    use super::*;

    #[differentiable]
    trait Law {
        const ENERGY: f64;
        fn rate(t: f64) -> f64;
        fn twice(t: f64) -> f64 {
            2.0 * Self::rate(t)
        }
    }

    struct Arrhenius;

    #[differentiable]
    impl Law for Arrhenius {
        const ENERGY: f64 = 2.0;
        fn rate(t: f64) -> f64 {
            (-Self::ENERGY / t).exp()
        }
    }

    struct Linear;

    #[differentiable]
    impl Law for Linear {
        const ENERGY: f64 = 1.0;
        fn rate(t: f64) -> f64 {
            t
        }
    }

    #[differentiable]
    impl Linear {
        fn rate(t: f64) -> f64 {
            7.0 * t
        }
    }

    #[differentiable]
    fn heat<L: Law>(t: f64) -> f64 {
        L::rate(t) * L::ENERGY + L::twice(t)
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![
            Arrhenius::rate(x[0]),
            heat::<Arrhenius>(x[1]),
            Arrhenius::twice(x[2]),
            <Linear as Law>::rate(x[0]),
            Linear::rate(x[1]),
        ]
    }

    #[test]
    fn a_function_with_no_receiver_has_a_twin() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod coordinates {
    use super::*;

    #[differentiable]
    trait Coordinates: Copy {
        fn origin() -> Self;
        fn of(a: f64, b: f64) -> Self;
        fn get(&self, axis: usize) -> f64;
        fn norm(&self) -> f64;
        fn shift(&mut self, by: f64);
        fn even(a: f64) -> Self {
            Self::of(a, a)
        }
    }

    #[differentiable]
    #[derive(Clone, Copy)]
    struct Point(f64, f64);

    #[differentiable]
    impl Coordinates for Point {
        fn origin() -> Point {
            Point(0.5, 0.0)
        }

        fn of(a: f64, b: f64) -> Point {
            Point(a, b)
        }

        fn get(&self, axis: usize) -> f64 {
            if axis == 0 { self.0 } else { self.1 }
        }

        fn norm(&self) -> f64 {
            self.0.hypot(self.1)
        }

        fn shift(&mut self, by: f64) {
            self.0 += by
        }
    }

    #[differentiable]
    fn turned<C: Coordinates>(from: C, by: f64) -> C {
        let mut to = C::of(from.get(1) * by, from.norm() + C::origin().get(0));
        if by > 1.0 {
            to.shift(by);
        }
        C::of(to.norm(), to.get(1) + C::of(1.0, 2.0).norm())
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let point = turned(Point(x[0], x[1]), x[2]);
        vec![point.0, point.1, Point::even(x[0]).norm()]
    }

    #[test]
    fn generic_code_builds_and_changes_values() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod extensions {
    use super::*;

    mod traits {
        #[sparse_jacobian::differentiable]
        pub trait Fused {
            fn fused(self, a: f64, b: f64) -> f64;
            fn degrees(&self) -> f64;
        }

        #[sparse_jacobian::differentiable]
        impl Fused for f64 {
            fn fused(self, a: f64, b: f64) -> f64 {
                self * a + b
            }

            fn degrees(&self) -> f64 {
                self * 57.0
            }
        }

        #[sparse_jacobian::differentiable]
        pub trait Moments {
            fn mean(&self) -> f64;
            fn about(&self, center: f64) -> f64;
        }

        #[sparse_jacobian::differentiable]
        impl Moments for [f64] {
            fn mean(&self) -> f64 {
                self.iter().sum::<f64>() / self.len() as f64
            }

            fn about(&self, center: f64) -> f64 {
                self.iter().map(|v| (v - center).powi(2)).sum()
            }
        }
    }

    mod others {
        #[sparse_jacobian::differentiable]
        pub trait Fused {
            fn fused(self, a: f64, b: f64) -> f64;
        }

        #[sparse_jacobian::differentiable]
        impl Fused for f64 {
            fn fused(self, a: f64, b: f64) -> f64 {
                self + a * b
            }
        }

        #[sparse_jacobian::differentiable]
        pub fn shifted(a: f64) -> f64 {
            a.fused(2.0, 3.0)
        }
    }

    use traits::{Fused, Moments};

    #[sparse_jacobian::differentiable]
    fn spread(samples: &[f64]) -> f64 {
        samples.about(samples.mean())
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![
            x[0].fused(2.0, 1.0).fused(x[1], 3.0),
            2.0.fused(x[1], x[2]),
            x[0].sin().degrees(),
            x.mean(),
            spread(x),
            others::shifted(x[1]),
        ]
    }

    #[test]
    fn a_trait_of_floats_works_in_any_module() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod own_floats {
    use super::*;

    #[differentiable]
    trait Coord {
        fn x(&self) -> f64;
        fn y(&self) -> f64;
        fn with(x: f64, y: f64) -> Self;
    }

    #[differentiable]
    impl Coord for (f64, f64) {
        fn x(&self) -> f64 {
            self.0
        }

        fn y(&self) -> f64 {
            self.1
        }

        fn with(x: f64, y: f64) -> (f64, f64) {
            (x, y)
        }
    }

    #[differentiable]
    fn turn<T: Coord>(p: &T) -> Option<T> {
        Some(T::with(p.x() * p.y().cos(), p.x() + 1.0))
    }

    #[differentiable]
    trait Scalar: Copy + std::ops::Mul<Output = Self> {
        const PI: Self;
        fn of(v: f64) -> Self;
        fn root(self) -> Self;
    }

    #[differentiable]
    impl Scalar for f64 {
        const PI: Self = std::f64::consts::PI;
        fn of(v: f64) -> f64 {
            v
        }

        fn root(self) -> f64 {
            self.sqrt()
        }
    }

    #[differentiable]
    fn area<T: Scalar>(r: T) -> T {
        T::PI * r * r.root() * T::of(0.5)
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let p = turn(&(x[0], x[1])).unwrap();
        vec![p.0, p.1, area(x[2]), x[2].root()]
    }

    #[test]
    fn floats_and_tuples_meet_a_bound() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod integrator {
    use super::*;

    use std::ops::{Add, Mul};

    #[differentiable]
    #[derive(Clone, Copy)]
    struct V(f64, f64);

    #[differentiable]
    impl Mul<f64> for V {
        type Output = V;
        fn mul(self, o: f64) -> V {
            V(self.0 * o, self.1 * o)
        }
    }

    #[differentiable]
    impl Add for V {
        type Output = V;
        fn add(self, o: V) -> V {
            V(self.0 + o.0, self.1 + o.1)
        }
    }

    #[allow(non_upper_case_globals)]
    const half: f64 = 0.5;

    #[differentiable]
    fn scaled(a: f64, by: f64) -> f64 {
        if a > 9.0 {
            return half;
        }
        a * by
    }

    #[differentiable]
    fn heun<S: Copy + Add<Output = S> + Mul<f64, Output = S>>(f: impl Fn(S) -> S, y: S, h: f64) -> S {
        const { assert!(size_of::<S>() > 0) };
        let k = f(y);
        y + (k + f(y + k * h)) * half * h + k * 0.0
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let y = heun(|v: V| V(v.1, -x[2] * v.0.sin()), V(x[0], x[1]), 0.1);
        vec![y.0, y.1, heun(|v: f64| v * v, x[0], x[1]), scaled(x[0], half)]
    }

    #[test]
    fn an_operator_in_a_bound_takes_constants() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod generic_operand {
    use super::*;

    #[differentiable]
    #[derive(Clone, Copy)]
    struct V(f64);

    #[differentiable]
    impl<T: Into<f64>> std::ops::Mul<T> for V {
        type Output = V;
        fn mul(self, o: T) -> V {
            V(self.0 * o.into())
        }
    }

    #[differentiable]
    impl std::ops::Add for V {
        type Output = V;
        fn add(self, o: V) -> V {
            Self::Output::of(self.0 + o.0)
        }
    }

    #[differentiable]
    impl V {
        fn of(v: f64) -> V {
            V(v)
        }
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        vec![(V(x[0]) * x[1] + V(x[2]) * 2.0).0]
    }

    #[test]
    fn an_operator_may_be_generic_over_its_right_side() {
        agrees(&model::bind(), model, &POINTS);
    }
}

mod imported {
    use super::*;

    mod shapes {
        #[sparse_jacobian::differentiable]
        #[derive(Clone, Copy)]
        pub struct Disc {
            pub radius: f64,
        }

        #[sparse_jacobian::differentiable]
        pub trait Shape {
            fn area(&self) -> f64;
            fn twice(&self) -> f64 {
                2.0 * self.area()
            }
        }
    }

    mod impls {
        use super::shapes::{Disc, Shape};
        #[sparse_jacobian::differentiable(definition = super::shapes::Disc)]
        impl Shape for Disc {
            fn area(&self) -> f64 {
                self.radius * self.radius
            }
        }

        #[sparse_jacobian::differentiable(definition = super::shapes::Disc)]
        impl std::iter::Sum for Disc {
            fn sum<I: Iterator<Item = Disc>>(discs: I) -> Disc {
                Disc { radius: discs.map(|disc| disc.area()).sum::<f64>().sqrt() }
            }
        }
    }

    use shapes::{Disc, Shape};

    #[sparse_jacobian::differentiable]
    fn wave<S: Shape>(shape: &S) -> f64 {
        shape.area().sin()
    }

    #[sparse_jacobian]
    fn model(x: &[f64]) -> Vec<f64> {
        let all: Disc = x.iter().map(|&radius| Disc { radius }).sum();
        vec![Disc { radius: x[1] }.twice(), wave(&all)]
    }

    #[test]
    fn the_path_of_a_definition_gives_an_imported_type_its_traits() {
        agrees(&model::bind(), model, &POINTS);
    }
}
