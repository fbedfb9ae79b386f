//! Gives consecutive numbers to the items that one iteration of a loop meets, with no clearing between iterations.

/// A map from items to consecutive numbers. An item's mark is `first` plus its number, so a mark below `first` is left
/// over from an earlier iteration.
#[derive(Default)]
pub(crate) struct Numbering {
    pub(crate) marks: Vec<u32>,
    first: u32,
    next: u32,
}

impl Numbering {
    /// Forgets all numbers. The items of the next iteration are indices below `things`.
    #[inline]
    pub(crate) fn start(&mut self, things: usize) {
        if self.next > u32::MAX / 2 {
            *self = Self::default();
        }
        if self.marks.len() < things {
            self.marks.reserve(things - self.marks.len());
            super::memory::prefer_huge_pages(&self.marks);
            self.marks.resize(things, 0);
        }
        self.next += 1;
        self.first = self.next;
    }

    #[inline]
    pub(crate) fn get(&self, thing: usize) -> Option<u32> {
        self.marks[thing].checked_sub(self.first)
    }

    /// Gives `thing` the next number, counted from 0.
    #[inline]
    pub(crate) fn add(&mut self, thing: usize) -> u32 {
        self.marks[thing] = self.next;
        self.next += 1;
        self.next - 1 - self.first
    }
}
