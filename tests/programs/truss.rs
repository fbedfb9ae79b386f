//! A truss with cables and contact: a whole model in one module, a workspace struct, stored booleans.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
mod model {
    use sparse_jacobian::prelude::*;

    pub type Real = f64;

    #[derive(Clone, Copy, PartialEq)]
    pub enum Member {
        Strut,
        Cable,
    }

    pub struct Truss {
        pub nodes: Vec<[Real; 2]>,
        pub members: Vec<(usize, usize, Member)>,
        pub stiffness: Real,
    }

    #[derive(Default)]
    pub struct Workspace {
        positions: Vec<[Real; 2]>,
        calls: usize,
    }

    fn length(a: [Real; 2], b: [Real; 2]) -> Real {
        Real::hypot(b[0] - a[0], b[1] - a[1])
    }

    fn add_to(force: &mut [Real], node: usize, direction: [Real; 2], size: Real) {
        for (force, part) in force[2 * node..].iter_mut().zip(direction) {
            *force += size * part;
        }
    }

    impl Truss {
        pub fn new(nodes: Vec<[Real; 2]>, members: Vec<(usize, usize, Member)>, stiffness: Real) -> Self {
            assert!(members.iter().all(|&(a, b, _)| a.max(b) < nodes.len()), "a member has no node");
            Self { nodes, members, stiffness }
        }

        fn tension(&self, rest: Real, now: Real) -> Real {
            self.stiffness * (now / rest).ln()
        }

        #[sparse_jacobian(wrt = u)]
        pub fn forces(&self, u: &[Real], force: &mut [Real], work: &mut Workspace) {
            work.calls += 1;
            work.positions.clone_from(&self.nodes);
            for (k, u) in u.iter().enumerate() {
                work.positions[k / 2][k % 2] += u;
            }
            for &(a, b, kind) in &self.members {
                let (p, q) = (work.positions[a], work.positions[b]);
                let now = length(p, q);
                let tension = self.tension(length(self.nodes[a], self.nodes[b]), now);
                let slack = kind == Member::Cable && tension < 0.0;
                if !slack {
                    let along = [(q[0] - p[0]) / now, (q[1] - p[1]) / now];
                    add_to(force, a, along, tension);
                    add_to(force, b, along, -tension);
                }
            }
            for (k, &[x, y]) in work.positions.iter().enumerate() {
                let (below, sliding) = (y < 0.0, x.abs() > 0.1);
                match (below, sliding) {
                    (true, true) => add_to(force, k, [-0.3 * x.signum(), 1.0], -50.0 * y),
                    (true, false) => add_to(force, k, [-3.0 * x, 1.0], -50.0 * y),
                    (false, _) => {}
                }
            }
        }
    }
}

#[test]
fn truss() {
    use model::{Member::*, Truss, Workspace};
    let nodes = vec![[0.0, 0.0], [1.0, 0.0], [0.5, 0.8], [1.5, 0.8], [3.0, 0.0]];
    let truss = Truss::new(nodes, vec![(0, 1, Strut), (0, 2, Cable), (1, 2, Strut), (2, 3, Cable)], 20.0);
    let plain = in_place(10, |u, force| truss.forces(u, force, &mut Workspace::default()));
    agrees(&truss.bind_forces(&Workspace::default()).outputs(10), plain, &points(5, 10, -0.2, 0.2));
}
