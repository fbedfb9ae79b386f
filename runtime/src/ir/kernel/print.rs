//! Kernels as text.

use std::fmt;

use super::{Access, Buffer, Index, Kernel, Rows};

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows", self.count())?;
        match self {
            Self::Count(_) => Ok(()),
            Self::Tiles(_) => write!(f, " in {} tiles", self.runs().count()),
            Self::Segments(_) => write!(f, " in {} sums", self.runs().count()),
        }
    }
}

impl Kernel {
    fn place(&self, &Access { buffer, index, offset }: &Access) -> String {
        let buffer = match buffer {
            Buffer::Input(number) => format!("input{number}"),
            Buffer::Output(number) => format!("output{number}"),
        };
        match self.indices[index] {
            Index::Affine { stride } => format!("{buffer}[{offset} + {stride} row]"),
            Index::Runs { stride, .. } => format!("{buffer}[{offset} + starts{index}[run] + {stride} step]"),
            Index::Table(_) => format!("{buffer}[{offset} + table{index}[row]]"),
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.rows)?;
        self.body.print(f, "  v", |load| self.place(&self.loads[load]))?;
        self.stores
            .iter()
            .try_for_each(|(value, access)| writeln!(f, "  {} = v{}", self.place(access), value.index()))
    }
}
