//! The production command log, and stubs for the fault records, which no modeled command has.

#[path = "../../src/faults/command_log.rs"]
mod command_log;

use std::sync::Arc;

pub(crate) use command_log::CommandLog;

use crate::driver::{Mem, Queue};
use crate::{Error, Result};

pub(crate) const SLOT_COUNT: usize = 64;

type Generation = (Arc<FaultBatch>, u64);

pub(crate) trait FaultDecoder {}

#[derive(Default)]
pub(crate) struct RecordPool;

pub(crate) enum Outcome<'a> {
    Unknown,
    Clean,
    Faulted(&'a [(usize, Error)]),
}

pub(crate) struct FaultBatch {
    pub buffer: Mem,
    pub is_host_accessible: bool,
}

impl FaultBatch {
    pub fn outcome(&self, _: u64) -> Outcome<'_> {
        Outcome::Clean
    }
    pub fn mark_ended(&self, _: u64) {}
    pub fn resolve(&self, _: u64, _: &Queue) {}
    pub fn finish(&self, _: u64, queue: &Queue, _: bool) -> Result<()> {
        queue.finish()
    }
}

#[derive(Default)]
pub(crate) struct FaultBatchQueue;

impl FaultBatchQueue {
    pub fn allocate_slot(
        &mut self,
        _: &RecordPool,
        _: &Queue,
        _: &Arc<dyn FaultDecoder>,
    ) -> Result<(&Generation, usize)> {
        unreachable!("no modeled command has a fault record")
    }
    pub fn open(&self) -> Option<&Generation> {
        None
    }
    pub fn is_open(&self, _: &FaultBatch, _: u64) -> bool {
        false
    }
    pub fn close(&mut self) -> Option<Generation> {
        None
    }
    pub fn close_and_request(&mut self, _: &Queue) {}
    pub fn iter_unresolved(&self) -> impl Iterator<Item = &Generation> {
        None.into_iter()
    }
    pub fn has_unreported(&self) -> bool {
        false
    }
    pub fn take_unreported(&mut self) -> Option<Error> {
        None
    }
}
