//! Spellings, each stored once.

/// A spelling in [`Names`]. Equal spellings have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

impl Symbol {
    /// A number below [`Names::len`], for tables indexed by symbol.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The spellings of a program's tokens.
///
/// This is not a `HashMap` because procedural macros are built without optimization, where a look-up in one costs
/// more than all the other work on a token.
#[derive(Debug)]
pub(crate) struct Names {
    text: String,
    entries: Vec<Entry>,
    /// An open-addressed table of indexes into `entries`; its length is a power of two.
    slots: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u32,
    end: u32,
    hash: u32,
}

const VACANT: u32 = u32::MAX;

impl Default for Names {
    fn default() -> Self {
        Self {
            text: String::with_capacity(512),
            entries: Vec::with_capacity(64),
            slots: vec![VACANT; 128],
        }
    }
}

impl Names {
    pub fn text(&self, symbol: Symbol) -> &str {
        let Entry { start, end, .. } = self.entries[symbol.index()];
        &self.text[start as usize..end as usize]
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        self.intern_part(text, 0, text.len())
    }

    /// Interns `source[start..end]`, which is sliced only if it is new.
    pub fn intern_part(&mut self, source: &str, start: usize, end: usize) -> Symbol {
        let bytes = source.as_bytes();
        let hash = hash_fnv(bytes, start, end);
        let (slots, entries, known) = (
            self.slots.as_slice(),
            self.entries.as_slice(),
            self.text.as_bytes(),
        );
        let mask = slots.len() - 1;
        let mut slot = hash as usize & mask;
        while slots[slot] != VACANT {
            let entry = entries[slots[slot] as usize];
            if entry.hash == hash && (entry.end - entry.start) as usize == end - start {
                let mut same = 0;
                while start + same < end
                    && bytes[start + same] == known[entry.start as usize + same]
                {
                    same += 1;
                }
                if start + same == end {
                    return Symbol(slots[slot]);
                }
            }
            slot = (slot + 1) & mask;
        }
        self.insert(slot, hash, &source[start..end])
    }

    fn insert(&mut self, slot: usize, hash: u32, text: &str) -> Symbol {
        let index = self.entries.len() as u32;
        let start = self.text.len() as u32;
        self.text.push_str(text);
        self.entries.push(Entry {
            start,
            end: self.text.len() as u32,
            hash,
        });
        self.slots[slot] = index;
        if self.entries.len() * 2 > self.slots.len() {
            self.grow();
        }
        Symbol(index)
    }

    fn grow(&mut self) {
        self.slots = vec![VACANT; self.slots.len() * 4];
        let mask = self.slots.len() - 1;
        for (index, entry) in self.entries.iter().enumerate() {
            let mut slot = entry.hash as usize & mask;
            while self.slots[slot] != VACANT {
                slot = (slot + 1) & mask;
            }
            self.slots[slot] = index as u32;
        }
    }
}

fn hash_fnv(bytes: &[u8], mut at: usize, end: usize) -> u32 {
    let mut hash = 0x811c_9dc5_u32;
    while at < end {
        hash = (hash ^ bytes[at] as u32).wrapping_mul(0x0100_0193);
        at += 1;
    }
    hash ^ hash >> 15
}
