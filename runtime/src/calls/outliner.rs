//! The helpers, templates and routines of the run that is being traced.

use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::capture::{Argument, ArgumentCopy, ArgumentSource, SplitArgument, Template};
use super::lenders::Loans;
use super::links::{LinkedParameters, Links};
use super::routine::{Binding, Helper, HelperRoutine, Holes};
use super::row::RowOperands;
use super::{
    MOST_NUMBERS, NOT_CONSTANT, OPAQUE_ARGUMENT, Obstacle, RowArguments, RowResults, SHORT_SLICE, TOO_LARGE,
};
use crate::active::Tangent;
use crate::base::run::OnExit;
use crate::base::{Error, Site};
use crate::trace::{Recorded, with_tape};

/// An `f32` can count so many instances.
const MOST_INSTANCES: usize = 1 << f32::MANTISSA_DIGITS;
/// A helper is given up once so many bytes of its arguments have been compared, beyond what is usual for each call.
/// It is given a whole vector for each element, so the work grows with the square of the model.
const MOST_COMPARED: usize = 1 << 30;
const USUALLY_COMPARED: usize = 1 << 14;

/// What a run does with the helpers that decide on values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outlining {
    /// They become calls. Once one has, it writes nothing to the tape when it is called alike.
    Muted,
    /// They become calls, and are always traced.
    Traced,
    Refused(Obstacle),
}

/// Runs `twin`, which is being traced, and gives its tape the routines.
///
/// It sets how to trace `again`, if the outcome cannot be used or might be better. Tables of `parameters` are linked to
/// those, if they are given.
pub(crate) fn outlining(
    how: Outlining,
    again: &mut Option<Outlining>,
    parameters: Option<&Arc<LinkedParameters>>,
    twin: &mut dyn FnMut() -> Result<Vec<Recorded>, Error>,
) -> Result<Vec<Recorded>, Error> {
    with_tape(|tape| tape.calls.are_wanted = true);
    let mut outer = OUTLINER.replace(Some(Box::new(Outliner::new(how, parameters.cloned()))));
    let _restore = OnExit(|| OUTLINER.set(outer.take()));
    let outcome = twin();
    let Some(outliner) = OUTLINER.take() else { return outcome };
    *again = match outcome {
        _ if outliner.has_lost_operations => Some(Outlining::Traced),
        // Any result of a call may vary, although the helper may only ever return a constant there.
        Err(Error::DerivativeDropped { .. } | Error::Shortcut { .. }) if !outliner.routines.is_empty() => {
            Some(Outlining::Refused(NOT_CONSTANT))
        }
        _ => None,
    };
    with_tape(|tape| tape.calls.routines.extend(outliner.routines.into_iter().map(|own| Arc::new(own) as _)));
    outcome
}

thread_local! {
    static OUTLINER: Cell<Option<Box<Outliner>>> = const { Cell::new(None) };
}

/// Gives access to the outliner, if there is one. The user's code that runs inside `access` finds none.
pub(super) fn with_outliner<R>(access: impl FnOnce(&mut Outliner) -> R) -> Option<R> {
    let mut outliner = OUTLINER.take()?;
    let result = access(&mut outliner);
    OUTLINER.set(Some(outliner));
    Some(result)
}

/// The type of a helper's twin for rows, and its place.
pub(super) type HelperId = (TypeId, Site);

pub(super) struct Outliner {
    pub(super) how: Outlining,
    parameters: Option<Arc<LinkedParameters>>,
    pub(super) loans: Loans,
    /// The helpers that are being watched, outermost first.
    pub(super) running: Vec<Site>,
    /// Whether the latest of these is about to start its body.
    pub(super) is_entering: bool,
    /// Whether a muted helper could not become a call after all.
    pub(super) has_lost_operations: bool,
    /// Those that have decided.
    pub(super) helpers: FxHashMap<HelperId, HelperState>,
    /// The latest template's number.
    templates: u32,
    by_content: FxHashMap<(TypeId, Vec<u8>), (u32, Template)>,
    by_loan: FxHashMap<(u64, Range<usize>, TypeId), Rc<Capture>>,
    pub(super) routines: Vec<HelperRoutine>,
    /// By the helper, the numbers of operands and results, and whether failures are propagated.
    routine_numbers: FxHashMap<(HelperId, [usize; 2], bool), u16>,
    /// By the routine, the result's shape, and each argument's template and positions.
    instances: FxHashMap<(u16, u64, Vec<u32>), usize>,
    /// By the routine, the argument and its template.
    copies: FxHashMap<(u16, usize, u32), usize>,
    /// Each routine, with each of its templates.
    counted: FxHashSet<(u16, u32)>,
}

