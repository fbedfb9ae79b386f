//! One thread's copies of the templates that take operands or parameters.

use super::MOST_NUMBERS;
use super::erased::ErasedBox;
use super::routine::{Binding, HelperRoutine};
use super::row::{RowMode, RowOperands};
use crate::active::Active;

pub(super) struct ThreadCopies<N: RowMode> {
    /// Each is made when a row first needs it.
    pub(super) arguments: Vec<Option<ErasedBox>>,
    /// For each, the version of the parameters that it holds.
    versions: Vec<u64>,
    /// Room for the parameters or the operands of one.
    numbers: Vec<Active<f64, N>>,
    /// What to write to the holes of a long slice that are not filled.
    missing: Option<Vec<Active<f64, N>>>,
    /// The instance whose operands the long slices hold.
    latest: Option<usize>,
}

impl<N: RowMode> ThreadCopies<N> {
    pub(super) fn new(routine: &HelperRoutine, missing: Option<Active<f64, N>>) -> Self {
        Self {
            arguments: (0..routine.copies).map(|_| None).collect(),
            versions: vec![0; routine.copies],
            numbers: Vec::new(),
            missing: missing.filter(|_| routine.has_windows).map(|missing| vec![missing; MOST_NUMBERS]),
            latest: None,
        }
    }

    /// Writes the operands of a row after the `first` to the copies of its arguments, and the parameters if they have changed.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        routine: &HelperRoutine,
        instance: usize,
        first: &RowOperands<'_, N>,
        row: usize,
    ) {
        let operands = RowOperands { values: &first.values[row..], ..*first };
        if self.missing.is_some()
            && let Some(latest) = self.latest.replace(instance)
            && latest != instance
        {
            self.empty(routine.bindings_of(latest));
        }
        for Binding { template, holes } in routine.bindings_of(instance) {
            let (form, Some(holes)) = (N::form(template), holes) else { continue };
            let (Some(writer), slot) = (form.writer, &mut self.arguments[holes.copy]) else { continue };
            let is_new = slot.is_none();
            if is_new {
                *slot = (writer.duplicate)(&form.stored);
            }
            let Some(copy) = slot else { continue };
            if is_new && let (Some(all), Some(missing)) = (&holes.window_of, &self.missing) {
                all.chunks(missing.len()).for_each(|positions| (writer.fill)(copy, positions, missing));
            }
            if let Some(links) = &holes.links
                && links.read_if_changed(&mut self.versions[holes.copy], &mut self.numbers)
            {
                (writer.fill)(copy, &links.positions, &self.numbers);
            }
            if !holes.positions.is_empty() {
                let numbers = holes.first_operand..holes.first_operand + holes.positions.len();
                self.numbers.clear();
                self.numbers.extend(numbers.map(|number| operands.get(number)));
                (writer.fill)(copy, &holes.positions, &self.numbers);
            }
        }
    }

    /// Takes a row's operands out of the long slices again.
    fn empty(&mut self, bindings: &[Binding]) {
        for Binding { template, holes } in bindings {
            if let (Some(holes), Some(writer), Some(missing)) =
                (holes, N::form(template).writer, &self.missing)
                && let (Some(copy), Some(_)) = (&mut self.arguments[holes.copy], &holes.window_of)
            {
                (writer.fill)(copy, &holes.positions, missing);
            }
        }
    }
}
