//! Remembers which addresses and positions the general registers hold, so that a loop loads few of them twice.

pub(super) struct GeneralRegisters<K> {
    slots: Vec<GeneralSlot<K>>,
    time: usize,
}

struct GeneralSlot<K> {
    key: Option<K>,
    last_use: usize,
    /// How many keys it has held.
    fills: usize,
}

impl<K: Copy + PartialEq> GeneralRegisters<K> {
    /// For so many registers, or sets of them.
    pub(super) fn new(slots: usize) -> Self {
        Self {
            slots: (0..slots).map(|_| GeneralSlot { key: None, last_use: 0, fills: 0 }).collect(),
            time: 0,
        }
    }

    /// The slot for `key`, and whether the caller must fill it. The one that has been idle longest makes room.
    pub(super) fn find(&mut self, key: K) -> (usize, bool) {
        let rank = |slot: &GeneralSlot<K>| (slot.key != Some(key), slot.last_use);
        let (number, slot) = self
            .slots
            .iter_mut()
            .enumerate()
            .min_by_key(|(_, slot)| rank(slot))
            .expect("there are registers");
        let is_new = slot.key.replace(key) != Some(key);
        self.time += 1;
        (slot.last_use, slot.fills) = (self.time, slot.fills + usize::from(is_new));
        (number, is_new)
    }

    /// Whether the slot has held only one key. It can then be filled before the loop.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn is_steady(&self, slot: usize) -> bool {
        self.slots[slot].fills == 1
    }
}