pub(super) struct HelperState {
    helper: Arc<Helper>,
    /// For the calls so far, which operands were constants.
    pub(super) decided_on: FxHashSet<Vec<bool>>,
    /// How many more bytes of arguments may be compared.
    budget: usize,
}

impl HelperState {
    pub(super) fn new(helper: Helper) -> Self {
        Self { helper: Arc::new(helper), decided_on: FxHashSet::default(), budget: MOST_COMPARED }
    }
}

/// An argument that has been split.
pub(super) struct Capture {
    number: u32,
    template: Template,
    /// By position, or in a long slice by node.
    pub(super) holes: Vec<(u32, Recorded)>,
    /// For a long slice, the positions of its holes.
    pub(super) window_of: Option<Arc<[u32]>>,
    /// Its parameters, if they are not among the `holes`.
    pub(super) links: Option<Arc<Links>>,
    /// Whether it is the same for every arm.
    is_lasting: bool,
}

/// An argument, with those of its holes that a call fills, by position.
pub(super) type PassedArgument = (Rc<Capture>, Vec<(u32, Recorded)>);

impl Outliner {
    fn new(how: Outlining, parameters: Option<Arc<LinkedParameters>>) -> Self {
        Self {
            how,
            parameters,
            loans: Loans::default(),
            running: Vec::new(),
            is_entering: false,
            has_lost_operations: false,
            helpers: FxHashMap::default(),
            templates: 0,
            by_content: FxHashMap::default(),
            by_loan: FxHashMap::default(),
            routines: Vec::new(),
            routine_numbers: FxHashMap::default(),
            instances: FxHashMap::default(),
            copies: FxHashMap::default(),
            counted: FxHashSet::default(),
        }
    }

    /// Splits the arguments of `helper`, which has decided.
    pub(super) fn capture(
        &mut self,
        helper: HelperId,
        arguments: Vec<Argument<'_>>,
    ) -> Result<Vec<Rc<Capture>>, Obstacle> {
        let mut budget = self.helpers[&helper].budget;
        let mut capture = |Argument { source, is_long }| match source {
            ArgumentSource::Refused(obstacle) => Err(obstacle),
            _ if budget == 0 => Err(TOO_LARGE),
            ArgumentSource::Moved(snapshot) => self.split(snapshot, is_long, &mut budget),
            ArgumentSource::Lent { place: (extent, type_id), snapshot } => {
                let key = self.loans.covering(&extent).map(|loan| (loan, extent, type_id));
                if let Some(known) = key.as_ref().and_then(|key| self.by_loan.get(key)) {
                    return Ok(known.clone());
                }
                let capture = self.split(snapshot(), is_long, &mut budget)?;
                self.by_loan.extend(key.filter(|_| capture.is_lasting).map(|key| (key, capture.clone())));
                Ok(capture)
            }
        };
        let captures = arguments.into_iter().map(&mut capture).collect();
        self.helpers.entry(helper).and_modify(|state| state.budget = budget);
        captures
    }

