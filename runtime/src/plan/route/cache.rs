//! Remembers where a result was computed, so that it is computed once for each point.

use crate::base::Error;

/// The bits of the point at which some result holds.
#[derive(Default)]
pub(crate) struct LastPoint {
    bytes: Vec<u8>,
    is_known: bool,
}

impl LastPoint {
    /// Runs `evaluate`, unless the point that these `parts` make up is the one at which it has last succeeded.
    pub(crate) fn move_to<T: bytemuck::Pod>(
        &mut self,
        parts: &[&[T]],
        evaluate: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let parts = parts.iter().map(|part| bytemuck::cast_slice::<T, u8>(part));
        let rest = parts.clone().try_fold(&self.bytes[..], |rest, part| {
            rest.split_at_checked(part.len()).filter(|&(own, _)| own == part).map(|(_, rest)| rest)
        });
        if !(self.is_known && rest.is_some_and(<[u8]>::is_empty)) {
            self.forget();
            evaluate()?;
            self.bytes.clear();
            parts.for_each(|part| self.bytes.extend_from_slice(part));
            self.is_known = true;
        }
        Ok(())
    }

    pub(crate) fn forget(&mut self) {
        self.is_known = false;
    }
}
