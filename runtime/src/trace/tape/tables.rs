//! The hash tables that grow while a tape is written.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::base::{memory, run};

/// Inserts into the table. If memory runs out, the run is halted.
pub(super) fn remember<K: Hash + Eq, V>(table: &mut FxHashMap<K, V>, key: K, value: V) {
    let len = table.len();
    let no_memory = |_| memory::out_of_memory::<(K, V)>(2 * len);
    if len < table.capacity() || run::makes_room(|| table.try_reserve(1).map_err(no_memory)) {
        table.insert(key, value);
    }
}

/// A table that forgets all but its latest entries, so that its time and memory are bounded.
pub(super) struct Recent<K, V> {
    newer: FxHashMap<K, V>,
    older: FxHashMap<K, V>,
}

impl<K: Hash + Eq, V> Recent<K, V> {
    /// The table keeps at least this many of its latest entries.
    const KEPT: usize = 400_000;

    pub(super) fn get(&self, key: &K) -> Option<&V> {
        self.newer.get(key).or_else(|| self.older.get(key))
    }

    pub(super) fn insert(&mut self, key: K, value: V) {
        if self.newer.len() == Self::KEPT {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        remember(&mut self.newer, key, value);
    }
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self { newer: FxHashMap::default(), older: FxHashMap::default() }
    }
}
