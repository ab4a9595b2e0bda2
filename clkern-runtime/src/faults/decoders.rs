//! The decoder for each slot of a fault batch.

use std::sync::Arc;

use clkern_frontend::FaultRecord;

use super::records::SLOT_COUNT;
use crate::Error;

/// How many of the latest decoders a launch searches for its own. A hit saves updating a reference
/// count.
const SEARCH_WINDOW: usize = 8;

/// Turns a kernel's fault record into an error.
pub(crate) trait FaultDecoder: Send + Sync {
    fn decode(&self, record: &FaultRecord) -> Error;
}

pub(super) struct SlotDecoders {
    decoders: Vec<Arc<dyn FaultDecoder>>,
    /// For each slot in use, the index of its decoder.
    decoder_indexes: Vec<u16>,
}

impl Default for SlotDecoders {
    fn default() -> Self {
        Self {
            decoders: Vec::with_capacity(SEARCH_WINDOW),
            decoder_indexes: Vec::with_capacity(SLOT_COUNT),
        }
    }
}

impl SlotDecoders {
    /// Allocates the next slot for a launch.
    pub fn allocate_slot(&mut self, decoder: &Arc<dyn FaultDecoder>) -> usize {
        let mut recent = self.decoders.iter().enumerate().rev().take(SEARCH_WINDOW);
        let known = recent
            .find(|(_, known)| Arc::ptr_eq(known, decoder))
            .map(|(index, _)| index);
        let decoder_index = known.unwrap_or_else(|| {
            self.decoders.push(decoder.clone());
            self.decoders.len() - 1
        });
        self.decoder_indexes.push(decoder_index as u16);
        self.decoder_indexes.len() - 1
    }

    pub fn len(&self) -> usize {
        self.decoder_indexes.len()
    }

    /// The slots that hold a fault.
    pub fn decode(&self, records: impl Iterator<Item = FaultRecord>) -> Vec<(usize, Error)> {
        (records.zip(&self.decoder_indexes).enumerate())
            .filter(|(_, (record, _))| record[0] != 0)
            .map(|(slot, (record, &decoder_index))| {
                (
                    slot,
                    self.decoders[usize::from(decoder_index)].decode(&record),
                )
            })
            .collect()
    }

    pub fn clear(&mut self) {
        self.decoders.clear();
        self.decoder_indexes.clear();
    }
}
