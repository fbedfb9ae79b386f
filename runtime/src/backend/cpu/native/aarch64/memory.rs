//! The instructions that move rows between memory and vectors.

use super::{ADD, ADDRESS, Assembler, BASES, COLUMNS, FRAME, IMMEDIATE, POINTERS, POSITIONS, ROW, SPARE};
use crate::backend::cpu::native::instruction::{LanePlaces, LaneStep, VectorPlace, VectorRegister};
use crate::backend::cpu::native::vector_rows;
use crate::ir::Precision;

/// A load or a store: its template for an offset that counts in its own size, and the binary logarithm of that size.
#[derive(Clone, Copy)]
struct Transfer(u32, u32);

const LOAD_POINTER: Transfer = Transfer(0xF940_0000, 3);
const LOAD_POSITION: Transfer = Transfer(0xB940_0000, 2);
const PREFETCH: Transfer = Transfer(0xF980_0000, 3);
const LOAD_VECTOR: Transfer = Transfer(0x3DC0_0000, 4);
const STORE_VECTOR: Transfer = Transfer(0x3D80_0000, 4);
const LOAD_LITERAL: u32 = 0x9C00_0000;

const MULTIPLY_ADD: u32 = 0x9B00_0000;
const TRUNCATE: u32 = 0x6EA1_B800;
const BROADCAST: u32 = 0x4E00_0400;
const INSERT: u32 = 0x6E00_0400;
const TO_GENERAL: u32 = 0x0E00_3C00;
/// The first numbers of two vectors of doubles, and the second.
const INTERLEAVE: [u32; 2] = [0x4EC0_3800, 0x4EC0_7800];

impl Assembler {
    fn transfer(&mut self, Transfer(template, scale): Transfer, register: u32, (base, offset): (u32, i64)) {
        const SCALED: u32 = 1 << 24;
        const BY_REGISTER: u32 = 0x0020_6800;
        if offset % (1 << scale) == 0 && (0..4096).contains(&(offset >> scale)) {
            self.push(template | ((offset >> scale) as u32) << 10, register, base, 0);
        } else if (-256..256).contains(&offset) {
            self.push(template ^ SCALED | (offset as u32 & 0x1FF) << 12, register, base, 0);
        } else {
            self.set(IMMEDIATE, offset);
            self.push(template ^ SCALED | BY_REGISTER, register, base, IMMEDIATE);
        }
    }

    /// The load and the store of a vector's first number.
    fn scalar_transfers(&self) -> [Transfer; 2] {
        [0x3D40_0000, 0x3D00_0000].map(|template| Transfer(template | self.scale() << 30, self.scale()))
    }

    /// The field that names both a lane and its size.
    fn lane_field(&self, lane: usize) -> u32 {
        (2 * lane as u32 + 1) << self.scale()
    }

    /// A register that holds a pointer, moved on by `stride` bytes for each row so far.
    fn base(&mut self, pointer: usize, stride: i64) -> u32 {
        let (slot, is_new) = self.bases.find((pointer, stride));
        let base = BASES.start + slot as u32;
        if is_new {
            self.transfer(LOAD_POINTER, base, (POINTERS, 8 * pointer as i64));
            if stride.count_ones() == 1 {
                self.push(ADD | stride.ilog2() << 10, base, base, ROW);
            } else if stride != 0 {
                self.set(IMMEDIATE, stride);
                self.push(MULTIPLY_ADD | base << 10, base, ROW, IMMEDIATE);
            }
        }
        base
    }

    /// The first of the registers that hold the positions of these lanes.
    fn positions(&mut self, LanePlaces { step, rows, .. }: LanePlaces) -> u32 {
        let (slot, is_new) = self.positions.find(step);
        let lowest = POSITIONS.start + (slot * vector_rows(self.precision)) as u32;
        let registers = (lowest..).zip(0..rows);
        match step {
            LaneStep::Table(table, first) if is_new => {
                let entries = self.base(table, 4);
                registers.for_each(|(own, lane)| {
                    self.transfer(LOAD_POSITION, own, (entries, 4 * (first + lane) as i64))
                });
            }
            LaneStep::Lookup(_, index) if is_new => {
                self.push(self.float(TRUNCATE), SPARE[0], index.number(), 0);
                let template = TO_GENERAL | u32::from(self.precision == Precision::Double) << 30;
                registers.for_each(|(own, lane)| self.push(template, own, SPARE[0], self.lane_field(lane)));
            }
            _ => {}
        }
        lowest
    }

