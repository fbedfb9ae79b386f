//! Rare spellings, which must mean in a twin what they mean in the function.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
#[derive(Clone, Copy)]
struct Node {
    load: f64,
}

#[differentiable]
impl Node {
    fn r#yield(&self, r#in: f64) -> f64 {
        self.load * r#in
    }

    fn grow(&mut self, by: f64) {
        self.load *= by;
    }

    #[sparse_jacobian]
    fn r#loop(&self, x: &[f64]) -> Vec<f64> {
        let r#first = x[0];
        vec![self.r#yield(first) * r#twice(x[1])]
    }

    /// It has no twin, which matters only to a call on a differentiated node.
    fn address(&self) -> usize {
        [self.load].as_ptr() as usize
    }
}

#[differentiable(slope(r#in) = 2.0)]
fn twice(r#in: f64) -> f64 {
    2.0 * r#in
}

#[test]
fn raw_identifiers() {
    let node = Node { load: 3.0 };
    agrees(&node.bind_loop(), |x: &[f64]| node.r#loop(x), &points(1, 2, 1.0, 2.0));
    assert_ne!(node.address(), 0);
}

macro_rules! for_float {
    ($float:ty, $owner:ty) => {
        #[differentiable(slope(x) = 2.0 * x)]
        fn square(x: $float) -> $float {
            x * x
        }

        #[differentiable]
        impl $owner {
            #[sparse_jacobian]
            fn squares(&self, x: &[$float]) -> Vec<$float> {
                x.iter().map(|&x| self.load * square(x)).collect()
            }
        }
    };
}

for_float!(f64, Node);

#[test]
fn types_that_a_macro_has_put_in() {
    let node = Node { load: 3.0 };
    agrees(&node.bind_squares(), |x: &[f64]| node.squares(x), &points(1, 2, 1.0, 2.0));
}

#[sparse_jacobian]
fn in_turn(x: &[f64]) -> Vec<f64> {
    let mut nodes: Vec<Node> = x.iter().map(|&load| Node { load }).collect();
    let mut order = vec![0, 1, 2, 3];
    let first = twice(nodes[order.pop().unwrap()].load);
    if x[0] > 0.0 {
        nodes[order.pop().unwrap()].grow(first);
    }
    nodes.iter().map(|node| node.load).collect()
}

#[test]
fn an_index_with_an_effect_is_evaluated_once() {
    agrees_growing(&in_turn::bind(), in_turn, &[[-1.0, 2.0, 3.0, 4.0], [1.0, 2.0, 3.0, 4.0]]);
}

macro_rules! halving {
    () => {
        |k: usize| k / 2
    };
    ($k:expr) => {
        $k
    };
}

#[sparse_jacobian]
fn picked(x: &[f64]) -> Vec<f64> {
    vec![x[halving!()(2)] * x[halving!(0)]]
}

#[test]
fn a_call_of_what_a_macro_gives() {
    agrees(&picked::bind(), picked, &points(1, 3, 1.0, 2.0));
}

#[differentiable]
enum Law {
    #[cfg(not(test))]
    Absent(f64),
    Linear {
        #[cfg(not(test))]
        absent: f64,
        slope: f64,
    },
}

#[sparse_jacobian]
fn lawful(x: &[f64]) -> Vec<f64> {
    let Law::Linear { slope } = Law::Linear { slope: x[0] };
    vec![slope * x[1]]
}

#[test]
fn fields_and_variants_that_are_configured_out() {
    agrees(&lawful::bind(), lawful, &points(1, 2, 1.0, 2.0));
}
