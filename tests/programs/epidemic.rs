//! An epidemic by age group: a builder, a contact matrix, an enum of policies, struct update syntax.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[derive(Clone, Copy)]
enum Policy {
    Open,
    Lockdown { above: f64, factor: f64 },
}

#[differentiable]
#[derive(Clone, Copy, Default)]
struct Group {
    s: f64,
    i: f64,
    r: f64,
}

#[differentiable]
impl Group {
    fn read(state: &[f64]) -> Self {
        Self { s: state[0], i: state[1], r: state[2] }
    }

    fn total(&self) -> f64 {
        self.s + self.i + self.r
    }

    fn infect(&mut self, flow: f64) -> &mut Self {
        self.s -= flow;
        self.i += flow;
        self
    }

    fn recover(&mut self, flow: f64) {
        self.i -= flow;
        self.r += flow;
    }
}

#[sparse_jacobian]
fn seir(state: &[f64], contacts: &[Vec<f64>], policy: Policy, gamma: f64) -> Vec<f64> {
    let groups: Vec<Group> = state.chunks(3).map(Group::read).collect();
    let mut rates = Vec::new();
    for (own, row) in groups.iter().zip(contacts) {
        let mut force = 0.0;
        for (other, &c) in groups.iter().zip(row) {
            if c == 0.0 {
                continue;
            }
            force += c * other.i / other.total();
        }
        let damping = match policy {
            Policy::Lockdown { above, factor } if own.i > above => factor / (1.0 + own.r),
            Policy::Open | Policy::Lockdown { .. } => 1.0,
        };
        let mut change = Group { r: -0.01 * own.r, ..Group::default() };
        change.infect(damping * force * own.s).recover(gamma * own.i);
        rates.extend([change.s, change.i, change.r].iter());
    }
    rates
}

#[test]
fn epidemic() {
    let contacts = vec![vec![2.0, 0.5, 0.0], vec![0.5, 1.0, 0.2], vec![0.0, 0.2, 0.4]];
    for policy in [Policy::Open, Policy::Lockdown { above: 0.5, factor: 0.3 }] {
        let plain = |x: &[f64]| seir(x, &contacts, policy, 0.2);
        agrees(&seir::bind(&contacts, policy, 0.2), plain, &points(4, 9, 0.1, 0.9));
    }
}
