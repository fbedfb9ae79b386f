//! Builds [`Loops`] for a pass that works on single numbers: re-rolling, and the Jacobian.
//!
//! Such a pass names each number by a [`Slot`]. The builder computes at once what depends only on constants, and
//! collects the single sums that can run at the same time into one segmented sum.

use super::{LONGEST_SEGMENT, Loops, Map, Slot, Vector};
use crate::base::Error;
use crate::base::limits::COMPILED_NUMBERS;
use crate::ir::{Body, Instruction, Positions, Precision, Value};
use crate::ops::Op;

/// A map of fewer rows loads even the constants that they agree on, so that it can share code with others.
pub const FEWEST_FOR_LITERALS: usize = 4;

/// Vector 0 of a builder holds its constants.
impl Slot {
    pub const ZERO: Self = Self::new(0, 0);
    pub const ONE: Self = Self::new(0, 1);

    #[inline]
    pub fn is_constant(self) -> bool {
        self.vector == 0
    }
}

/// A slot for each row of a map.
pub enum Column {
    Same(Slot),
    Listed(Vec<Slot>),
    /// The elements of the vector with this number.
    Whole(usize),
}

impl Column {
    #[inline]
    pub fn at(&self, row: usize) -> Slot {
        match self {
            Self::Same(slot) => *slot,
            Self::Listed(slots) => slots[row],
            Self::Whole(vector) => Slot::new(*vector, row),
        }
    }
}

/// The columns of a matrix that is stored row after row, with its rows in this `order`.
pub fn transposed(matrix: &[Slot], order: &[u32]) -> Vec<Vec<Slot>> {
    /// So many rows stay in the cache while each column takes its part of them.
    const BLOCK: usize = 64;
    let width = matrix.len() / order.len();
    let mut columns: Vec<Vec<Slot>> = (0..width).map(|_| Vec::with_capacity(order.len())).collect();
    for rows in order.chunks(BLOCK) {
        for (number, column) in columns.iter_mut().enumerate() {
            column.extend(rows.iter().map(|&row| matrix[row as usize * width + number]));
        }
    }
    columns
}

pub struct Builder {
    precision: Precision,
    /// Whether zeros are loaded, and never literals. A derivative by a literal zero folds away, and then a second
    /// derivative would lack that entry.
    pub loads_zeros: bool,
    constants: Vec<f64>,
    vectors: Vec<PendingVector>,
    /// Each needs only earlier ones.
    stages: Vec<Stage>,
    /// The results of all maps and sums, and the terms of the sums.
    numbers: usize,
}

struct PendingVector {
    /// Its value is a placeholder until the graph has it.
    vector: Vector,
    /// The first stage that can read it.
    ready: usize,
}

#[derive(Default)]
struct Stage {
    /// Each with what it loads, and the number of the vector for its first result.
    maps: Vec<(Map, Vec<Vec<Slot>>, usize)>,
    /// Without weights, and with.
    sums: [Option<Segments>; 2],
}

/// Sums of slots, or of their products with weights.
struct Segments {
    /// The number of the vector of the sums.
    vector: usize,
    starts: Vec<u32>,
    terms: Vec<Slot>,
    weights: Vec<Slot>,
}

impl Builder {
    pub fn new(precision: Precision) -> Self {
        let constants = PendingVector { vector: (Value::at(0), 0), ready: 0 };
        Self {
            precision,
            loads_zeros: false,
            constants: vec![0.0, 1.0],
            vectors: vec![constants],
            stages: Vec::new(),
            numbers: 0,
        }
    }

    /// What counts toward [`COMPILED_NUMBERS`].
    pub fn size(&self) -> usize {
        self.numbers + self.constants.len()
    }

    /// The slots of a vector that the graph has already.
    pub fn import(&mut self, vector: Vector) -> Column {
        self.vectors.push(PendingVector { vector, ready: 0 });
        Column::Whole(self.vectors.len() - 1)
    }

    pub fn constant(&mut self, value: f64) -> Slot {
        let latest = self.constants.len() - 1;
        let known =
            [0, 1, latest].into_iter().find(|&index| self.constants[index].to_bits() == value.to_bits());
        self.constants.extend(known.is_none().then_some(value));
        Slot::new(0, known.unwrap_or(latest + 1))
    }

    #[inline]
    fn as_constant(&self, slot: Slot) -> Option<f64> {
        slot.is_constant().then(|| self.constants[slot.index as usize])
    }