    fn split(
        &mut self,
        mut snapshot: Box<dyn ArgumentCopy>,
        is_long: bool,
        budget: &mut usize,
    ) -> Result<Rc<Capture>, Obstacle> {
        let SplitArgument { mut holes, numbers, has_choices, mut key } = snapshot.split();
        let links = self.parameters.as_ref().and_then(|source| Links::take(&mut holes, source)).map(Arc::new);
        if let (Some(links), Some((_, bytes))) = (&links, &mut key) {
            bytes.extend(
                [&links.positions, &links.parameters]
                    .into_iter()
                    .flat_map(|own| bytemuck::cast_slice::<_, u8>(own)),
            );
        }
        let bytes =
            key.as_ref().map_or(0, |(_, bytes)| bytes.len()) + numbers as usize * size_of::<Recorded>();
        *budget = (*budget + USUALLY_COMPARED).saturating_sub(bytes);
        let varying = holes.iter().filter(|(_, number)| number.node.varies()).count();
        let is_window = is_long && (varying > SHORT_SLICE || holes.len() > MOST_NUMBERS / 2);
        if !is_window && holes.len() > MOST_NUMBERS {
            return Err(TOO_LARGE);
        }
        let (number, template) = match key.as_ref().and_then(|key| self.by_content.get(key)) {
            Some(known) => known.clone(),
            None => {
                let new = (self.templates + 1, snapshot.template()?);
                self.templates = new.0;
                self.by_content.extend(key.map(|key| (key, new.clone())));
                new
            }
        };
        let window_of = is_window.then(|| holes.iter().map(|&(position, _)| position).collect());
        if is_window {
            holes.sort_by_key(|(_, number)| number.node.index());
        }
        Ok(Rc::new(Capture { number, template, holes, window_of, links, is_lasting: !has_choices }))
    }

    /// The number of the routine for calls of `helper` with so many operands and results.
    pub(super) fn routine(
        &mut self,
        helper: HelperId,
        [operands, results]: [usize; 2],
    ) -> Result<u16, Obstacle> {
        let own = self.helpers[&helper].helper.clone();
        let is_propagated = self.running.len() == 1 && self.loans.propagated.contains(&own.name);
        let next = u16::try_from(self.routines.len()).map_err(|_| TOO_LARGE)?;
        Ok(*self.routine_numbers.entry((helper, [operands, results], is_propagated)).or_insert_with(|| {
            self.routines.push(HelperRoutine::new(own, operands, results, is_propagated));
            next
        }))
    }

    /// The number of the instance of `routine` for these arguments. The operands before theirs are `scalars`.
    pub(super) fn instance(
        &mut self,
        routine: u16,
        shape: u64,
        scalars: usize,
        passed: &[PassedArgument],
    ) -> Result<usize, Obstacle> {
        let words = |(capture, holes): &PassedArgument| {
            let positions = holes.iter().map(|&(position, _)| position);
            Vec::from_iter([capture.number, holes.len() as u32].into_iter().chain(positions))
        };
        let key = (routine, shape, passed.iter().flat_map(words).collect());
        if let Some(&known) = self.instances.get(&key) {
            return Ok(known);
        }
        let (own, mut first_operand) = (&mut self.routines[usize::from(routine)], scalars);
        if own.shapes.len() == MOST_INSTANCES {
            return Err(TOO_LARGE);
        }
        if !takes(&own.helper, scalars, passed) {
            return Err(OPAQUE_ARGUMENT);
        }
        for (argument, (capture, holes)) in passed.iter().enumerate() {
            let holes = (!capture.holes.is_empty() || capture.links.is_some()).then(|| {
                let copy = *self.copies.entry((routine, argument, capture.number)).or_insert(own.copies);
                (own.copies, first_operand) = (own.copies.max(copy + 1), first_operand + holes.len());
                Box::new(Holes {
                    copy,
                    first_operand: first_operand - holes.len(),
                    positions: holes.iter().map(|hole| hole.0).collect(),
                    window_of: capture.window_of.clone(),
                    links: capture.links.clone(),
                })
            });
            own.templates += usize::from(self.counted.insert((routine, capture.number)));
            own.has_windows |= capture.window_of.is_some();
            own.bindings.push(Binding { template: capture.template.clone(), holes });
        }
        own.arguments = passed.len();
        own.shapes.push(shape);
        self.instances.insert(key, own.shapes.len());
        Ok(own.shapes.len())
    }
}

/// Whether the copies have the types that the helper's twins take. A generic type may hide a number of this run.
fn takes(helper: &Helper, scalars: usize, passed: &[PassedArgument]) -> bool {
    let binding = |(capture, _): &PassedArgument| Binding { template: capture.template.clone(), holes: None };
    let (seeds, bindings) = (vec![Tangent::ZERO; scalars], Vec::from_iter(passed.iter().map(binding)));
    let operands = RowOperands { values: &[0.0], stride: 0, seeds: &seeds };
    let mut results = RowResults { numbers: &mut [], shapes: None, instance: 0, failure: &mut None };
    (helper.taped)(&RowArguments { operands, bindings: &bindings, copies: &[] }, &mut results).is_some()
}