    /// A register and an offset from it, which are good for one transfer.
    fn lane_address(&mut self, places: LanePlaces, lane: usize) -> (u32, i64) {
        let row = lane.min(places.rows - 1);
        if let LaneStep::Stride(stride) = places.step {
            return (self.base(places.pointer, stride), places.offset + stride * row as i64);
        }
        let (position, base) = (self.positions(places) + row as u32, self.base(places.pointer, 0));
        self.add_elements(ADDRESS, base, position);
        (ADDRESS, places.offset)
    }

    fn transfer_lane(&mut self, transfer: Transfer, register: u32, places: LanePlaces, lane: usize) {
        let address = self.lane_address(places, lane);
        self.transfer(transfer, register, address);
    }

    fn transfer_vector(&mut self, transfer: Transfer, register: u32, place: VectorPlace) {
        let address = match place {
            VectorPlace::Constant(number) => {
                self.literals.push((self.words.len(), number));
                return self.push(LOAD_LITERAL, register, 0, 0);
            }
            VectorPlace::Column(offset) => (COLUMNS, offset as i64),
            VectorPlace::Spill(offset) => (FRAME, offset as i64),
            VectorPlace::Rows { pointer, offset } => {
                (self.base(pointer, self.precision.bytes() as i64), offset)
            }
        };
        self.transfer(transfer, register, address);
    }

    pub(super) fn load(&mut self, register: u32, place: VectorPlace) {
        self.transfer_vector(LOAD_VECTOR, register, place);
    }

    pub(in super::super) fn store(&mut self, place: VectorPlace, vector: VectorRegister) {
        self.transfer_vector(STORE_VECTOR, vector.number(), place);
    }

    pub(in super::super) fn prefetch(&mut self, places: LanePlaces, lane: usize) {
        self.transfer_lane(PREFETCH, 0, places, lane);
    }

    /// Loads one number from each row, or two doubles that are neighbors.
    pub(in super::super) fn gather(&mut self, places: LanePlaces, results: &[VectorRegister]) {
        let [result] = *results else {
            (0..2).for_each(|lane| self.transfer_lane(LOAD_VECTOR, SPARE[lane], places, lane));
            let halves = INTERLEAVE.into_iter().zip(results);
            return halves
                .for_each(|(template, result)| self.push(template, result.number(), SPARE[0], SPARE[1]));
        };
        let ([load, _], y, lanes) = (self.scalar_transfers(), result.number(), vector_rows(self.precision));
        self.transfer_lane(load, y, places, 0);
        if places.rows == 1 || places.step == LaneStep::Stride(0) {
            return self.push(BROADCAST, y, y, self.lane_field(0));
        }
        for lane in 1..lanes {
            self.transfer_lane(load, SPARE[0], places, lane);
            self.push(INSERT, y, SPARE[0], self.lane_field(lane));
        }
    }

    /// The reverse of [`Self::gather`].
    pub(in super::super) fn scatter(
        &mut self,
        places: LanePlaces,
        vectors: &[VectorRegister],
        _: Option<VectorRegister>,
    ) {
        let ([_, store], first) = (self.scalar_transfers(), vectors[0].number());
        for lane in 0..places.rows {
            if let Some(second) = vectors.get(1) {
                self.push(INTERLEAVE[lane], SPARE[0], first, second.number());
                self.transfer_lane(STORE_VECTOR, SPARE[0], places, lane);
            } else if lane == 0 {
                self.transfer_lane(store, first, places, lane);
            } else {
                self.push(BROADCAST, SPARE[0], first, self.lane_field(lane));
                self.transfer_lane(store, SPARE[0], places, lane);
            }
        }
    }
}
