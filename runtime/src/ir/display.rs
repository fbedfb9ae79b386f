//! Kernels as text.

use std::fmt;

use super::{Access, Buffer, Index, Instruction, Kernel, Rows};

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
        for (index, instruction) in self.body.instructions().iter().enumerate() {
            match *instruction {
                Instruction::Load(load) => write!(f, "  v{index} = {}", self.place(&self.loads[load]))?,
                Instruction::Constant(bits) => write!(f, "  v{index} = {:?}", f64::from_bits(bits))?,
                Instruction::Apply(op, _) => write!(f, "  v{index} = {op}")?,
            }
            instruction.arguments().iter().try_for_each(|argument| write!(f, " v{}", argument.index()))?;
            writeln!(f)?;
        }
        self.stores
            .iter()
            .try_for_each(|(value, access)| writeln!(f, "  {} = v{}", self.place(access), value.index()))
    }
}
