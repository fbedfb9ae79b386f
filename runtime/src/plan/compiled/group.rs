//! Turns a group of tasks into a job, by differentiating their shape once.

use super::flow::{Flow, Read, Slot};
use super::known::{Known, Knowns, Partial};
use super::piece::Piece;
use super::shape::Group;
use crate::base::Error;
use crate::base::limits::COMPILED_NUMBERS;
use crate::ir::{Body, Gradient, Instruction, Value, gradients};
use crate::ops::Op;

/// A value with more partial derivatives is opaque to the tasks that read it.
const MOST_EXPANDED: usize = 24;
/// A group of fewer rows loads even the constants that they agree on, so that it can share code with others.
const FEWEST_FOR_LITERALS: usize = 4;
/// Rows are reordered only among so many neighbors, so that they stay close in the caches.
const WINDOW: usize = 768;

/// Adds the group's work to `flow`, and tells `stored` of the known value for each node of a result.
pub(super) fn build(
    shape: &[Piece],
    group: Group,
    flow: &mut Flow,
    knowns: &mut Knowns,
    mut stored: impl FnMut(u32, Known),
) -> Result<(), Error> {
    let Group { rows, loads, keys, results: nodes } = group;
    let (order, reads) = reads(shape, &loads, rows, flow);
    drop(loads);
    let (mut body, seeds, results) = body(shape, &reads, flow);
    let values: Vec<Value> = results.iter().map(|&(value, _)| value).collect();
    let gradients = gradients(&mut body, &seeds, &values);

    // Each result's value and then its partial derivatives, once for each sign that is wanted.
    let (mut outputs, mut exports) = (Vec::new(), Vec::new());
    for (number, (&(value, signs), gradient)) in results.iter().zip(&gradients).enumerate() {
        for negated in [false, true].into_iter().filter(|&negated| signs[usize::from(negated)]) {
            exports.push((number, outputs.len(), !negated || !signs[0]));
            let parts = std::iter::once(&value).chain(gradient.values());
            outputs.extend(parts.map(|&part| if negated { body.apply(Op::NEG, &[part]) } else { part }));
        }
    }
    COMPILED_NUMBERS
        .check(flow.size().max(knowns.size()).saturating_add(rows.saturating_mul(outputs.len())))?;
    let series = run(&body, reads, &outputs, rows, flow);

    let own_keys: Vec<Vec<u32>> =
        gradients.iter().map(|gradient| gradient.keys().copied().collect()).collect();
    for (row, &task) in order.iter().enumerate() {
        let (keys, nodes) = (part(&keys, rows, task), part(&nodes, rows, task));
        for &(number, first, is_first_sign) in &exports {
            let partial =
                |(&key, series): (&u32, &Series)| Partial { key: keys[key as usize], slot: series.at(row) };
            let partials = own_keys[number].iter().zip(&series[first + 1..]).map(partial);
            let known = knowns.push(series[first].at(row), partials, own_keys[number].len() > MOST_EXPANDED);
            if is_first_sign {
                stored(nodes[number], known);
            }
        }
    }
    Ok(())
}

/// One task's share of a list.
fn part(list: &[u32], rows: usize, task: u32) -> &[u32] {
    let width = list.len() / rows;
    &list[task as usize * width..][..width]
}

/// An order of the tasks, and what each load reads in that order.
///
/// Where series are contiguous, tasks that take turns at reading different series are put together, which makes their loads contiguous.
fn reads(shape: &[Piece], loads: &[u32], rows: usize, flow: &Flow) -> (Vec<u32>, Vec<Read>) {
    let loading = shape
        .iter()
        .filter(|piece| matches!(piece, Piece::Input(_) | Piece::Slot | Piece::Seed { is_loaded: true, .. }));
    let inputs: Vec<Option<usize>> = loading
        .map(|piece| if let &Piece::Input(input) = piece { Some(input.into()) } else { None })
        .collect();
    let mut order: Vec<u32> = (0..rows as u32).collect();
    if flow.coalesces
        && let Some(load) =
            (0..inputs.len()).find(|&load| inputs[load].is_none() && Slot(loads[load]).variable().is_some())
    {
        let series =
            |&task: &u32| Slot(part(loads, rows, task)[load]).variable().map(|slot| flow.series[slot]);
        order.chunks_mut(WINDOW).for_each(|window| window.sort_by_cached_key(series));
    }
    let mut columns = vec![Vec::new(); inputs.len()];
    columns.iter_mut().for_each(|column| column.reserve_exact(rows));
    for window in order.chunks(WINDOW / 8) {
        for (load, column) in columns.iter_mut().enumerate() {
            column.extend(window.iter().map(|&task| loads[task as usize * inputs.len() + load]));
        }
    }
    let read = |(input, column): (Option<usize>, Vec<u32>)| match input {
        Some(input) => Read::Input(input, column),
        None => Read::Slots(column.into_iter().map(Slot).collect()),
    };
    (order, inputs.into_iter().zip(columns).map(read).collect())
}

