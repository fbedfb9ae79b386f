//! The text of one CUDA function, and the arguments that its signature asks for.

use crate::ir::{Buffer, TILE};

/// The name of every kernel's function.
pub const ENTRY: &str = "kernel";

/// How many arguments of 8 bytes any driver takes.
pub const MOST_ARGUMENTS: usize = 512;

/// The most buffers in a kernel. The tables and the layout take the other arguments.
pub const MOST_BUFFERS: usize = MOST_ARGUMENTS - 1 - MOST_FIELDS;

/// Past this many fields, everything is a literal.
const MOST_FIELDS: usize = 128;

/// A kernel whose arguments are `reads`, `writes`, the tables and the layout, in this order.
pub struct Printed {
    pub source: String,
    pub reads: Vec<Buffer>,
    pub writes: Vec<Buffer>,
    pub layout: Vec<i64>,
}

/// A function that is being printed.
#[derive(Default)]
pub(super) struct DeviceFunction {
    /// Whether it runs several kernels, which read what others have written.
    pub(super) is_fused: bool,
    pub(super) code: String,
    pub(super) depth: usize,
    pub(super) fields: Vec<(String, i64)>,
    pub(super) reads: Vec<Buffer>,
    pub(super) writes: Vec<Buffer>,
}

impl DeviceFunction {
    pub(super) fn field(&mut self, kind: &str, value: i64) -> String {
        if self.fields.len() == MOST_FIELDS {
            return value.to_string();
        }
        let name = format!("{kind}{}", self.fields.len());
        let field = format!("layout.{name}");
        self.fields.push((name, value));
        field
    }

    pub(super) fn line(&mut self, line: String) {
        self.code.extend(["    ".repeat(self.depth).as_str(), &line, "\n"]);
    }

    /// Starts a block that follows `head`.
    pub(super) fn open(&mut self, head: String) {
        self.line(head + " {");
        self.depth += 1;
    }

    pub(super) fn close(&mut self) {
        self.depth -= 1;
        self.line("}".into());
    }

    pub(super) fn finish(self) -> Printed {
        let Self { code, fields, reads, writes, is_fused, .. } = self;
        let (names, layout): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        // One kernel reads no place that it writes, so `restrict` holds even where a buffer is both.
        let restrict = |buffer| if is_fused && writes.contains(buffer) { "" } else { "__restrict__ " };
        let parameters: Vec<_> = (reads.iter().enumerate())
            .map(|(k, buffer)| format!("const real *{}from{k}", restrict(buffer)))
            .chain(writes.iter().enumerate().map(|(k, buffer)| format!("real *{}to{k}", restrict(buffer))))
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
