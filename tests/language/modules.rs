//! Items that reach each other through `use`, re-exports and names that clash.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod shapes {
    mod private {
        #[sparse_jacobian::differentiable]
        #[derive(Clone, Copy)]
        pub struct Arrow {
            pub x: f64,
            pub y: f64,
        }

        #[sparse_jacobian::differentiable]
        pub struct Path(pub Vec<f64>);

        #[sparse_jacobian::differentiable]
        pub struct Samples<const N: usize> {
            pub values: [f64; N],
        }

        #[sparse_jacobian::differentiable]
        pub struct Tagged<T>(pub T, pub f64);
    }

    pub use private::{Arrow, Path, Samples, Tagged};
}

mod methods {
    use std::ops::{Add, AddAssign, Index, Mul, Neg};

    use sparse_jacobian::prelude::*;

    use super::shapes::{Arrow, Path as Route};

    #[differentiable]
    impl Arrow {
        pub fn new(x: f64, y: f64) -> Self {
            Self { x, y }
        }

        pub fn dot(self, other: Self) -> f64 {
            self.x * other.x + self.y * other.y
        }

        pub fn hypot(&self) -> f64 {
            self.dot(*self).sqrt()
        }

        pub fn stretch(&mut self, by: f64) {
            self.x *= by;
        }

        pub fn mapped(&self, f: impl Fn(f64) -> f64) -> Self {
            Self::new(f(self.x), f(self.y))
        }
    }

    #[differentiable]
    impl Route {
        pub fn steps(&self) -> &[f64] {
            &self.0
        }

        pub fn ending(self, end: f64) -> f64 {
            self.0[0] * end
        }
    }

    #[differentiable]
    impl Add for Arrow {
        type Output = Self;

        fn add(self, other: Self) -> Self::Output {
            Self::new(self.x + other.x, self.y + other.y)
        }
    }

    #[differentiable]
    impl Add<f64> for Arrow {
        type Output = Self;

        fn add(self, shift: f64) -> Self {
            Self::new(self.x + shift, self.y)
        }
    }

    #[differentiable]
    impl Mul<Arrow> for f64 {
        type Output = Arrow;

        fn mul(self, arrow: Arrow) -> Arrow {
            Arrow::new(self * arrow.x, self * arrow.y)
        }
    }

    #[differentiable]
    impl Neg for &Arrow {
        type Output = Arrow;

        fn neg(self) -> Arrow {
            -1.0 * *self
        }
    }

    #[differentiable]
    impl AddAssign for Arrow {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    #[differentiable]
    impl Index<usize> for Route {
        type Output = f64;

        fn index(&self, index: usize) -> &f64 {
            &self.0[index]
        }
    }

    #[differentiable]
    impl From<(f64, f64)> for Arrow {
        fn from((x, y): (f64, f64)) -> Self {
            Self { x, y }
        }
    }
}

#[differentiable]
impl shapes::Arrow {
    fn cross(&self, other: &Self) -> f64 {
        self.x * other.y - self.y * other.x
    }
}

use shapes::{Arrow, Path};

#[differentiable]
#[derive(Default)]
struct Turn(f64);

#[differentiable]
impl std::ops::Neg for Turn {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[differentiable]
impl std::ops::Mul<Arrow> for Turn {
    type Output = Arrow;

    fn mul(self, arrow: Arrow) -> Arrow {
        Arrow::new(arrow.x * self.0.cos(), arrow.y * self.0.sin())
    }
}

#[differentiable]
impl std::ops::Mul<Path> for Turn {
    type Output = f64;

    fn mul(self, path: Path) -> f64 {
        self.0 * path[1]
    }
}

#[sparse_jacobian]
fn imported(x: &[f64]) -> Vec<f64> {
    let (a, mut b) = (Arrow::new(x[0], x[1]), Arrow::from((x[2], 1.0)));
    b.stretch(b.x);
    if x[0] > 1.0 {
        b += x[1] * a + 2.0;
    }
    let (path, c): (_, Arrow) = (Path(x.to_vec()), (x[1], x[2]).into());
    vec![
        a.dot(b) + (-&a).hypot() + c.cross(&a),
        a.mapped(|v| v * x[2]).y + Arrow::new(1.0, 2.0).dot(b),
        path.steps()[2] * path[0] + path.ending(x[1]),
        (-Turn(x[0]) * b).x + Turn(x[2]) * Path(vec![x[0], x[1]]),
    ]
}

#[test]
fn an_impl_needs_only_the_name_of_its_type() {
    agrees(&imported::bind(), imported, &POINTS);
}

use shapes::{Samples, Tagged};

#[differentiable]
impl<const N: usize> Samples<N> {
    fn of(values: [f64; N]) -> Self {
        Self { values }
    }

