//! Prints a kernel as CUDA C++, together with the arguments that its signature asks for.
//!
//! Sizes, strides and offsets are fields of an argument, the *layout*, and buffers are numbered by first
//! use. So kernels of one shape have one source, whatever they run on.
//!
//! NVRTC's time grows faster than the square of the addresses that it cannot compare: 1,000 such stores
//! take two minutes. So a large kernel gets literals after all, and is printed in parts.

use rustc_hash::FxHashMap;

use super::spelling::{expression, literal};
use crate::ir::{Access, Buffer, Index, Instruction, Kernel, LookupSpan, Precision, Rows, TILE, Value};
use crate::ops::Op;

/// The name of every kernel's function.
pub const ENTRY: &str = "kernel";

/// How many arguments of 8 bytes any driver takes.
pub const MOST_ARGUMENTS: usize = 512;

/// The most buffers in a kernel. The tables and the layout take the other arguments.
pub const MOST_BUFFERS: usize = MOST_ARGUMENTS - 1 - MOST_FIELDS;

/// Past this many fields, an offset is a literal distance from an earlier one that is [`NEAR`]. Copies of the kernel
/// still share their source when each part of their data has moved.
const MANY_FIELDS: usize = 48;
const NEAR: u64 = 128;
/// Past this many fields, everything is a literal.
const MOST_FIELDS: usize = 128;
const MOST_STORES: usize = 128;

/// A kernel whose arguments are `reads`, `writes`, the tables and the layout, in this order.
pub struct Printed {
    pub source: String,
    pub reads: Vec<Buffer>,
    pub writes: Vec<Buffer>,
    pub layout: Vec<i64>,
}

/// Prints `kernel`, in parts if it has many stores, and appends to `tables` what they look up there.
pub fn print(kernel: &Kernel, precision: Precision, tables: &mut Vec<u32>) -> Vec<Printed> {
    let mut append = |table: &[u32]| {
        tables.extend(table);
        (tables.len() - table.len()) as i64
    };
    let run_starts = append(kernel.rows.table());
    let index_starts: Vec<_> = kernel.indices.iter().map(|index| append(index.table())).collect();
    let mut stores = kernel.stores.clone();
    stores.sort_by_key(|(value, _)| *value);
    let parts = stores.chunks(MOST_STORES).map(|stores| {
        let mut printer = Printer {
            kernel,
            stores,
            precision,
            index_starts: &index_starts,
            code: String::new(),
            depth: 1,
            fields: Vec::new(),
            positions: FxHashMap::default(),
            anchors: Vec::new(),
            lookups: None,
            reads: Vec::new(),
            writes: Vec::new(),
        };
        match &kernel.rows {
            Rows::Count(count) => printer.counted(*count),
            Rows::Tiles(_) => printer.tiled(run_starts),
            Rows::Segments(_) => printer.summed(run_starts),
        }
        printer.finish()
    });
    parts.collect()
}

struct Printer<'a> {
    kernel: &'a Kernel,
    /// The stores of this part, in the order of their values.
    stores: &'a [(Value, Access)],
    precision: Precision,
    /// Where each index's table lies.
    index_starts: &'a [i64],
    code: String,
    depth: usize,
    fields: Vec<(String, i64)>,
    /// The variable for each index that has been worked out in this scope.
    positions: FxHashMap<usize, String>,
    /// The accesses whose offset is a field.
    anchors: Vec<(Access, String)>,
    lookups: Option<(String, String)>,
    reads: Vec<Buffer>,
    writes: Vec<Buffer>,
}

/// The cast comes first, or the product would have 32 bits.
const THREAD: &str = "wide(blockIdx.x) * blockDim.x + threadIdx.x";

