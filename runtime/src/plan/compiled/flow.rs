//! The computation before it has addresses: jobs and sums that fill slots, each slot once.

use rustc_hash::FxHashMap;

use crate::ir::{Body, Value};
use crate::ops::Op;

/// One thread adds up a segment, so a longer sum is done in rounds.
const LONGEST_SEGMENT: usize = 512;

/// A number that is known now, or one that each evaluation computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot(pub(super) u32);

impl Slot {
    const CONSTANT: u32 = 1 << 31;
    pub(super) const ZERO: Self = Self(Self::CONSTANT);
    pub(super) const ONE: Self = Self(Self::CONSTANT + 1);

    /// Its number, unless it is a constant.
    #[inline]
    pub(super) fn variable(self) -> Option<usize> {
        (self.0 < Self::CONSTANT).then_some(self.0 as usize)
    }
}

/// What one load of a job reads in each row.
pub(super) enum Read {
    /// Positions in the input with this number.
    Input(usize, Vec<u32>),
    Slots(Vec<Slot>),
}

/// A body to run on so many rows. Each store fills as many slots, from the one given on.
pub(super) struct Job {
    pub(super) rows: usize,
    pub(super) body: Body,
    pub(super) reads: Vec<Read>,
    pub(super) stores: Vec<(Value, Slot)>,
}

/// Sums of slots, or of their products with weights.
#[derive(Default)]
pub(super) struct Segments {
    pub(super) ends: Vec<u32>,
    pub(super) terms: Vec<Slot>,
    /// Empty, or one for each term.
    pub(super) weights: Vec<Slot>,
    pub(super) sums: Vec<Slot>,
}

/// Work that needs only earlier stages.
#[derive(Default)]
pub(super) struct Stage {
    pub(super) jobs: Vec<Job>,
    /// Without weights, and with.
    pub(super) segments: [Segments; 2],
}

pub(super) struct Flow {
    pub(super) stages: Vec<Stage>,
    /// For each variable slot, the series that it belongs to: one store of a job, or one stage's sums.
    /// The first slots are the parameters.
    pub(super) series: Vec<u32>,
    /// For each series, the first stage that can read it.
    ready: Vec<u32>,
    series_of_sums: FxHashMap<u32, u32>,
    constants: Vec<f64>,
    /// The terms of all sums.
    terms: usize,
    single: bool,
    /// Whether a series should be contiguous, rather than the results of a row.
    pub(super) coalesces: bool,
}

impl Flow {
    pub(super) fn new(parameters: usize, single: bool, coalesces: bool) -> Self {
        let (series, ready, constants) = (vec![0; parameters], vec![0], vec![0.0, 1.0]);
        Self {
            stages: Vec::new(),
            series,
            ready,
            series_of_sums: FxHashMap::default(),
            constants,
            terms: 0,
            single,
            coalesces,
        }
    }

    /// Its slots of both kinds, and the terms of its sums.
    pub(super) fn size(&self) -> usize {
        self.series.len() + self.constants.len() + self.terms
    }

    pub(super) fn constant(&mut self, value: f64) -> Slot {
        let latest = self.constants.len() - 1;
        let known =
            [0, 1, latest].into_iter().find(|&known| self.constants[known].to_bits() == value.to_bits());
        Slot(
            Slot::CONSTANT
                | known.unwrap_or_else(|| {
                    self.constants.push(value);
                    latest + 1
                }) as u32,
        )
    }

    #[inline]
    pub(super) fn value(&self, slot: Slot) -> Option<f64> {
        slot.0.checked_sub(Slot::CONSTANT).map(|number| self.constants[number as usize])
    }

    /// `op` on constants, as a kernel would compute it.
    pub(super) fn fold(&self, op: Op, arguments: [f64; 3]) -> f64 {
        if self.single {
            op.value(arguments.map(|argument| argument as f32)).into()
        } else {
            op.value(arguments)
        }
    }

    fn first_stage(&mut self, slots: impl Iterator<Item = Slot>) -> u32 {
        let stage = slots
            .filter_map(Slot::variable)
            .map(|slot| self.ready[self.series[slot] as usize])
            .max()
            .unwrap_or(0);
        if self.stages.len() <= stage as usize {
            self.stages.resize_with(stage as usize + 1, Stage::default);
        }
        stage
    }

    /// Adds a job, and returns the first slot for each of its results.
    pub(super) fn job(
        &mut self,
        rows: usize,
        mut body: Body,
        reads: Vec<Read>,
        results: &[Value],
    ) -> Vec<Slot> {
        body.seal();
        let slots =
            reads.iter().flat_map(|read| if let Read::Slots(slots) = read { &slots[..] } else { &[] });
        let stage = self.first_stage(slots.copied());
        let series = |_| {
            let first = Slot(self.series.len() as u32);
            self.series.extend(std::iter::repeat_n(self.ready.len() as u32, rows));
            self.ready.push(stage + 1);
            first
        };
        let firsts: Vec<Slot> = results.iter().map(series).collect();
        let stores = results.iter().copied().zip(firsts.iter().copied()).collect();
        self.stages[stage as usize].jobs.push(Job { rows, body, reads, stores });
        firsts
    }

    /// The sum of these terms, each after its weight. In their products zero wins.
    pub(super) fn sum(&mut self, terms: &[(Slot, Slot)]) -> Slot {
        match *terms {
            [] => Slot::ZERO,
            [(Slot::ONE, term)] | [(term, Slot::ONE)] => term,
            _ if terms.iter().all(|(weight, term)| weight.variable().or(term.variable()).is_none()) => {
                let value = |slot| self.value(slot).unwrap_or_default();
                let products = terms
                    .iter()
                    .map(|&(weight, term)| self.fold(Op::STRONG_MUL, [value(weight), value(term), 0.0]));
                let sum = products.fold(-0.0, |sum, product| self.fold(Op::ADD, [sum, product, 0.0]));
                self.constant(sum)
            }
            _ if terms.len() > LONGEST_SEGMENT => {
                let parts: Vec<_> =
                    terms.chunks(LONGEST_SEGMENT).map(|part| (Slot::ONE, self.sum(part))).collect();
                self.sum(&parts)
            }
            _ => self.segment(terms),
        }
    }

    /// The same, in a new slot even if it need not be.
    pub(super) fn segment(&mut self, terms: &[(Slot, Slot)]) -> Slot {
        let stage = self.first_stage(terms.iter().flat_map(|&(weight, term)| [weight, term]));
        let series = *self.series_of_sums.entry(stage).or_insert_with(|| {
            self.ready.push(stage + 1);
            self.ready.len() as u32 - 1
        });
        let sum = Slot(self.series.len() as u32);
        self.series.push(series);
        self.terms += terms.len();
        let is_weighted = terms.iter().any(|&(weight, _)| weight != Slot::ONE);
        let segments = &mut self.stages[stage as usize].segments[usize::from(is_weighted)];
        segments.terms.extend(terms.iter().map(|&(_, term)| term));
        segments.weights.extend(terms.iter().map(|&(weight, _)| weight).filter(|_| is_weighted));
        segments.ends.push(segments.terms.len() as u32);
        segments.sums.push(sum);
        sum
    }
}
