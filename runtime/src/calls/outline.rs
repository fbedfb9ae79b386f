//! Watches one helper while it is traced, and puts a call in its place if it decides on values.
//!
//! ```text
//! fn twin(table: &[E], t: Active) -> Active {
//!     if M::OUTLINES && intercepts(here()) {
//!         let outline = Outline::begin(here(), "name", &[t], [/* table */], /* the twin in two other modes */);
//!         let mut result = twin(table, t);    // `intercepts` is false this once
//!         outline.finish(&mut result);
//!         return result;
//!     }
//!     /* the body */
//! }
//! ```

use std::any::Any;
use std::panic::Location;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::outliner::{Capture, HelperId, HelperState, Outliner, Outlining, PassedArgument, with_outliner};
use super::routine::Helper;
use super::row::{EachNumber, Flattener, ResultShape};
use super::{Argument, CallJet, RowArguments, RowResults, Taped};
use super::{MAY_READ_OTHERS, MOST_NUMBERS, MOST_VARYING, OPAQUE_RESULT, Obstacle, SHORT_SLICE, TOO_LARGE};
use crate::active::{Active, Mode};
use crate::base::Site;
use crate::ops::Real;
use crate::support::{LeafVisitor, Leaves};
use crate::trace::{CallEntry, CheckKind, Reads, Recorded, TapeMark, TraceNode, current, if_open, with_tape};

/// The caller's place.
#[track_caller]
pub fn here() -> Site {
    Location::caller()
}

/// Whether the twin at `site` should run itself inside an [`Outline`].
///
/// Only the outermost level of a recursion does, and nothing inside a helper that is sure to become a call.
pub fn intercepts(site: Site) -> bool {
    let is_free = |outliner: &mut Outliner| {
        !std::mem::take(&mut outliner.is_entering) && !outliner.running.contains(&site)
    };
    with_outliner(is_free) == Some(true)
        && if_open(|recording| recording.on_tape(|tape| tape.calls.are_wanted && !tape.is_muted()))
            == Some(Some(true))
}

/// An argument of the type `f64` or `f32`.
pub struct ScalarArgument(Recorded);

impl ScalarArgument {
    pub fn of<T: Real, M: Mode>(mut number: Active<T, M>) -> Self {
        let value = number.value.widened();
        let number = M::id::<T>(&mut number.tangent)
            .map_or(Recorded::constant(value), |id| Recorded::stamped(value, *id));
        Self(current(|recording| recording.as_operand(number)))
    }
}

/// A helper that is running.
pub struct Outline<'a> {
    id: HelperId,
    /// Until the outliner has it.
    helper: Option<Helper>,
    scalars: Vec<Recorded>,
    /// Each is taken once it is captured.
    arguments: Vec<Argument<'a>>,
    captures: Option<Result<Vec<Rc<Capture>>, Obstacle>>,
    mark: TapeMark,
    is_muted: bool,
}

