//! A library of edition 2015, where a `use` and a leading `::` start at the crate root.

#![forbid(unsafe_code, unused_mut)]
extern crate sparse_jacobian;
#[macro_use]
mod util {
    #[sparse_jacobian::differentiable]
    macro_rules! sq {
        ($x:expr) => {{
            let mut y = 1.0;
            y *= $x;
            y * $x
        }};
    }
}
pub mod points {
    #[sparse_jacobian::differentiable]
    #[derive(Clone, Copy)]
    pub struct P {
        pub x: f64,
    }
    #[sparse_jacobian::differentiable]
    fn a(x: f64) -> f64 {
        x
    }
    #[sparse_jacobian::differentiable]
    pub fn b(x: f64, v: &[f64]) -> f64 {
        let mut w = [0.0; 2];
        w.copy_from_slice(&v[..2]);
        if x > 0.0 && x < 1.0 {
            a(x)
        } else {
            sq!(x) + v.iter().chain(&w).sum::<f64>()
        }
    }
    #[sparse_jacobian::differentiable]
    pub trait T {
        fn f(&self, x: f64) -> f64;
        fn g(&self) -> f64 {
            self.f(1.0)
        }
    }
    #[sparse_jacobian::differentiable]
    impl T for P {
        fn f(&self, x: f64) -> f64 {
            self.x * x
        }
    }
    #[sparse_jacobian::differentiable]
    impl ::std::ops::Add for P {
        type Output = P;
        fn add(self, o: P) -> P {
            P { x: self.x + o.x }
        }
    }
}
pub mod users {
    use points::{P, T};
    #[sparse_jacobian::differentiable]
    impl P {
        pub fn h(&self) -> f64 {
            ::points::b(self.x, &[1.0, 2.0]) + self.g()
        }
    }
    #[sparse_jacobian::differentiable]
    impl ::points::P {
        pub fn k(&self) -> f64 {
            self.h()
        }
    }
    #[sparse_jacobian::sparse_jacobian]
    pub fn e(x: &[f64]) -> Result<f64, ()> {
        Ok((P { x: x[0] } + P { x: 1.0 }).k())
    }
}
