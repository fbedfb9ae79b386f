//! Prints kernels as CUDA C++.
//!
//! Sizes, strides and offsets are fields of an argument, the *layout*, and buffers are numbered by first
//! use. So kernels of one shape have one source, whatever they run on.
//!
//! NVRTC's time grows faster than the square of the addresses that it cannot compare: 1,000 such stores
//! take two minutes. So a large kernel gets literals after all, and is printed in parts.

use rustc_hash::FxHashMap;

use super::function::{DeviceFunction, Printed};
use super::spelling::{expression, literal};
use crate::ir::{
    Access, Buffer, Fusion, Index, Instruction, Kernel, LookupSpan, Portion, Precision, Rows, Value,
};
use crate::ops::Op;

/// Past this many fields, an offset is a literal distance from an earlier one that is [`NEAR`]. Copies of the kernel
/// still share their source when each part of their data has moved.
const MANY_FIELDS: usize = 48;
const NEAR: u64 = 128;
const MOST_STORES: usize = 128;

/// Prints `kernel`, in parts if it has many stores, and appends to `tables` what they look up there.
pub fn print(kernel: &Kernel, precision: Precision, tables: &mut Vec<u32>) -> Vec<Printed> {
    let located = LocatedKernel::new(kernel, tables);
    let parts = located.stores.chunks(MOST_STORES).map(|stores| {
        let mut function = DeviceFunction { depth: 1, ..DeviceFunction::default() };
        let mut printer = Printer::new(&mut function, &located, stores, precision);
        match &kernel.rows {
            Rows::Count(count) => printer.counted(*count),
            Rows::Tiles(_) => {
                printer.line("const wide run = blockIdx.x;".into());
                printer.tile("return");
            }
            Rows::Segments(_) => {
                let count = printer.field("runs", kernel.rows.runs().count() as i64);
                printer.line(format!("const wide run = {THREAD};"));
                printer.line(format!("if (run >= {count}) return;"));
                printer.segment();
            }
        }
        function.finish()
    });
    parts.collect()
}

/// Prints the kernels of `fusion` as one, with a block for each chain. It waits for its threads after each portion.
pub fn print_fused(
    kernels: &[Kernel],
    fusion: &Fusion,
    precision: Precision,
    tables: &mut Vec<u32>,
) -> Printed {
    let mut function = DeviceFunction { depth: 1, is_fused: true, ..DeviceFunction::default() };
    // Where the portions of each chain start, and then each portion's kernel and the ends of its runs.
    let chains = function.field("chains", tables.len() as i64);
    tables.push(0);
    fusion.chains.iter().for_each(|chain| tables.push(tables[tables.len() - 1] + chain.len() as u32));
    let portions = function.field("portions", tables.len() as i64);
    let numbers =
        |portion: &Portion| [portion.kernel - fusion.kernels.start, portion.runs.start, portion.runs.end];
    tables.extend(fusion.chains.iter().flatten().flat_map(numbers).map(|number| number as u32));

    function.line(format!("const wide last = tables[{chains} + blockIdx.x + 1];"));
    function.open(format!("for (wide next = tables[{chains} + blockIdx.x]; next < last; ++next)"));
    function.line(format!("const unsigned *portion = tables + {portions} + 3 * next;"));
    for (number, kernel) in kernels[fusion.kernels.clone()].iter().enumerate() {
        let (located, is_summed) =
            (LocatedKernel::new(kernel, tables), matches!(kernel.rows, Rows::Segments(_)));
        let (first, step) = if is_summed { (" + threadIdx.x", "blockDim.x") } else { ("", "1") };
        function.open(format!(
            "if (portion[0] == {number}) for (wide run = portion[1]{first}; run < portion[2]; run += {step})"
        ));
        let mut printer = Printer::new(&mut function, &located, &located.stores, precision);
        if is_summed {
            printer.segment()
        } else {
            printer.tile("continue")
        }
        function.close();
    }
    function.line("__syncthreads();".into());
    function.close();
    function.finish()
}