    /// What stands in `body` for one of `slots` in each row: a literal, or a load that is added to `loads`.
    pub fn load(&self, body: &mut Body, loads: &mut Vec<Vec<Slot>>, slots: Vec<Slot>) -> Value {
        self.load_or_fold(body, loads, slots, !self.loads_zeros)
    }

    /// A copy of `body` in which loaded zeros are literals too. `results` and `loads` become those of the copy.
    pub fn fold_zeros(&self, body: &Body, results: &mut Vec<Value>, loads: &mut Vec<Vec<Slot>>) -> Body {
        let (mut copy, mut old) = (Body::default(), std::mem::take(loads));
        let load = |copy: &mut Body, load: usize| {
            self.load_or_fold(copy, loads, std::mem::take(&mut old[load]), true)
        };
        *results = copy.inline(body, results, load);
        copy
    }

    fn load_or_fold(
        &self,
        body: &mut Body,
        loads: &mut Vec<Vec<Slot>>,
        slots: Vec<Slot>,
        folds_zeros: bool,
    ) -> Value {
        let bits = |&slot: &Slot| self.as_constant(slot).map(f64::to_bits);
        let may_fold = |&number: &f64| slots.len() >= FEWEST_FOR_LITERALS && (folds_zeros || number != 0.0);
        match self.as_constant(slots[0]).filter(may_fold) {
            Some(literal) if slots.iter().all(|slot| bits(slot) == Some(literal.to_bits())) => {
                body.constant(literal)
            }
            _ => {
                loads.push(slots);
                body.load(loads.len() - 1)
            }
        }
    }

    /// The slots of each result of `map`. Those that need only constants are computed now.
    ///
    /// # Errors
    /// If the results are past the limit.
    pub fn map(&mut self, map: &Map, mut loads: Vec<Vec<Slot>>) -> Result<Vec<Column>, Error> {
        COMPILED_NUMBERS.check(self.size().saturating_add(map.rows.saturating_mul(map.results.len())))?;
        let mut is_fixed: Vec<bool> = Vec::new();
        for instruction in map.body.instructions() {
            is_fixed.push(match *instruction {
                Instruction::Load(load) => loads[load].iter().all(|slot| slot.is_constant()),
                Instruction::Apply(op, _) if !op.is_foldable() => false,
                Instruction::Call(..) => false,
                _ => instruction.arguments().iter().all(|argument| is_fixed[argument.index()]),
            });
        }
        let (fixed, mut results): (Vec<Value>, Vec<Value>) =
            map.results.iter().partition(|result| is_fixed[result.index()]);
        let mut fixed = self.evaluate(map, &loads, &fixed).into_iter();

        let (body, used) = map.body.pruned(&mut results);
        let used: Vec<Vec<Slot>> = used.into_iter().map(|load| std::mem::take(&mut loads[load])).collect();
        let first = self.vectors.len();
        if !results.is_empty() {
            let stage = self.first_stage(used.iter().flatten().copied());
            results.iter().for_each(|_| _ = self.new_vector(map.rows, stage));
            self.stages[stage].maps.push((Map { rows: map.rows, body, results }, used, first));
        }
        let mut varying = (first..).map(Column::Whole);
        let column = |result: &Value| if is_fixed[result.index()] { fixed.next() } else { varying.next() };
        Ok(map.results.iter().filter_map(column).collect())
    }

    /// Computes `results` of `map`, which need only constants, on the host.
    fn evaluate(&mut self, map: &Map, loads: &[Vec<Slot>], results: &[Value]) -> Vec<Column> {
        if results.is_empty() {
            return Vec::new();
        }
        let mut body = Body::default();
        let results = body.inline(&map.body, results, Body::load);
        let column = |&result: &Value| match body.as_constant(result) {
            Some(literal) => Column::Same(self.constant(literal)),
            None => Column::Listed(Vec::with_capacity(map.rows)),
        };
        let mut columns: Vec<Column> = results.iter().map(column).collect();
        if columns.iter().all(|column| matches!(column, Column::Same(_))) {
            return columns;
        }
        let mut values = vec![0.0; body.instructions().len()];
        for row in 0..map.rows {
            for (index, instruction) in body.instructions().iter().enumerate() {
                values[index] = match *instruction {
                    Instruction::Load(load) => self.constants[loads[load].as_slice()[row].index as usize],
                    Instruction::Constant(bits) => f64::from_bits(bits),
                    Instruction::List(_) | Instruction::Call(..) => unreachable!("a call is never fixed"),
                    Instruction::Apply(op, arguments) => {
                        self.precision.evaluate(op, arguments.map(|argument| values[argument.index()]))
                    }
                };
            }
            for (column, result) in columns.iter_mut().zip(&results) {
                if let Column::Listed(slots) = column {
                    slots.push(self.constant(values[result.index()]));
                }
            }
        }
        columns
    }

