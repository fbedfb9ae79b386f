//! Union-find with rollback: disjoint sets whose joins can be taken back.

pub(super) struct Partition {
    parents: Vec<u32>,
    counts: Vec<u32>,
}

/// A record of one union, by which it can be undone.
#[derive(Clone, Copy)]
pub(super) struct Join {
    pub(super) part: usize,
    pub(super) whole: usize,
}

impl Partition {
    pub(super) fn new(members: usize) -> Self {
        Self { parents: (0..members as u32).collect(), counts: vec![1; members] }
    }

    /// The member that stands for the set. The smaller set always joins the larger, so paths are short.
    #[inline]
    pub(super) fn find(&self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            member = self.parents[member as usize];
        }
        member
    }

    #[inline]
    pub(super) fn join(&mut self, a: u32, b: u32) -> Option<Join> {
        let (a, b) = (self.find(a) as usize, self.find(b) as usize);
        let (part, whole) = if self.counts[a] <= self.counts[b] { (a, b) } else { (b, a) };
        (part != whole).then(|| {
            self.parents[part] = whole as u32;
            self.counts[whole] += self.counts[part];
            Join { part, whole }
        })
    }

    /// Undoes a join, which must be the latest one not yet undone.
    pub(super) fn undo(&mut self, Join { part, whole }: Join) {
        self.parents[part] = part as u32;
        self.counts[whole] -= self.counts[part];
    }
}
