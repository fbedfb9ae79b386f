//! Stops the one pass whose results can outgrow the tape by any factor, before it takes all the memory.

use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, memory};

/// What the later passes and the device need for each number, beyond what is held already.
const BYTES_TO_FINISH: usize = 16;
/// So few numbers are not worth asking about.
const FEW: usize = 1 << 20;

/// How many numbers there is known to be memory for.
pub(super) struct Room(usize);

impl Default for Room {
    fn default() -> Self {
        Self(FEW)
    }
}

impl Room {
    /// Fails if these are past the limit, or if the allocator would refuse what it takes to finish with them.
    pub(super) fn check(&mut self, numbers: usize) -> Result<(), Error> {
        if numbers > self.0 {
            COMPILED_NUMBERS.check(numbers)?;
            self.0 = (numbers + numbers / 8).min(COMPILED_NUMBERS.most);
            memory::check_memory(self.0.saturating_mul(BYTES_TO_FINISH))?;
        }
        Ok(())
    }
}