    fn last_squared(&self) -> f64 {
        self.values[N - 1].powi(2)
    }
}

#[sparse_jacobian]
fn generic(x: &[f64]) -> Vec<f64> {
    let Tagged(index, value) = Tagged(1_usize, x[0]);
    vec![Samples { values: [x[0], x[index]] }.last_squared(), Samples::of([x[2]]).last_squared() * value]
}

#[test]
fn a_generic_type_needs_only_its_name_too() {
    agrees(&generic::bind(), generic, &POINTS);
}

mod cube {
    #[sparse_jacobian::differentiable]
    pub fn cube(x: f64) -> f64 {
        x * x * x
    }
}

use cube::cube;

#[differentiable]
mod partly {
    pub fn half(x: f64) -> f64 {
        0.5 * x
    }

    #[differentiable(skip)]
    pub fn address(x: &[f64]) -> usize {
        x.as_ptr().addr()
    }
}

#[differentiable]
enum Load {
    Point(f64),
    Absent,
}

#[sparse_jacobian]
fn renamed(x: &[f64]) -> Vec<f64> {
    use Load::{Absent, Point};
    use num_complex::Complex64 as z64;
    let load = |load: Load| match load {
        Point(force) => force,
        Absent => 0.0,
    };
    vec![cube(x[0]) + partly::half(x[1]), z64::new(x[1], x[2]).norm(), load(Point(x[2])) + load(Absent)]
}

#[test]
fn names_may_clash_and_be_imported_in_a_body() {
    agrees(&renamed::bind(), renamed, &POINTS);
    assert_ne!(partly::address(&[1.0]), 0);
}

trait Area {
    fn area(&self) -> f64;
}

#[differentiable]
struct Tile(f64);

impl Area for Tile {
    fn area(&self) -> f64 {
        self.0 * self.0
    }
}

#[differentiable]
impl Tile {
    fn cost(&self, is_by_area: bool) -> f64 {
        if is_by_area { self.area() } else { 4.0 * self.0 }
    }

    #[differentiable(skip)]
    fn label(&self) -> Vec<u8> {
        [self.0].map(f64::to_bits).iter().flat_map(|bits| bits.to_le_bytes()).collect()
    }
}

#[sparse_jacobian]
fn tiled(x: &[f64], is_by_area: bool) -> Vec<f64> {
    vec![Tile(x[0]).cost(is_by_area)]
}

#[test]
fn a_method_with_no_twin_fails_only_where_it_is_called() {
    agrees(&tiled::bind(false), |x| tiled(x, false), &POINTS);
    let error = tiled::bind(true).prepare(&POINTS[0]).err().unwrap();
    assert!(matches!(error, sparse_jacobian::Error::DerivativeDropped { .. }), "{error}");
    assert_eq!(Tile(1.0).label().len(), 8);
}

mod shadowing {
    use sparse_jacobian::prelude::*;

    #[allow(unused_imports)]
    use super::cube::*;

    fn cube(x: f64) -> f64 {
        10.0 * x
    }

    #[differentiable]
    pub trait Law {
        fn rate(&self, t: f64) -> f64;
    }

    #[differentiable]
    pub struct Spring(pub f64);

    #[differentiable]
    impl Spring {
        #[differentiable(skip)]
        fn rate(&self, t: f64) -> f64 {
            100.0 * self.0 * t
        }

        fn own_rate(&self, t: f64) -> f64 {
            self.rate(t.abs().max(self.0))
        }
    }

    #[differentiable]
    impl Law for Spring {
        fn rate(&self, t: f64) -> f64 {
            t * t
        }
    }

    #[differentiable]
    impl From<Spring> for f64 {
        fn from(spring: Spring) -> f64 {
            2.0 * spring.0
        }
    }

    #[sparse_jacobian]
    pub fn called(x: &[f64], form: usize) -> Vec<f64> {
        vec![match form {
            0 => cube(x[0]),
            1 => Spring(x[1]).own_rate(x[0]),
            _ => <Spring as Law>::rate(&Spring(2.0), x[0]) + f64::from(Spring(x[1])),
        }]
    }
}

#[test]
fn an_item_with_no_twin_is_not_taken_for_one_that_it_hides() {
    for form in 0..2 {
        let error = shadowing::called::bind(form).prepare(&POINTS[0]).err().unwrap();
        assert!(matches!(error, sparse_jacobian::Error::DerivativeDropped { .. }), "{error}");
    }
    agrees(&shadowing::called::bind(2), |x| shadowing::called(x, 2), &POINTS);
}
