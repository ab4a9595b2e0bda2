//! Reading back what went wrong on the device.

mod batch;
mod batch_queue;
mod command_log;
mod decoders;
mod records;

pub(crate) use batch::{FaultBatch, Outcome};
pub(crate) use batch_queue::FaultBatchQueue;
pub(crate) use command_log::CommandLog;
pub(crate) use decoders::FaultDecoder;
pub(crate) use records::{RecordPool, SLOT_COUNT};
