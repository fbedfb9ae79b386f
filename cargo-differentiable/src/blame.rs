//! Finds the mark that has caused a compile error, from the error's spans and macro backtrace.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

use crate::compiler::Failure;
use crate::definitions;
use crate::item::{Id, Item, Kind};
use crate::marks::{Marks, State};
use crate::sources::{Place, Rendered};

#[derive(Clone, Copy, PartialEq)]
pub enum Blame {
    Item(Id),
    /// The error points only at the attribute of this `impl` or trait, so any of its methods may be the cause.
    Block(Id),
    /// The error is in code that has no new mark.
    Unknown,
}

pub fn blame(error: &Diagnostic, marks: &Marks<'_>, rendered: &Rendered<'_>) -> Blame {
    let items = marks.items();
    let mark_at = |place: &Place| {
        let id =
            innermost(items, place).filter(|&id| marks.is_on(id) && marks.states[id] != State::Committed)?;
        let is_vague = matches!(items[id].kind, Kind::Impl | Kind::Trait) && place.is_inserted;
        Some(if is_vague { Blame::Block(id) } else { Blame::Item(id) })
    };
    let (primary, secondary): (Vec<_>, Vec<_>) = error.spans.iter().partition(|span| span.is_primary);
    let mut places_found = places(primary, rendered);
    // The error is in an item's lookup macro, which its callers' twins expand. The outermost caller is at fault.
    if let [first, .., last] = places_found[..]
        && first.is_inserted
    {
        places_found.insert(0, last);
    }
    let mut found: Vec<_> = places_found.iter().filter_map(mark_at).collect();
    // A macro's rules are at fault only if no marked function has called it.
    found.sort_by_key(|blame| matches!(blame, Blame::Item(id) if items[*id].kind == Kind::Macro));
    match found.first() {
        Some(&Blame::Block(block)) => {
            let notes = error.children.iter().flat_map(|child| &child.spans);
            let mut others = places(secondary.into_iter().chain(notes), rendered)
                .into_iter()
                .filter_map(|place| mark_at(&place));
            let method =
                others.find(|blame| matches!(blame, Blame::Item(id) if items[*id].block == Some(block)));
            method.unwrap_or(Blame::Block(block))
        }
        Some(&blame) => blame,
        // A name that is defined twice is reported at the later definition, which may be the user's.
        None => (places(secondary, rendered).iter().filter(|place| place.is_inserted).find_map(mark_at))
            .unwrap_or(Blame::Unknown),
    }
}

/// The `impl` whose option `definition` the error is about.
pub fn wrong_definition(error: &Diagnostic, marks: &Marks<'_>, rendered: &Rendered<'_>) -> Option<Id> {
    error.code.as_ref().filter(|code| definitions::ERRORS.contains(&&*code.code))?;
    let span = error.spans.iter().find(|span| span.is_primary)?;
    // Other errors start at the attribute's `#`. This one starts inside the attribute.
    let [before, at] = [span.byte_start.checked_sub(1)?, span.byte_start]
        .map(|offset| rendered.place(&span.file_name, offset as usize));
    innermost(marks.items(), &at.filter(|place| place.is_inserted && before == at)?)
        .filter(|id| marks.definitions.contains_key(id))
}

/// Whether the error's text or its lines of source have the item's name.
pub fn mentions(error: &Diagnostic, item: &Item) -> bool {
    let text = error.rendered.as_deref().unwrap_or(&error.message);
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == item.name)
}

/// The error in one line, with the line of the source that it points at.
pub fn reason(
    error: Option<&Diagnostic>,
    failure: &Failure,
    marks: &Marks<'_>,
    rendered: &Rendered<'_>,
) -> String {
    let mut reason = failure.flags.as_ref().map(|flags| format!("with {flags}: ")).unwrap_or_default();
    let Some(error) = error else { return reason + "rustc fails with no message" };
    let primary = error.spans.iter().find(|span| span.is_primary);
    let label = primary.and_then(|span| span.label.as_ref()).filter(|_| error.message.len() < 30);
    reason.extend(error.message.lines().next());
    reason.extend(label.map(|label| format!(": {label}")));
    let place = places(primary, rendered).into_iter().next().filter(|place| !place.is_inserted);
    reason.extend(place.map(|place| format!(" (at {})", marks.sources.location(place.file, place.offset))));
    reason
}

/// The locations of the spans, each followed by those of the macro calls that it was expanded from.
fn places<'a>(spans: impl IntoIterator<Item = &'a DiagnosticSpan>, rendered: &Rendered<'_>) -> Vec<Place> {
    let callers = |span| {
        std::iter::successors(Some(span), |span: &&'a DiagnosticSpan| Some(&span.expansion.as_ref()?.span))
    };
    let spans = spans.into_iter().flat_map(callers);
    spans.filter_map(|span| rendered.place(&span.file_name, span.byte_start as usize)).collect()
}

fn innermost(items: &[Item], place: &Place) -> Option<Id> {
    items.iter().rposition(|item| item.file == place.file && item.range.contains(&place.offset))
}
