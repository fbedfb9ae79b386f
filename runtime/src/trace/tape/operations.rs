//! The operations of one run, with duplicates merged, and branches on values as selects.

use rustc_hash::FxHashMap;

use super::calls::TapeCalls;
use super::tables::{Recent, remember};
use crate::active::Callee;
use crate::base::{Error, limits, memory, run};
use crate::ops::{LookupArray, LookupPool, Op, UnaryOp};
use crate::trace::{Recorded, Site, TraceNode};

/// How many users of a node are searched for a duplicate before a hash table takes over.
const CHAINED_USERS: usize = 12;
/// Replaces a node's latest user once its users have moved to the hash table.
const HASHED: u32 = u32::MAX;
const CACHED_CONSTANTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum EntryKind {
    Input,
    Parameter,
    Constant,
    Apply(Op),
    /// The operands of a call so far, with one more.
    List,
    /// The call on a list. It stands for all its results.
    Call,
    CallResult,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TapeEntry {
    pub(crate) kind: EntryKind,
    /// Whether this adds a term to a running sum, its first argument, or selects such a sum.
    pub(crate) accumulates: bool,
    /// How many of the words are arguments, and from bit 2 on, which of them pass their derivatives on. Every pass asks.
    layout: u8,
    /// The arguments, or the bits of a constant. A call or its result has its `call_numbers` after its argument.
    words: [TraceNode; 3],
}

impl TapeEntry {
    #[inline(always)]
    fn new(kind: EntryKind, words: [TraceNode; 3]) -> Self {
        let (arity, [a, b, c]) = match kind {
            EntryKind::Apply(op) => (op.arity() as u8, op.has_partials().map(u8::from)),
            EntryKind::List => (2, [1, 1, 0]),
            EntryKind::Call | EntryKind::CallResult => (1, [1, 0, 0]),
            EntryKind::Input | EntryKind::Parameter | EntryKind::Constant => (0, [0; 3]),
        };
        Self { kind, accumulates: false, layout: arity | a << 2 | b << 3 | c << 4, words }
    }

    #[inline]
    pub(crate) fn arguments(&self) -> &[TraceNode] {
        &self.words[..usize::from(self.layout & 3)]
    }

    /// The operation of an entry that applies one, and its arguments. Those beyond its arity are the entry 0.
    #[inline]
    pub(crate) fn operation(&self) -> Option<(Op, [TraceNode; 3])> {
        if let EntryKind::Apply(op) = self.kind { Some((op, self.words)) } else { None }
    }

    /// The arguments whose derivatives reach the result, and constants in place of the others.
    #[inline]
    pub(crate) fn active_arguments(&self) -> [TraceNode; 3] {
        let carrier = |k: usize| {
            if (self.layout >> (2 + k) & 1 == 1) & self.words[k].varies() {
                self.words[k]
            } else {
                TraceNode::CONSTANT
            }
        };
        [carrier(0), carrier(1), carrier(2)]
    }

    /// For a call, its routine and the number of its results. For a result, the second is its own number.
    pub(crate) fn call_numbers(&self) -> [u16; 2] {
        [(self.words[1].0 >> 16) as u16, self.words[1].0 as u16]
    }

    #[inline]
    pub(crate) fn constant(&self) -> Option<f64> {
        let [low, high, _] = self.words.map(|word| u64::from(word.0));
        (self.kind == EntryKind::Constant).then(|| f64::from_bits(high << 32 | low))
    }
}

/// A decision that the tape has fixed. It holds for other inputs only while `failure` is zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Check {
    pub(crate) failure: TraceNode,
    pub(crate) site: Site,
    pub(crate) kind: CheckKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CheckKind {
    Decision,
    /// A decision in a helper that has not become a call, for this reason.
    InHelper(&'static str),
    /// Where it fails, the function has no value or no derivative. So it is no reason for a call.
    Assertion,
    /// It keeps a call alive, which fails by itself if its result has another shape.
    CallStatus,
    /// The same for a call that may fail for this reason: it has only some elements of a long slice.
    Window(&'static str),
}

impl CheckKind {
    /// Whether the function may well go the other way.
    pub(crate) fn is_decision(self) -> bool {
        matches!(self, Self::Decision | Self::InHelper(_))
    }

    /// Whether it never fails, and only stands for a call that may.
    pub(super) fn is_of_a_call(self) -> bool {
        matches!(self, Self::CallStatus | Self::Window(_))
    }
}

/// The operations of one run, in SSA form. Entry 0 is unused. Then come the inputs, the parameters, and the other
/// entries, each after its arguments.
#[derive(Default)]
pub(crate) struct OpTape {
    pub(crate) entries: Vec<TapeEntry>,
    /// The value of each entry at the point that was traced.
    pub(crate) values: Vec<f64>,
    pub(crate) inputs: usize,
    pub(crate) parameters: usize,
    /// The entries that are constants, but for the entry 0.
    pub(crate) constant_nodes: Vec<TraceNode>,
    pub(crate) checks: Vec<Check>,
    /// Values that were handed to a callee with no twin. Each has a check too.
    pub(crate) lowered: Vec<(TraceNode, Callee)>,
    /// The first thing that the run did which a tape cannot express, and where.
    pub(crate) refusal: Option<(&'static str, Site)>,
    /// The first branch with an arm that ran speculatively and might have had a hidden effect.
    pub(crate) first_risk: Option<Site>,
    /// Whether all its numbers are `f32`.
    pub(crate) single: bool,
    /// The highest order of derivative that will be taken of it, if that is known.
    pub(crate) order: Option<usize>,
    pub(crate) lookups: LookupPool,
    pub(crate) calls: TapeCalls,
    /// The operations so far. Those that repeat an entry count too, as they take no memory but do take time.
    operations: usize,
    /// For each node, its latest user, and the next user of its own newest argument.
    /// A duplicate is nearly always close by, so this is much quicker than hashing.
    users: Vec<[u32; 2]>,
    hashed: Recent<(Op, [TraceNode; 3]), u32>,
    constants: FxHashMap<u64, TraceNode>,
    /// A cache of that table.
    latest_constants: [Option<(u64, TraceNode)>; CACHED_CONSTANTS],
    /// The cached results of `as_sum`, for each select.
    pub(super) summed: FxHashMap<TraceNode, TraceNode>,
}

impl OpTape {
    /// `leaves` are the values of the inputs, and then those of the parameters.
    pub(crate) fn new(leaves: &[f64], inputs: usize, single: bool) -> Result<Self, Error> {
        let mut tape = Self { single, inputs, parameters: leaves.len() - inputs, ..Self::default() };
        // All but a small tape start out large enough for huge pages.
        tape.grow(if leaves.len() < 1 << 12 { 1 + leaves.len() } else { (1 + leaves.len()).max(1 << 17) })?;
        tape.push(EntryKind::Constant, [TraceNode::CONSTANT; 3], 0.0);
        for (number, &value) in leaves.iter().enumerate() {
            let kind = if number < inputs { EntryKind::Input } else { EntryKind::Parameter };
            tape.push(kind, [TraceNode::CONSTANT; 3], value);
        }
        Ok(tape)
    }

    pub(crate) fn for_order(self, order: Option<usize>) -> Self {
        Self { order, ..self }
    }

    /// The node of an input or a parameter, numbered as in `leaves`. No derivative reaches one that does not vary.
    pub(crate) fn leaf(number: usize, varies: bool) -> TraceNode {
        TraceNode::new(1 + number, varies, false)
    }

    /// Adds an input during the run, for a tape that started with none.
    pub(crate) fn new_leaf(&mut self, value: f64) -> Recorded {
        Recorded {
            value,
            node: TraceNode::new(self.push(EntryKind::Input, [TraceNode::CONSTANT; 3], value), true, false),
        }
    }

    /// Frees what only tracing needs. Fails if the run did something that a tape cannot express.
    pub(crate) fn sealed(mut self) -> Result<Self, Error> {
        if let Some((reason, location)) = self.refusal {
            return Err(Error::NotCompilable { reason, location });
        }
        self.shrink();
        self.users.shrink_to_fit();
        (self.hashed, self.constants, self.summed, self.calls.merged) = Default::default();
        Ok(self)
    }

    /// Gives up the values and the users, as two blocks of 8 bytes for each entry. A pass that works in them is spared
    /// the page faults of fresh memory.
    pub(crate) fn take_scratch(&mut self) -> (Vec<[u32; 2]>, Vec<f64>) {
        (std::mem::take(&mut self.users), std::mem::take(&mut self.values))
    }

    /// Appends an entry, and returns its index. If memory runs out, the run is halted and the index is 0.
    #[inline(always)]
    pub(super) fn push(&mut self, kind: EntryKind, words: [TraceNode; 3], value: f64) -> usize {
        self.push_entry(TapeEntry::new(kind, words), value)
    }

    #[inline(always)]
    fn push_entry(&mut self, entry: TapeEntry, value: f64) -> usize {
        let index = self.entries.len();
        if index == self.entries.capacity() && !run::makes_room(|| self.grow(index)) {
            return 0;
        }
        self.entries.push(entry);
        self.values.push(value);
        self.users.push([0; 2]);
        index
    }

    /// A number that carries no derivative, and is not known to be a constant.
    pub(crate) fn unknown(&mut self, value: f64) -> TraceNode {
        TraceNode::new(self.push(EntryKind::Parameter, [TraceNode::CONSTANT; 3], value), false, false)
    }

    /// An entry that freezes `number`, and that no other is merged with.
    pub(super) fn stand_in(&mut self, number: Recorded, varies: bool) -> Recorded {
        let words = [self.node(number), TraceNode::CONSTANT, TraceNode::CONSTANT];
        let index = self.push(EntryKind::Apply(Op::Unary(UnaryOp::freeze)), words, number.value);
        Recorded { node: TraceNode::new(index, varies, false), ..number }
    }

    /// The number that lies `field` after `index` in `array`. The index is no constant.
    pub(crate) fn look_up(
        &mut self,
        index: Recorded,
        array: &LookupArray,
        field: u8,
        single: bool,
    ) -> Recorded {
        let start = Recorded::constant(self.lookups.start_of(array) as f64);
        if let Err(error) = limits::table_numbers(single).check(self.lookups.size()) {
            run::halt(error);
        }
        let place = self.apply(Op::ADD, [index, start, start], false);
        self.record(Op::Lookup(field), &[place], array.read(index.value, field), false)
    }

    /// Reserves memory for more than `len` entries.
    ///
    /// Its steps are larger than a `Vec`'s, since copying costs more than memory that is never touched.
    fn grow(&mut self, len: usize) -> Result<(), Error> {
        let mut by = |factor| {
            let more = len + limits::growth(len, factor)? - self.entries.len();
            memory::reserve_exact(&mut self.entries, more)
                .and_then(|()| memory::reserve_exact(&mut self.values, more))
                .and_then(|()| memory::reserve_exact(&mut self.users, more))
                .inspect_err(|_| self.shrink())
        };
        by(8).or_else(|_| by(2))
    }

    fn shrink(&mut self) {
        self.entries.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    /// The node of `number`. A constant gets its entry here, on first use.
    #[inline(always)]
    pub(crate) fn node(&mut self, number: Recorded) -> TraceNode {
        if number.node == TraceNode::CONSTANT { self.constant(number.value) } else { number.node }
    }

    #[inline(always)]
    fn constant(&mut self, value: f64) -> TraceNode {
        // The hashes are weak in the low bits of round numbers.
        let key = value.to_bits() ^ value.to_bits() >> 32;
        let place =
            (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - CACHED_CONSTANTS.ilog2())) as usize;
        if !matches!(self.latest_constants[place], Some((known, _)) if known == key) {
            self.latest_constants[place] = Some((key, self.uncached_constant(key, value)));
        }
        self.latest_constants[place].map_or(TraceNode::CONSTANT, |(_, node)| node)
    }

    #[inline(never)]
    fn uncached_constant(&mut self, key: u64, value: f64) -> TraceNode {
        let bits = value.to_bits();
        self.constants.get(&key).copied().unwrap_or_else(|| {
            let words = [TraceNode(bits as u32), TraceNode((bits >> 32) as u32), TraceNode::CONSTANT];
            let node = TraceNode::new(self.push(EntryKind::Constant, words, value), false, false);
            remember(&mut self.constants, key, node);
            run::push(&mut self.constant_nodes, node);
            node
        })
    }

    #[inline]
    pub(crate) fn number(&self, node: TraceNode) -> Recorded {
        let is_constant = !node.varies() && self.entries[node.index()].kind == EntryKind::Constant;
        Recorded {
            value: self.values[node.index()],
            node: if is_constant { TraceNode::CONSTANT } else { node },
        }
    }

    /// What [`Self::apply`] gives for one or two arguments, without its special cases. `None` where one of those applies.
    ///
    /// Nearly all operations come this way, with `op` a constant if it is one of the commonest.
    #[inline(always)]
    pub(crate) fn apply_plainly(&mut self, op: Op, [a, b]: [Recorded; 2], single: bool) -> Option<Recorded> {
        let either = TraceNode(a.node.0 | b.node.0);
        if either.is_choice()
            | (either == TraceNode::CONSTANT)
            | (single != self.single)
            | self.calls.is_muted
        {
            return None;
        }
        self.calls.log([a.node, b.node].into_iter().take(op.arity()));
        let value = evaluate(op, [a.value, b.value, b.value], single);
        Some(match op.arity() {
            1 => self.record_inline(op, &[a], value, single),
            _ => self.record_inline(op, &[a, b], value, single),
        })
    }

    /// The result of `op`, computed in single precision if that is asked for.
    pub(crate) fn apply(&mut self, op: Op, arguments: [Recorded; 3], single: bool) -> Recorded {
        let value = evaluate(op, arguments.map(|argument| argument.value), single);
        let arguments = &arguments[..op.arity()];
        self.calls.log(arguments.iter().map(|argument| argument.node));
        match (op, arguments) {
            _ if self.calls.is_muted => Recorded::constant(value),
            (Op::Select, &[test, yes, no]) if test.node == TraceNode::CONSTANT => {
                [no, yes][usize::from(test.value != 0.0)]
            }
            (Op::Select, &[_, yes, no]) if yes.is_same(no) => yes,
            _ if arguments.iter().all(|argument| argument.node == TraceNode::CONSTANT) => {
                Recorded::constant(value)
            }
            _ => {
                let result = self.record(op, arguments, value, single);
                match single && !self.single && op.rounds() {
                    true => self.record(Op::Unary(UnaryOp::narrow), &[result], value, false),
                    false => result,
                }
            }
        }
    }

    /// Adds an entry for `op`, or finds an equal one. `value` is that of the result after any narrowing.
    #[inline(never)]
    fn record(&mut self, op: Op, arguments: &[Recorded], value: f64, single: bool) -> Recorded {
        self.record_inline(op, arguments, value, single)
    }

    #[inline(always)]
    fn record_inline(&mut self, op: Op, arguments: &[Recorded], value: f64, single: bool) -> Recorded {
        self.operations += 1;
        if self.operations > limits::OPERATIONS.most {
            run::halt(limits::OPERATIONS.exceeded());
        }
        let mut words = [TraceNode::CONSTANT; 3];
        let mut newest = 0;
        for (word, &argument) in words.iter_mut().zip(arguments) {
            (*word, newest) = (self.node(argument), argument.node.index().max(newest));
        }
        let entry = TapeEntry::new(EntryKind::Apply(op), words);
        let [a, b, c] = entry.active_arguments();
        let varies = a.0 | b.0 | c.0 != 0;
        let index = match self.find(op, words, newest) {
            Ok(index) => index,
            Err(is_hashed) => {
                let is_wide = single && !self.single;
                let index = self.push_entry(entry, if is_wide { self.wide_value(op, words) } else { value });
                if is_hashed {
                    self.hashed.insert((op, words), index as u32);
                } else if index != 0 {
                    self.users[index][1] = std::mem::replace(&mut self.users[newest][0], index as u32);
                }
                index
            }
        };
        Recorded { value, node: TraceNode::new(index, varies, op == Op::Select && index != 0) }
    }

    #[cold]
    fn wide_value(&self, op: Op, words: [TraceNode; 3]) -> f64 {
        op.value(words.map(|word| self.values[word.index()]))
    }

    /// An earlier entry that is the same, or else whether `newest` has too many users to chain another.
    #[inline(always)]
    fn find(&mut self, op: Op, words: [TraceNode; 3], newest: usize) -> Result<usize, bool> {
        let mut user = self.users[newest][0] as usize;
        if user != HASHED as usize {
            for _ in 0..CHAINED_USERS {
                if user == 0 {
                    return Err(false);
                }
                let entry = &self.entries[user];
                if entry.words[0] == words[0]
                    && entry.words[1] == words[1]
                    && entry.words[2] == words[2]
                    && entry.kind == EntryKind::Apply(op)
                {
                    return Ok(user);
                }
                user = self.users[user][1] as usize;
            }
            self.move_to_table(newest);
        }
        self.hashed.get(&(op, words)).map(|&index| index as usize).ok_or(true)
    }

    /// Moves a node's users from their chain to the hash table.
    #[cold]
    fn move_to_table(&mut self, node: usize) {
        let mut user = std::mem::replace(&mut self.users[node][0], HASHED);
        while let TapeEntry { kind: EntryKind::Apply(op), words, .. } = self.entries[user as usize] {
            self.hashed.insert((op, words), user);
            user = self.users[user as usize][1];
        }
    }

    /// The test, and the numbers where it holds and where not, if `node` is a select.
    #[inline]
    pub(crate) fn select_of(&self, node: TraceNode) -> Option<[TraceNode; 3]> {
        node.is_choice().then(|| self.entries[node.index()].words)
    }

    pub(crate) fn select(&mut self, test: TraceNode, yes: Recorded, no: Recorded) -> Recorded {
        let accumulates =
            self.entries[yes.node.index()].accumulates | self.entries[no.node.index()].accumulates;
        let select = self.apply(Op::Select, [self.number(test), yes, no], false);
        self.entries[select.node.index()].accumulates |= accumulates & select.node.is_choice();
        select
    }

    /// Whether `test` compares two numbers for equality, and has found them to differ.
    pub(crate) fn finds_unequal(&self, test: Recorded) -> bool {
        let sides = |node: TraceNode| {
            let entry = &self.entries[node.index()];
            (entry.kind == EntryKind::Apply(Op::EQUALS)).then_some(entry.words[0])
        };
        let is_negated = sides(test.node).and_then(sides).is_some();
        sides(test.node).is_some() && (test.value != 0.0) == is_negated
    }

    pub(crate) fn not(&mut self, test: Recorded) -> Recorded {
        self.apply(Op::EQUALS, [test, Recorded::constant(0.0), test], false)
    }
}

/// The value of `op`, in single precision if that is asked for.
#[inline(always)]
pub(in crate::trace) fn evaluate(op: Op, values: [f64; 3], single: bool) -> f64 {
    match op {
        _ if single => op.value(values.map(|value| value as f32)).into(),
        // The commonest operations are spared a call.
        Op::ADD => values[0] + values[1],
        Op::SUB => values[0] - values[1],
        Op::MUL => values[0] * values[1],
        Op::DIV => values[0] / values[1],
        _ => op.value(values),
    }
}