impl<'a> Outline<'a> {
    pub fn begin<const SCALARS: usize, const OTHERS: usize>(
        site: Site,
        name: &'static str,
        scalars: [ScalarArgument; SCALARS],
        arguments: [Argument<'a>; OTHERS],
        jet: impl Fn(&RowArguments<'_, CallJet>, &mut RowResults<'_, CallJet>) -> Option<()>
        + Send
        + Sync
        + 'static,
        taped: impl Fn(&RowArguments<'_, Taped>, &mut RowResults<'_, Taped>) -> Option<()> + Send + Sync + 'static,
    ) -> Self {
        let id = (Any::type_id(&jet), site);
        let helper = Helper {
            name,
            site,
            jet: Box::new(move |batch, routine, first| batch.run(routine, first, OTHERS, &jet)),
            taped: Box::new(taped),
        };
        Self::new(id, helper, &scalars, arguments.into())
    }

    fn new(id: HelperId, helper: Helper, scalars: &[ScalarArgument], arguments: Vec<Argument<'a>>) -> Self {
        let (site, scalars) = (helper.site, scalars.iter().map(|scalar| scalar.0).collect());
        let mark = with_tape(|tape| tape.mark(arguments.iter().any(|argument| argument.is_long)));
        let mut own =
            Self { id, helper: Some(helper), scalars, arguments, captures: None, mark, is_muted: false };
        with_outliner(|outliner| {
            own.is_muted = outliner.how == Outlining::Muted && own.is_sure_to_decide(outliner);
            outliner.running.push(site);
            outliner.is_entering = true;
        });
        with_tape(|tape| tape.set_muted(own.is_muted));
        own
    }

    /// Whether the helper has decided before, on arguments with the same constants, and can be muted.
    ///
    /// In an arm it cannot, as constants would escape the limits on an arm that is not taken.
    fn is_sure_to_decide(&mut self, outliner: &mut Outliner) -> bool {
        if !outliner.helpers.contains_key(&self.id) || !current(|recording| recording.path.is_empty()) {
            return false;
        }
        let Ok(captures) = self.captures(outliner) else { return false };
        let holes = captures.iter().flat_map(|capture| &capture.holes).map(|&(_, number)| number);
        captures.iter().all(|capture| capture.window_of.is_none())
            && outliner.helpers[&self.id]
                .decided_on
                .contains(&constants(self.scalars.iter().copied().chain(holes)))
    }

    fn captures(&mut self, outliner: &mut Outliner) -> Result<Vec<Rc<Capture>>, Obstacle> {
        self.captures
            .get_or_insert_with(|| outliner.capture(self.id, std::mem::take(&mut self.arguments)))
            .clone()
    }

    /// Takes the helper's result, and gives it the nodes of the call if there is to be one.
    pub fn finish(mut self, mut result: Option<&mut impl Leaves>) {
        self.end(&mut |shape, numbers| Flattener(shape, numbers).field(result.as_deref_mut()));
    }

    fn end(&mut self, flatten: &mut dyn FnMut(&mut ResultShape, &mut ResultNumbers)) {
        let is_muted = std::mem::take(&mut self.is_muted);
        let (has_decided, reads) = with_tape(|tape| {
            tape.set_muted(false);
            (is_muted || tape.has_decided_since(&self.mark), tape.take_reads(&mut self.mark))
        });
        if !has_decided {
            return;
        }
        let (mut shape, mut results) = (ResultShape::default(), ResultNumbers::default());
        flatten(&mut shape, &mut results);
        let outcome = with_outliner(|outliner| {
            let outcome = self.write_call(outliner, &shape, &mut results.numbers, reads);
            outliner.has_lost_operations |= is_muted && outcome != Ok(true);
            outcome
        });
        match outcome {
            Some(Ok(true)) => {
                results.next = Some(0);
                flatten(&mut shape, &mut results);
            }
            Some(Err(obstacle)) => with_tape(|tape| {
                let decisions = tape
                    .checks_since(&self.mark)
                    .iter_mut()
                    .filter(|check| check.kind == CheckKind::Decision);
                decisions.for_each(|check| check.kind = CheckKind::InHelper(obstacle));
            }),
            _ => {}
        }
    }

    /// Tells whether it has written one. With no number to return, that is left to an outer helper.
    fn write_call(
        &mut self,
        outliner: &mut Outliner,
        shape: &ResultShape,
        results: &mut [Recorded],
        reads: Option<Reads>,
    ) -> Result<bool, Obstacle> {
        match outliner.how {
            Outlining::Refused(obstacle) => return Err(obstacle),
            _ if shape.is_opaque => return Err(OPAQUE_RESULT),
            _ if results.is_empty() => return Ok(false),
            _ if results.len() > MOST_NUMBERS => return Err(TOO_LARGE),
            _ => {}
        }
        if let Some(helper) = self.helper.take() {
            outliner.helpers.entry(self.id).or_insert_with(|| HelperState::new(helper));
        }
        let passed = passed(self.captures(outliner)?, reads.as_ref(), results)?;
        let holes = passed.iter().flat_map(|(_, holes)| holes).map(|&(_, number)| number);
        let mut operands: Vec<Recorded> = self.scalars.iter().copied().chain(holes).collect();
        let constants = constants(operands.iter().copied());
        operands.extend(passed.iter().find_map(|(capture, _)| Some(capture.links.as_ref()?.anchor)));
        if operands.len() > MOST_NUMBERS
            || operands.iter().filter(|own| own.node.varies()).count() > MOST_VARYING
        {
            return Err(TOO_LARGE);
        }
        // A helper for a whole model keeps its sparse pattern, if it has only checked what its own helpers returned.
        let is_whole_model =
            results.len() > SHORT_SLICE && passed.iter().any(|(own, _)| own.window_of.is_some());
        let only_checks =
            with_tape(|tape| tape.checks_since(&self.mark).iter().all(|check| !check.kind.is_decision()));
        if (is_whole_model && only_checks)
            || operands.iter().all(|operand| operand.node == TraceNode::CONSTANT)
        {
            return Ok(false);
        }

        let routine = outliner.routine(self.id, [operands.len(), results.len()])?;
        let instance = outliner.instance(routine, shape.hash(), self.scalars.len(), &passed)?;
        outliner.helpers.entry(self.id).and_modify(|state| _ = state.decided_on.insert(constants));
        let own = &mut outliner.routines[usize::from(routine)];
        own.calls += 1;
        with_tape(|tape| {
            own.cost = own.cost.max(tape.entries_since(&self.mark));
            tape.forget_since(&self.mark);
        });
        let is_windowed = reads.is_some_and(|reads| may_read_others(&passed, &reads));
        let kinds =
            [(is_windowed, CheckKind::Window(MAY_READ_OTHERS)), (shape.can_change, CheckKind::CallStatus)];
        let checks = kinds.map(|(is_needed, kind)| is_needed.then_some((self.id.1, kind)));
        current(|recording| {
            recording.call(CallEntry { routine, instance, operands: &operands, results, checks })
        });
        Ok(true)
    }
}

impl Drop for Outline<'_> {
    fn drop(&mut self) {
        // It is still muted only if the helper has panicked.
        with_outliner(|outliner| {
            outliner.running.pop();
            outliner.has_lost_operations |= self.is_muted;
        });
    }
}