    /// The sum of these terms, each after its weight. Their products are strong-zero products.
    #[inline]
    pub fn sum(&mut self, terms: &[(Slot, Slot)]) -> Slot {
        match *terms {
            [] => Slot::ZERO,
            [(Slot::ONE, term)] | [(term, Slot::ONE)] => term,
            _ => self.longer_sum(terms),
        }
    }

    fn longer_sum(&mut self, terms: &[(Slot, Slot)]) -> Slot {
        let fold = |sum: f64, &(weight, term): &(Slot, Slot)| {
            let product = self
                .precision
                .evaluate(Op::STRONG_MUL, [self.as_constant(weight)?, self.as_constant(term)?, 0.0]);
            Some(self.precision.evaluate(Op::ADD, [sum, product, 0.0]))
        };
        if let Some(sum) = terms.iter().try_fold(-0.0, fold) {
            return self.constant(sum);
        }
        if terms.len() > LONGEST_SEGMENT {
            let parts: Vec<_> =
                terms.chunks(LONGEST_SEGMENT).map(|part| (Slot::ONE, self.sum(part))).collect();
            return self.sum(&parts);
        }
        let stage = self.first_stage(terms.iter().flat_map(|&(weight, term)| [weight, term]));
        let is_weighted = terms.iter().any(|&(weight, _)| weight != Slot::ONE);
        let mut segments =
            self.stages[stage].sums[usize::from(is_weighted)].take().unwrap_or_else(|| Segments {
                vector: self.new_vector(0, stage),
                starts: vec![0],
                terms: Vec::new(),
                weights: Vec::new(),
            });
        let sum = Slot::new(segments.vector, segments.starts.len() - 1);
        segments.terms.extend(terms.iter().map(|&(_, term)| term));
        segments.weights.extend(terms.iter().map(|&(weight, _)| weight).filter(|_| is_weighted));
        segments.starts.push(segments.terms.len() as u32);
        self.stages[stage].sums[usize::from(is_weighted)] = Some(segments);
        self.numbers += 1 + terms.len();
        sum
    }

    fn new_vector(&mut self, len: usize, stage: usize) -> usize {
        self.numbers += len;
        self.vectors.push(PendingVector { vector: (Value::at(0), len), ready: stage + 1 });
        self.vectors.len() - 1
    }

    /// The first stage that can read all of `slots`.
    fn first_stage(&mut self, slots: impl Iterator<Item = Slot>) -> usize {
        let stage = slots.map(|slot| self.vectors[slot.vector as usize].ready).max().unwrap_or(0);
        if self.stages.len() <= stage {
            self.stages.resize_with(stage + 1, Stage::default);
        }
        stage
    }

    /// Adds everything to `loops`, and returns each list of `outputs` as a vector.
    pub fn finish(self, loops: &mut Loops, outputs: Vec<Vec<Slot>>) -> Vec<Vector> {
        let mut vectors: Vec<Vector> = self.vectors.into_iter().map(|pending| pending.vector).collect();
        let constants = self.constants.len();
        vectors[0] = (loops.table(self.constants), constants);
        for Stage { maps, sums } in self.stages {
            for (map, loads, first) in maps {
                let operands: Vec<Value> =
                    loads.into_iter().map(|slots| loops.read(slots, &vectors)).collect();
                vectors[first..]
                    .iter_mut()
                    .zip(loops.map(map, &operands))
                    .for_each(|(vector, own)| vector.0 = own);
            }
            for Segments { vector, starts, terms, weights } in sums.into_iter().flatten() {
                let mut terms = loops.read(terms, &vectors);
                if !weights.is_empty() {
                    let weights = loops.read(weights, &vectors);
                    terms = loops.apply(Op::STRONG_MUL, &[terms, weights]);
                }
                let len = starts.len() - 1;
                vectors[vector] = (loops.sum(terms, &Positions::from_table(starts)), len);
            }
        }
        // An output is always a pick, so that lowering has its elements written straight to their places.
        let output = |slots: Vec<Slot>| {
            let len = slots.len();
            (loops.pick(slots, |vector| vectors[vector]), len)
        };
        outputs.into_iter().map(output).collect()
    }
}