type Seeds = Vec<(Value, Gradient)>;

/// The shape's code, the gradients of what it loads, and its results.
fn body(shape: &[Piece], reads: &[Read], flow: &Flow) -> (Body, Seeds, Vec<(Value, [bool; 2])>) {
    let (mut body, mut values, mut seeds, mut results) =
        (Body::default(), Vec::<Value>::new(), Seeds::new(), Vec::new());
    let mut reads = reads.iter().enumerate();
    let mut load = |body: &mut Body| match reads.next().expect("each piece that loads has a read") {
        (_, Read::Slots(slots))
            if slots.len() >= FEWEST_FOR_LITERALS
                && let Some(literal) = flow.value(slots[0])
                && slots
                    .iter()
                    .all(|&slot| flow.value(slot).map(f64::to_bits) == Some(literal.to_bits())) =>
        {
            body.constant(literal)
        }
        (number, _) => body.load(number),
    };
    for piece in shape {
        match *piece {
            Piece::Input(_) | Piece::Slot => values.push(load(&mut body)),
            Piece::Apply(op, arguments) => {
                values.push(body.apply(op, &arguments.map(|number| values[usize::from(number)])))
            }
            Piece::Seed { key, is_loaded } => {
                let (value, partial) =
                    (values[values.len() - 1], if is_loaded { load(&mut body) } else { body.constant(1.0) });
                match seeds.last_mut() {
                    Some((latest, gradient)) if *latest == value => _ = gradient.insert(key, partial),
                    _ => seeds.push((value, [(key, partial)].into())),
                }
            }
            Piece::Result(number, signs) => results.push((values[usize::from(number)], signs)),
        }
    }
    (body, seeds, results)
}

/// The slots that hold one output for all rows.
enum Series {
    Same(Slot),
    Listed(Vec<Slot>),
    From(Slot),
}

impl Series {
    #[inline]
    fn at(&self, row: usize) -> Slot {
        match self {
            Self::Same(slot) => *slot,
            Self::Listed(slots) => slots[row],
            Self::From(first) => Slot(first.0 + row as u32),
        }
    }
}

/// Computes now the outputs that never change, and adds a job for the rest.
fn run(body: &Body, reads: Vec<Read>, outputs: &[Value], rows: usize, flow: &mut Flow) -> Vec<Series> {
    let is_constant = |read: &Read| matches!(read, Read::Slots(slots) if slots.iter().all(|slot| slot.variable().is_none()));
    let mut is_fixed: Vec<bool> = Vec::new();
    for instruction in body.instructions() {
        is_fixed.push(match *instruction {
            Instruction::Load(load) => is_constant(&reads[load]),
            _ => instruction.arguments().iter().all(|argument| is_fixed[argument.index()]),
        });
    }
    let (fixed, varying): (Vec<Value>, Vec<Value>) =
        outputs.iter().partition(|output| is_fixed[output.index()]);
    let mut fixed = evaluate(body, &reads, &fixed, rows, flow).into_iter();

    let (mut reads, mut used, mut code): (Vec<_>, _, _) =
        (reads.into_iter().map(Some).collect(), Vec::new(), Body::default());
    let results = code.inline(body, &varying, |code, load| {
        used.extend(reads[load].take());
        code.load(used.len() - 1)
    });
    let firsts = if results.is_empty() { Vec::new() } else { flow.job(rows, code, used, &results) };
    let mut varying = firsts.into_iter().map(Series::From);
    outputs
        .iter()
        .filter_map(|output| if is_fixed[output.index()] { fixed.next() } else { varying.next() })
        .collect()
}

/// Runs on the host the part of `body` that needs only constants.
fn evaluate(body: &Body, reads: &[Read], outputs: &[Value], rows: usize, flow: &mut Flow) -> Vec<Series> {
    let mut code = Body::default();
    let outputs = code.inline(body, outputs, Body::load);
    let series = |&output: &Value| match code.as_constant(output) {
        Some(literal) => Series::Same(flow.constant(literal)),
        None => Series::Listed(Vec::with_capacity(rows)),
    };
    let mut series: Vec<Series> = outputs.iter().map(series).collect();
    let mut values = vec![0.0; code.instructions().len()];
    for row in 0..if series.iter().all(|each| matches!(each, Series::Same(_))) { 0 } else { rows } {
        for (index, instruction) in code.instructions().iter().enumerate() {
            values[index] = match *instruction {
                Instruction::Load(load) if let Read::Slots(slots) = &reads[load] => {
                    flow.value(slots[row]).unwrap_or_default()
                }
                Instruction::Load(_) => unreachable!("an input is not constant"),
                Instruction::Constant(bits) => f64::from_bits(bits),
                Instruction::Apply(op, arguments) => {
                    flow.fold(op, arguments.map(|argument| values[argument.index()]))
                }
            };
        }
        for (series, output) in series.iter_mut().zip(&outputs) {
            if let Series::Listed(slots) = series {
                slots.push(flow.constant(values[output.index()]));
            }
        }
    }
    series
}
