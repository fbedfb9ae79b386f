//! The assembler for AArch64 with NEON. Each instruction is one word: a template, with its operands in fixed fields.

mod arithmetic;
mod memory;

use super::general::GeneralRegisters;
use super::instruction::{LaneStep, VectorRegister};
use super::vector_rows;
use crate::base::Error;
use crate::ir::Precision;

pub(super) const VECTOR_BYTES: usize = 16;
/// The vector registers that hold values.
pub(super) const REGISTERS: usize = 21;
pub(super) const EXTREMES_IGNORE_NAN: bool = true;

/// The most neighbors that one step stores.
pub(super) const WIDEST_STORE: usize = 2;

/// An assembled loop. It takes the pointers, the frame, and the first row of its last round, and tells whether it
/// noted a NaN.
pub(super) type Loop = unsafe extern "C" fn(*const *const u8, *mut u8, usize) -> u32;

/// The scratch registers, for use within one step.
const SPARE: [u32; 2] = [29, 30];
/// The register in which a lane is NaN once one has been noted.
const NAN_SEEN: u32 = 31;

// The arguments of a loop, its counter, and the frame moved on to the current row.
const POINTERS: u32 = 0;
const FRAME: u32 = 1;
const LAST_ROW: u32 = 2;
const ROW: u32 = 3;
const COLUMNS: u32 = 4;
const BASES: std::ops::Range<u32> = 5..12;
const POSITIONS: std::ops::Range<u32> = 12..16;
/// These hold an immediate and an address, within one transfer.
const IMMEDIATE: u32 = 16;
const ADDRESS: u32 = 17;

const ADD: u32 = 0x8B00_0000;
const ADD_IMMEDIATE: u32 = 0x9100_0000;
/// Sets the flags for two registers, and has no result.
const COMPARE: u32 = 0xEB00_001F;
/// The first register if the comparison found it lower, and else the second.
const SELECT_LOWER: u32 = 0x9A80_3000;
const BRANCH_IF_LOWER: u32 = 0x5400_0003;
const RETURN: u32 = 0xD65F_03C0;

pub(super) struct Assembler {
    precision: Precision,
    words: Vec<u32>,
    /// The word at which the loop starts.
    top: usize,
    /// The words that load a constant, and its number.
    literals: Vec<(usize, usize)>,
    /// By pointer, and by the stride for which the rows so far have been added to it.
    bases: GeneralRegisters<(usize, i64)>,
    positions: GeneralRegisters<LaneStep>,
}

impl VectorRegister {
    /// Its number on the processor. Registers 8 to 15 are left out, as the caller expects them back.
    fn number(self) -> u32 {
        if self.0 < 8 { self.0 } else { self.0 + 8 }
    }
}

/// The field of a branch or a literal load for a target so many words on.
fn distance(words: isize) -> Result<u32, Error> {
    match (-(1 << 18)..1 << 18).contains(&words) {
        true => Ok((words as u32 & 0x7_FFFF) << 5),
        false => Err(Error::Internal { message: "a kernel's loop is too long for a branch".into() }),
    }
}

impl Assembler {
    pub(super) fn new(precision: Precision, _has_positions: bool) -> Self {
        Self {
            precision,
            words: Vec::new(),
            top: 0,
            literals: Vec::new(),
            bases: GeneralRegisters::new(BASES.len()),
            positions: GeneralRegisters::new(POSITIONS.len() / vector_rows(precision)),
        }
    }

    /// The instructions so far come before the loop.
    pub(super) fn begin_loop(&mut self) {
        self.push(arithmetic::XOR, NAN_SEEN, NAN_SEEN, NAN_SEEN);
        self.set(ROW, 0);
        self.top = self.words.len();
        self.push(COMPARE, 0, ROW, LAST_ROW);
        self.push(SELECT_LOWER, ROW, ROW, LAST_ROW);
        self.add_elements(COLUMNS, FRAME, ROW);
    }

    /// Adds an instruction with its result and its first two arguments. Those that it lacks are 0.
    fn push(&mut self, template: u32, result: u32, a: u32, b: u32) {
        self.words.push(template | b << 16 | a << 5 | result);
    }

    /// The binary logarithm of a number's size.
    fn scale(&self) -> u32 {
        self.precision.bytes().ilog2()
    }

    fn add_elements(&mut self, result: u32, base: u32, position: u32) {
        self.push(ADD | self.scale() << 10, result, base, position);
    }

    fn set(&mut self, register: u32, value: i64) {
        const WITH_ZEROS: u32 = 0xD280_0000;
        const WITH_ONES: u32 = 0x9280_0000;
        const KEEPING: u32 = 0xF280_0000;
        let (template, rest) = if value < 0 { (WITH_ONES, u16::MAX) } else { (WITH_ZEROS, 0) };
        self.push(template, register, u32::from(value as u16 ^ rest), 0);
        for (part, place) in (1..4).map(|place| ((value >> (16 * place)) as u16, place)) {
            if part != rest {
                self.push(KEEPING | place << 21, register, part.into(), 0);
            }
        }
    }

    /// Encodes the `constants` and then a function that loops over the instructions, so many `rows` at a time. Returns the code and that
    /// function's offset.
    ///
    /// The last round may go over rows again. It gives the same results, as no loop reads what it writes.
    pub(super) fn finish(mut self, constants: &[u64], rows: usize) -> Result<(Vec<u8>, usize), Error> {
        self.push(COMPARE, 0, ROW, LAST_ROW);
        self.push(ADD_IMMEDIATE | (rows as u32) << 10, ROW, ROW, 0);
        self.words.push(BRANCH_IF_LOWER | distance(self.top as isize - self.words.len() as isize)?);
        self.report_nan();
        self.words.push(RETURN);

        let mut bytes: Vec<u8> =
            constants.iter().flat_map(|bits| [bits.to_ne_bytes(); VECTOR_BYTES / 8]).flatten().collect();
        let entry = bytes.len();
        for (word, constant) in self.literals {
            self.words[word] |=
                distance(((constant * VECTOR_BYTES) as isize - entry as isize) / 4 - word as isize)?;
        }
        bytes.extend(self.words.into_iter().flat_map(u32::to_le_bytes));
        Ok((bytes, entry))
    }
}
