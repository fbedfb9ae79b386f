//! The pattern covers arms that move values, long chains of tests, and recursion.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
#[derive(Clone)]
struct Spring {
    stretch: Vec<f64>,
}

#[differentiable]
impl Spring {
    fn into_energy(self) -> f64 {
        self.stretch.into_iter().map(|s| s * s).sum()
    }

    fn first(&self) -> f64 {
        self.stretch[0]
    }

    fn tension(&self) -> f64 {
        self.stretch[1].exp()
    }

    fn weighted(self, weight: f64) -> f64 {
        weight * self.stretch[1]
    }
}

#[differentiable]
impl std::ops::Add for Spring {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { stretch: self.stretch.iter().zip(other.stretch).map(|(a, b)| a + b).collect() }
    }
}

#[differentiable]
fn doubled(spring: Spring) -> Spring {
    spring.clone() + spring
}

#[sparse_jacobian]
fn moves(x: &[f64]) -> Vec<f64> {
    let spring = || Spring { stretch: vec![x[1], x[2]] };
    let (a, b, c, d, e, f, g) = (spring(), spring(), spring(), spring(), spring(), Some(spring()), spring());
    let (mut state, pair, go) = (spring(), (spring(), 1), x[0] > 0.0);
    if go {
        state = doubled(state);
    }
    let mut total = 0.0;
    for i in 0..2 {
        let own = spring();
        if x[i] < 0.0 {
            continue;
        }
        total += own.into_energy();
    }
    vec![
        if go { a.into_energy() } else { x[0] },
        if go { b.tension() } else { x[0] } + b.first(),
        if go { (c + d).tension() } else { x[0] },
        if go { e.weighted(2.0) } else { e.weighted(x[0]) },
        if go {
            match f {
                Some(inner) => inner.tension(),
                None => 0.0,
            }
        } else {
            x[0]
        },
        if go {
            let Spring { stretch } = g;
            stretch[1]
        } else {
            x[0]
        },
        if go { doubled(pair.0).tension() } else { x[0] },
        state.tension(),
        total,
    ]
}

#[test]
fn an_arm_may_move_what_is_clone() {
    agrees(&moves::bind(), moves, &[[-1.0, -0.5, 0.3], [1.0, 0.5, 0.3]]);
}

struct Token(f64);

fn redeemed(token: Token) -> f64 {
    token.0
}

#[sparse_jacobian]
fn moves_for_good(x: &[f64]) -> Vec<f64> {
    let (token, shared) = (Token(2.0), std::rc::Rc::new(3.0));
    let spent = if x[0] > 0.0 { redeemed(token) * x[1] } else { x[0] };
    vec![spent, if x[0] > 0.0 { std::rc::Rc::try_unwrap(shared).unwrap_or(0.0) * x[1] } else { x[0] }]
}

#[test]
fn any_other_value_moves_once() {
    agrees_growing(&moves_for_good::bind(), moves_for_good, &[[-1.0, 2.0], [1.0, 2.0]]);
}

macro_rules! ladder {
    ($($step:literal)*) => {
        #[sparse_jacobian]
        fn ladder(x: &[f64]) -> Vec<f64> {
            vec![$(if x[0] < $step as f64 { x[$step] } else)* { 0.0 }]
        }
    };
}

ladder!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40);

/// Points whose first coordinate is each of `positions`.
fn along(positions: &[f64], n: usize) -> Dense {
    positions.iter().map(|&t| [vec![t], points(1, n, 1.0, 2.0).concat()].concat()).collect()
}

#[test]
fn a_long_chain_of_tests_keeps_every_arm() {
    agrees(&ladder::bind(), ladder, &along(&[0.5, 39.5], 40));
}

#[differentiable]
fn bisected(t: f64, knots: &[f64], start: usize) -> f64 {
    let half = knots.len() / 2;
    match knots {
        [only] => t * only,
        _ if t < (start + half) as f64 => bisected(t, &knots[..half], start),
        _ => bisected(t, &knots[half..], start + half),
    }
}

#[differentiable]
fn searched(t: f64, knots: &[f64]) -> f64 {
    if knots.len() == 1 || t < 1.0 { t * knots[0] } else { searched(t - 1.0, &knots[1..]) }
}

#[sparse_jacobian]
fn recursive(x: &[f64]) -> Vec<f64> {
    vec![bisected(x[0], &x[1..], 0), searched(x[0], &x[1..])]
}

#[test]
fn recursion_that_constants_end_is_followed_to_its_end() {
    agrees(&recursive::bind(), recursive, &along(&[0.5, 33.5, 63.5], 64));
}

#[differentiable]
fn raised(v: f64) -> f64 {
    if v > 1.0 { v } else { raised(2.0 * v) + 1.0 }
}

#[sparse_jacobian]
fn bottomless(x: &[f64]) -> Vec<f64> {
    vec![if x[0] > 0.0 { raised(x[0]) } else { x[0] }]
}

#[test]
fn recursion_with_no_end_spares_the_stack() {
    agrees_growing(&bottomless::bind(), bottomless, &[[-1.0], [0.3]]);
}