impl Printer<'_> {
    /// A thread for each row.
    fn counted(&mut self, count: usize) {
        let count = self.field("rows", count as i64);
        self.line(format!("const wide row = {THREAD};"));
        self.line(format!("if (row >= {count}) return;"));
        self.body(|printer, _, value, access| printer.store(access, "row", value));
    }

    /// A block for each tile.
    fn tiled(&mut self, starts: i64) {
        let starts = self.field("table", starts);
        self.line("const wide run = blockIdx.x;".into());
        self.line(format!("const wide first = tables[{starts} + run], row = first + threadIdx.x;"));
        self.line(format!("if (row >= tables[{starts} + run + 1]) return;"));
        self.body(|printer, _, value, access| printer.store(access, "row", value));
    }

    /// A thread for each segment.
    fn summed(&mut self, starts: i64) {
        let count = self.field("runs", self.kernel.rows.runs().count() as i64);
        let (starts, stores) = (self.field("table", starts), self.stores);
        self.line(format!("const wide run = {THREAD};"));
        self.line(format!("if (run >= {count}) return;"));
        self.line(format!("const wide first = tables[{starts} + run], end = tables[{starts} + run + 1];"));
        for store in 0..stores.len() {
            self.line(format!("real sum{store} = {};", literal(-0.0, self.precision)));
        }
        self.line("for (wide row = first; row < end; ++row) {".into());
        self.depth += 1;
        self.body(|printer, store, value, _| printer.line(format!("sum{store} += {value};")));
        self.depth -= 1;
        self.line("}".into());
        self.positions.clear();
        for (store, (_, access)) in stores.iter().enumerate() {
            self.store(access, "run", &format!("sum{store}"));
        }
    }

    /// Hands each store to `deliver` as soon as its value is known, which frees its register.
    fn body(&mut self, deliver: impl Fn(&mut Self, usize, &str, &Access)) {
        let Kernel { body, loads, .. } = self.kernel;
        let needed = body.needed_for(self.stores.iter().map(|(value, _)| *value));
        let needed: Vec<_> = (0..needed.len()).filter(|&at| needed[at]).map(Value::at).collect();
        let name = |value: Value| format!("v{}", needed.partition_point(|&earlier| earlier < value));
        let mut waiting = self.stores.iter().enumerate().peekable();
        for &value in &needed {
            let expression = match body.instructions()[value.index()] {
                Instruction::Load(load) => {
                    let buffer = number(&mut self.reads, loads[load].buffer);
                    format!("from{buffer}[{}]", self.place(&loads[load], "row"))
                }
                Instruction::List(_) | Instruction::Call(..) => unreachable!("no call is made for a GPU"),
                Instruction::Constant(bits) => literal(f64::from_bits(bits), self.precision),
                Instruction::Apply(Op::Lookup(field), [index, ..]) => {
                    let (start, index) = (self.kernel.lookup_span().start, name(index));
                    let (buffer, (first, last)) =
                        (number(&mut self.reads, start.buffer), self.lookup_fields());
                    format!("from{buffer}[{first} + clamped({index}, {last}) + {field}]")
                }
                Instruction::Apply(op, arguments) => {
                    expression(op, arguments.map(name).each_ref().map(String::as_str), self.precision)
                }
            };
            self.line(format!("const real {} = {expression};", name(value)));
            while let Some((store, (_, access))) = waiting.next_if(|(_, (stored, _))| *stored == value) {
                deliver(self, store, &name(value), access);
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
        let (buffer, place) = (number(&mut self.writes, access.buffer), self.place(access, row));
        self.line(format!("to{buffer}[{place}] = {value};"));
    }

    /// Where `access` goes for the row that the variable `row` holds.
    fn place(&mut self, access: &Access, row: &str) -> String {
        if !self.positions.contains_key(&access.index) {
            let variable = format!("at{}", self.positions.len());
            let start = self.index_starts[access.index];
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
        if let Some((anchor, field)) = near.filter(|_| self.fields.len() >= MANY_FIELDS) {
            return format!("{field} + {position} + {}", access.offset - anchor.offset);
        }
        let field = self.field("offset", access.offset);
        self.anchors.push((*access, field.clone()));
        format!("{field} + {position}")
    }

    fn field(&mut self, kind: &str, value: i64) -> String {
        if self.fields.len() == MOST_FIELDS {
            return value.to_string();
        }
        let name = format!("{kind}{}", self.fields.len());
        let field = format!("layout.{name}");
        self.fields.push((name, value));
        field
    }

    fn line(&mut self, line: String) {
        self.code.extend(["    ".repeat(self.depth).as_str(), &line, "\n"]);
    }

    fn finish(self) -> Printed {
        let Self { code, fields, reads, writes, .. } = self;
        let (names, layout): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        // No place is both read and written, so `restrict` holds even where a buffer is.
        let parameters: Vec<_> = (0..reads.len())
            .map(|k| format!("const real *__restrict__ from{k}"))
            .chain((0..writes.len()).map(|k| format!("real *__restrict__ to{k}")))
            .chain(["const unsigned *__restrict__ tables".into(), "const Layout layout".into()])
            .collect();
        let names: String = names.chunks(8).map(|line| format!("    wide {};\n", line.join(", "))).collect();
        let source = format!(
            "struct Layout {{\n{names}}};\n\n\
             extern \"C\" __global__ void __launch_bounds__({TILE}) {ENTRY}(\n    {}\n) {{\n{code}}}\n",
            parameters.join(",\n    "),
        );
        Printed { source, reads, writes, layout }
    }
}

/// The place of `buffer` in `known`, which gains it if it is new.
fn number(known: &mut Vec<Buffer>, buffer: Buffer) -> usize {
    known.iter().position(|&other| other == buffer).unwrap_or_else(|| {
        known.push(buffer);
        known.len() - 1
    })
}