fn constants(operands: impl Iterator<Item = Recorded>) -> Vec<bool> {
    operands.map(|operand| operand.node == TraceNode::CONSTANT).collect()
}

/// The holes to fill in each argument: all of them, but in a long slice only those that were read or returned.
fn passed(
    captures: Vec<Rc<Capture>>,
    reads: Option<&Reads>,
    results: &[Recorded],
) -> Result<Vec<PassedArgument>, Obstacle> {
    let mut read: Option<Vec<usize>> = reads.map(|reads| {
        reads.nodes.iter().copied().chain(results.iter().map(|own| own.node)).map(TraceNode::index).collect()
    });
    if let Some(read) = &mut read {
        read.sort_unstable();
        read.dedup();
    }
    let pass = |capture: Rc<Capture>| {
        if capture.window_of.is_none() {
            return Ok((capture.clone(), capture.holes.clone()));
        }
        let with_node = |&node: &usize| {
            let rest = &capture.holes[capture.holes.partition_point(|(_, own)| own.node.index() < node)..];
            rest.iter().take_while(move |(_, own)| own.node.index() == node)
        };
        let mut holes: Vec<_> = read.as_ref().ok_or(TOO_LARGE)?.iter().flat_map(with_node).copied().collect();
        holes.sort_unstable_by_key(|&(position, _)| position);
        Ok((capture, holes))
    };
    captures.into_iter().map(pass).collect()
}

/// Whether the helper has first read an element of a long slice after a decision, which may have chosen it.
fn may_read_others(passed: &[PassedArgument], reads: &Reads) -> bool {
    let early: FxHashSet<usize> = reads.before_decisions().iter().map(|node| node.index()).collect();
    let windows = passed.iter().filter(|(capture, _)| capture.window_of.is_some());
    windows.flat_map(|(_, holes)| holes).any(|(_, number)| !early.contains(&number.node.index()))
}

/// The numbers of a traced result.
#[derive(Default)]
struct ResultNumbers {
    numbers: Vec<Recorded>,
    /// While they are written back, the next one.
    next: Option<usize>,
}

impl EachNumber for &mut ResultNumbers {
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        let Some(next) = &mut self.next else { return self.numbers.push(ScalarArgument::of(*number).0) };
        let new = self.numbers[*next];
        number.value = T::of(new.value);
        M::id::<T>(&mut number.tangent).into_iter().for_each(|id| *id = new.id());
        *next += 1;
    }
}