/// A kernel whose tables have been appended to those of the program.
struct LocatedKernel<'a> {
    kernel: &'a Kernel,
    /// In the order of their values.
    stores: Vec<(Value, Access)>,
    /// Where the starts of its runs lie, and each index's table.
    runs: i64,
    indices: Vec<i64>,
}

impl<'a> LocatedKernel<'a> {
    fn new(kernel: &'a Kernel, tables: &mut Vec<u32>) -> Self {
        let mut append = |table: &[u32]| {
            tables.extend(table);
            (tables.len() - table.len()) as i64
        };
        let mut stores = kernel.stores.clone();
        stores.sort_by_key(|(value, _)| *value);
        let runs = append(kernel.rows.table());
        Self {
            kernel,
            stores,
            runs,
            indices: kernel.indices.iter().map(|index| append(index.table())).collect(),
        }
    }
}

/// Prints some stores of a kernel into a function.
struct Printer<'a> {
    function: &'a mut DeviceFunction,
    kernel: &'a Kernel,
    located: &'a LocatedKernel<'a>,
    stores: &'a [(Value, Access)],
    precision: Precision,
    /// The variable for each index that has been worked out in this scope.
    positions: FxHashMap<usize, String>,
    /// The accesses whose offset is a field.
    anchors: Vec<(Access, String)>,
    lookups: Option<(String, String)>,
}

/// The cast comes first, or the product would have 32 bits.
const THREAD: &str = "wide(blockIdx.x) * blockDim.x + threadIdx.x";

impl<'a> Printer<'a> {
    fn new(
        function: &'a mut DeviceFunction,
        located: &'a LocatedKernel<'a>,
        stores: &'a [(Value, Access)],
        precision: Precision,
    ) -> Self {
        let (positions, anchors, lookups) = Default::default();
        Self { function, kernel: located.kernel, located, stores, precision, positions, anchors, lookups }
    }

    /// A thread for each row.
    fn counted(&mut self, count: usize) {
        let count = self.field("rows", count as i64);
        self.line(format!("const wide row = {THREAD};"));
        self.line(format!("if (row >= {count}) return;"));
        self.body(|printer, _, value, access| printer.store(access, "row", value));
    }

    /// A thread for each row of the tile `run`. Those that have none `leave`.
    fn tile(&mut self, leave: &str) {
        let starts = self.field("table", self.located.runs);
        self.line(format!("const wide first = tables[{starts} + run], row = first + threadIdx.x;"));
        self.line(format!("if (row >= tables[{starts} + run + 1]) {leave};"));
        self.body(|printer, _, value, access| printer.store(access, "row", value));
    }

    /// One thread for the segment `run`.
    fn segment(&mut self) {
        let (starts, stores) = (self.field("table", self.located.runs), self.stores);
        self.line(format!("const wide first = tables[{starts} + run], end = tables[{starts} + run + 1];"));
        for store in 0..stores.len() {
            self.line(format!("real sum{store} = {};", literal(-0.0, self.precision)));
        }
        self.function.open("for (wide row = first; row < end; ++row)".into());
        self.body(|printer, store, value, _| printer.line(format!("sum{store} += {value};")));
        self.function.close();
        self.positions.clear();
        for (store, (_, access)) in stores.iter().enumerate() {
            self.store(access, "run", &format!("sum{store}"));
        }
    }

