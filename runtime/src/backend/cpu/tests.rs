//! Both engines against the IR's definition, on random kernels.
//!
//! Each kernel reaches both ends of buffers that have no room to spare, so valgrind sees any overrun.

use super::Cpu;
use super::executable::TypedProgram;
use super::lanes::{CpuFloat, is_vectorized};
use super::launch::CpuLaunch;
use super::native::CodeBuffer;
use crate::ir::{Body, Buffer, Instruction, Positions, Precision, Program, Value};
use crate::lower::tests::{Random, stream};
use crate::lower::tile::{self, Stream};
use crate::ops::{BinaryOp, Op, UnaryOp};

/// Some have instructions and some are calls. All give the bits of `std`.
const OPERATIONS: [Op; 22] = [
    Op::ADD,
    Op::SUB,
    Op::MUL,
    Op::STRONG_MUL,
    Op::NEG,
    Op::Select,
    Op::MulAdd,
    Op::Binary(BinaryOp::div),
    Op::Binary(BinaryOp::less),
    Op::Unary(UnaryOp::abs),
    Op::Unary(UnaryOp::floor),
    Op::Unary(UnaryOp::atan),
    Op::EQUALS,
    Op::Binary(BinaryOp::at_most),
    Op::Unary(UnaryOp::ceil),
    Op::Unary(UnaryOp::round),
    Op::Unary(UnaryOp::round_ties_even),
    Op::Unary(UnaryOp::trunc),
    Op::Unary(UnaryOp::fract),
    Op::Unary(UnaryOp::narrow),
    Op::Unary(UnaryOp::recip),
    Op::Unary(UnaryOp::signum),
];

/// A random body. The largest have more live values than there are registers, and more steps than one loop holds.
fn body(random: &mut Random, loads: usize, results: usize) -> (Body, Vec<Value>) {
    let mut body = Body::default();
    let mut values: Vec<Value> = (0..loads).map(|load| body.load(load)).collect();
    values.extend([0.0, 0.75].map(|constant| body.constant(constant)));
    for _ in 0..[0, 5, 60, 0, 5, 60, 1300][random.below(7)] {
        let arguments = [(); 3].map(|()| values[random.below(values.len())]);
        values.push(body.apply(OPERATIONS[random.below(OPERATIONS.len())], &arguments));
    }
    let sum =
        values[loads + 2..].iter().rev().fold(values[0], |sum, &value| body.apply(Op::ADD, &[value, sum]));
    let others = (1..results).map(|_| values[random.below(values.len())]);
    (body, std::iter::once(sum).chain(others).collect())
}

fn values_in_row<T: CpuFloat>(body: &Body, loads: &[Stream], input: &[T], row: usize) -> Vec<T> {
    let mut values: Vec<T> = Vec::new();
    for instruction in body.instructions() {
        values.push(match *instruction {
            Instruction::List(_) | Instruction::Call(..) => unreachable!("these kernels have no calls"),
            Instruction::Load(load) => input[loads[load].addresses()(row)],
            Instruction::Constant(bits) => T::of(f64::from_bits(bits)),
            Instruction::Apply(op, arguments) => op.value(arguments.map(|argument| values[argument.index()])),
        });
    }
    values
}

fn follows_the_definition<T: CpuFloat>(seed: u64) {
    let mut random = Random(seed);
    let (rows, sums) = (random.rows(), random.below(3) == 0);
    let mut starts = vec![0];
    while let Some(&start) = starts.last().filter(|&&start| start < rows) {
        let longest = [3, 15, 15, 300][random.below(4)];
        starts.push(rows.min(start + if sums { random.below(longest) } else { 1 }));
    }
    let (mut loads, inputs) = random.streams(Buffer::Input(0), rows);
    loads.push(stream(Buffer::Input(0), vec![inputs as u32 - 1; rows]));
    let (stores, outputs) = random.streams(Buffer::Output(0), starts.len() - 1);
    let (body, results) = body(&mut random, loads.len(), stores.len());
    let stores: Vec<_> = results.into_iter().zip(stores).collect();

    let number = |_| {
        T::of(
            [0.0, f64::INFINITY]
                .get(random.below(300))
                .map_or(random.below(999) as f64 / 70.0 - 7.1, |&rare| rare),
        )
    };
    let (input, untouched): (Vec<T>, _) = ((0..inputs).map(number).collect(), vec![T::of(123.0); outputs]);
    let mut expected = untouched.clone();
    for (run, rows) in starts.windows(2).enumerate() {
        let rows: Vec<_> = (rows[0]..rows[1]).map(|row| values_in_row(&body, &loads, &input, row)).collect();
        for (value, store) in &stores {
            let sum = rows.iter().fold(T::neg_zero(), |sum, values| sum + values[value.index()]);
            expected[store.addresses()(run)] = sum;
        }
    }

    let kernels = match sums {
        true => {
            vec![tile::summing(body, &Positions::listed(starts), &loads, &stores)]
        }
        false => tile::kernels(&body, &loads, &stores),
    };
    let program = Program {
        runs_once: false,
        precision: Precision::of::<T>(),
        inputs: vec![inputs],
        outputs: vec![outputs],
        kernels,
        fusion: None,
        routines: Vec::new(),
    };
    for cpu in [Cpu::default(), Cpu::default().interpreted()] {
        let (mut executable, mut found) =
            (TypedProgram::<T>::new(program.clone(), cpu).unwrap(), untouched.clone());
        let (input, output) = (bytemuck::cast_slice(&input), bytemuck::cast_slice_mut(&mut found));
        executable.run(&mut [input].into_iter(), &mut [output].into_iter()).unwrap();
        let is_same =
            |(a, b): (&T, &T)| bytemuck::bytes_of(a) == bytemuck::bytes_of(b) || a.is_nan() && b.is_nan();
        assert!(found.iter().zip(&expected).all(is_same), "seed {seed} on {cpu:?}");
    }
}

#[test]
fn random_kernels_in_double_precision() {
    (0..100).for_each(follows_the_definition::<f64>);
}

#[test]
fn random_kernels_in_single_precision() {
    (100..160).for_each(follows_the_definition::<f32>);
}

#[test]
#[cfg_attr(
    not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"))
    )),
    ignore = "there is no machine code here"
)]
fn a_kernel_becomes_machine_code_with_its_formulas_inline() {
    let (mut body, rows) = (Body::default(), Vec::from_iter(0..300));
    let x = body.load(0);
    let stores = [(body.apply(Op::Unary(UnaryOp::exp), &[x]), stream(Buffer::Output(0), rows.clone()))];
    let kernel = &tile::kernels(&body, &[stream(Buffer::Input(0), rows)], &stores)[0];
    let launch = CpuLaunch::<f64>::new(kernel, &[], Some(&mut CodeBuffer::default())).unwrap();
    let defers: Vec<_> = launch.variants.iter().map(|own| Some(own.native.as_ref()?.may_defer)).collect();
    assert_eq!(defers, if is_vectorized() { vec![Some(true), Some(false)] } else { vec![None] });
}
