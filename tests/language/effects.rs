//! Statements whose effect is easy to miss, to repeat, or to let out of an arm that is not taken.

use std::cell::Cell;

use sparse_jacobian::prelude::*;

use crate::oracle::{agrees, agrees_growing};

const POINTS: [[f64; 2]; 4] = [[0.7, 0.4], [-0.7, 0.4], [0.7, -0.4], [-0.7, -0.4]];

/// Each row is a test, and the body of a function of `x`.
macro_rules! agree {
    (|$x:ident| $($name:ident $body:block)*) => {$(
        mod $name {
            use super::*;

            #[sparse_jacobian]
            fn f($x: &[f64]) -> f64 $body

            #[test]
            fn agrees() {
                agrees_growing(&f::bind(), |x| vec![f(x)], &POINTS);
            }
        }
    )*};
}

mod halves {
    pub const SCALE: f64 = 0.5;
}

const SCALE: f64 = 3.0;

agree! { |x|
    exits_that_are_configured_away {
        let mut sum = 0.0;
        for &v in x {
            if v > 0.0 {
                sum += v;
                #[cfg(false)]
                continue;
            } else {
                #[cfg(false)]
                break;
            }
            sum += v * v;
        }
        if x[0] > 0.0 {
            sum *= x[1];
            #[cfg(false)]
            return 0.0;
        }
        if x[1] > 0.0 {
            #[cfg(true)]
            return sum.exp();
        }
        sum.sin()
    }
    a_scrutinee_that_empties_an_option {
        let mut pending = Some(x[0]);
        match pending.take() {
            Some(v) if v > 0.0 => v * x[1],
            Some(v) => v * v,
            None => 7.0,
        }
    }
    a_cell_emptied_in_an_arm {
        let count = Cell::new(2_u8);
        let first = if x[0] > 0.0 { f64::from(count.take()) * x[0] } else { x[1] };
        first + f64::from(count.get()) * x[1]
    }
    references_assigned_after_their_declaration {
        let mut y = x.to_vec();
        if x[0] > 0.0 {
            let slot;
            if y.len() == 2 {
                slot = &mut y[0];
                *slot *= 2.0;
            } else {
                slot = &mut y[1];
            }
            *slot *= x[1];
        }
        if x[1] > 0.0 {
            let mut own = x[0];
            let mut slot = &mut own;
            *slot += 1.0;
            slot = &mut y[1];
            *slot = x[0] * x[0];
        }
        y[0] * y[1]
    }
    references_kept_in_a_vector {
        let mut y = x.to_vec();
        if x[0] > 0.0 {
            let mut slots = Vec::new();
            for slot in y.iter_mut().take(1) {
                slots.push(slot);
            }
            *slots[0] *= x[1];
        }
        y[0] * y[1]
    }
    an_effect_within_a_print {
        if x[0] > 0.0 {
            let mut stack = x.to_vec();
            eprintln!("{:?}", stack.pop());
            stack[stack.len() - 1].exp()
        } else {
            x[1]
        }
    }
    a_variable_shadowed_in_an_arm_with_an_exit {
        let scale = x[0];
        if x[0] > 0.0 {
            let scale = 2.0;
            if x[1] > 0.0 {
                return scale * x[1];
            }
        }
        let scale = scale * x[1];
        scale.exp()
    }
    a_glob_import_in_an_arm_with_an_exit {
        if x[0] > 0.0 {
            use halves::*;
            if x[1] > 0.0 {
                return SCALE * x[1];
            }
        }
        SCALE * x[0]
    }
}

#[sparse_jacobian]
fn shadowed_macro(x: &[f64]) -> f64 {
    macro_rules! scale {
        () => {
            3.0
        };
    }
    if x[0] > 0.0 {
        macro_rules! scale {
            () => {
                0.5
            };
        }
        if x[1] > 0.0 {
            return scale!() * x[1];
        }
    }
    scale!() * x[0]
}

#[test]
fn a_macro_of_an_arm_with_an_exit_stays_in_it() {
    agrees_growing(&shadowed_macro::bind(), |x| vec![shadowed_macro(x)], &POINTS);
}

#[differentiable]
struct Latch {
    held: f64,
    pending: Option<f64>,
}

#[sparse_jacobian]
#[allow(clippy::mem_replace_option_with_some, reason = "that spelling is under test")]
fn replaced(x: &[f64]) -> Vec<f64> {
    let mut y = vec![x[0], 1.0, 0.0];
    let mut latch = Latch { held: x[1] * x[1], pending: Some(x[0]) };
    if x[0] < 0.0 {
        return y;
    }
    let old = std::mem::replace(&mut y[0], x[1].sin());
    y[1] *= old;
    if x[1] > 0.0 {
        let held = &mut latch.held;
        y[2] += std::mem::replace(held, 2.0);
        *held *= x[0];
        _ = std::mem::replace(&mut latch.pending, Some(x[1]));
    }
    y[2] += latch.held * latch.pending.unwrap();
    y
}

#[test]
fn a_replacement_in_an_arm_is_merged_like_an_assignment() {
    agrees(&replaced::bind(), replaced, &POINTS);
}