    /// Hands each store to `deliver` as soon as its value is known, which frees its register.
    ///
    /// In a fused function the loads come first, as its compiler cannot tell that they may pass a store.
    fn body(&mut self, deliver: impl Fn(&mut Self, usize, &str, &Access)) {
        let Kernel { body, loads, .. } = self.kernel;
        let needed = body.needed_for(self.stores.iter().map(|(value, _)| *value));
        let needed: Vec<_> = (0..needed.len()).filter(|&at| needed[at]).map(Value::at).collect();
        let name = |value: Value| format!("v{}", needed.partition_point(|&earlier| earlier < value));
        let is_early = |value: &Value| {
            self.function.is_fused && matches!(body.instructions()[value.index()], Instruction::Load(_))
        };
        let (early, others): (Vec<Value>, Vec<Value>) = needed.iter().copied().partition(is_early);
        let mut waiting = self.stores.iter().enumerate().peekable();
        for (place, &value) in early.iter().chain(&others).enumerate() {
            let expression = match body.instructions()[value.index()] {
                Instruction::Load(load) => {
                    let buffer = number(&mut self.function.reads, loads[load].buffer);
                    format!("from{buffer}[{}]", self.place(&loads[load], "row"))
                }
                Instruction::List(_) | Instruction::Call(..) => unreachable!("no call is made for a GPU"),
                Instruction::Constant(bits) => literal(f64::from_bits(bits), self.precision),
                Instruction::Apply(Op::Lookup(field), [index, ..]) => {
                    let (start, index) = (self.kernel.lookup_span().start, name(index));
                    let (buffer, (first, last)) =
                        (number(&mut self.function.reads, start.buffer), self.lookup_fields());
                    format!("from{buffer}[{first} + clamped({index}, {last}) + {field}]")
                }
                Instruction::Apply(op, arguments) => {
                    expression(op, arguments.map(name).each_ref().map(String::as_str), self.precision)
                }
            };
            self.line(format!("const real {} = {expression};", name(value)));
            let next = (place + 1).checked_sub(early.len()).map(|done| others.get(done));
            let is_known = |stored: &Value| next.is_some_and(|next| next.is_none_or(|next| stored < next));
            while let Some((store, (stored, access))) = waiting.next_if(|(_, (stored, _))| is_known(stored)) {
                deliver(self, store, &name(*stored), access);
            }
        }
    }

    /// Where the pool of look-ups starts, and its last index.
    fn lookup_fields(&mut self) -> (String, String) {
        let LookupSpan { start, last_index } = self.kernel.lookup_span();
        let fields = self.lookups.take();
        let fields = fields
            .unwrap_or_else(|| (self.field("pool", start.offset), self.field("last", last_index as i64)));
        self.lookups.insert(fields).clone()
    }

    fn store(&mut self, access: &Access, row: &str, value: &str) {
        let (buffer, place) = (number(&mut self.function.writes, access.buffer), self.place(access, row));
        self.line(format!("to{buffer}[{place}] = {value};"));
    }

    /// Where `access` goes for the row that the variable `row` holds.
    fn place(&mut self, access: &Access, row: &str) -> String {
        if !self.positions.contains_key(&access.index) {
            let variable = format!("at{}", self.positions.len());
            let start = self.located.indices[access.index];
            let position = match &self.kernel.indices[access.index] {
                Index::Affine { stride } => format!("{} * {row}", self.field("stride", *stride)),
                Index::Runs { stride, .. } => {
                    let (starts, stride) = (self.field("table", start), self.field("stride", *stride));
                    format!("tables[{starts} + run] + {stride} * (row - first)")
                }
                Index::Table(_) => format!("tables[{} + {row}]", self.field("table", start)),
            };
            self.line(format!("const wide {variable} = {position};"));
            self.positions.insert(access.index, variable);
        }
        let position = self.positions[&access.index].clone();
        let near = self.anchors.iter().rfind(|(anchor, _)| {
            (anchor.index, anchor.buffer) == (access.index, access.buffer)
                && anchor.offset.abs_diff(access.offset) < NEAR
        });
        if let Some((anchor, field)) = near.filter(|_| self.function.fields.len() >= MANY_FIELDS) {
            return format!("{field} + {position} + {}", access.offset - anchor.offset);
        }
        let field = self.field("offset", access.offset);
        self.anchors.push((*access, field.clone()));
        format!("{field} + {position}")
    }

    fn field(&mut self, kind: &str, value: i64) -> String {
        self.function.field(kind, value)
    }

    fn line(&mut self, line: String) {
        self.function.line(line);
    }
}

/// The place of `buffer` in `known`, which gains it if it is new.
fn number(known: &mut Vec<Buffer>, buffer: Buffer) -> usize {
    known.iter().position(|&other| other == buffer).unwrap_or_else(|| {
        known.push(buffer);
        known.len() - 1
    })
}
