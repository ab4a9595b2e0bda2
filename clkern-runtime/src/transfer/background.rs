//! Transfers that do not block.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::task::{self, Poll, ready};

use super::check_equal_lengths;
use crate::driver::{self, TransferMemory};
use crate::hazards::PendingFaultCheck;
use crate::{ClType, Queue, Result, Slice};

/// A transfer in flight, which owns its host memory `H` and returns it at the end. Wait for it, or
/// `.await` it on any executor.
///
/// The buffer is free at once: later commands on it follow the transfer. Dropping a transfer waits
/// for it, and forgetting one only leaks `H`. With [`Pinned`](crate::Pinned) memory, a GPU moves the
/// data while both it and the host compute.
///
/// ```
/// # use clkern_runtime as clkern;
/// let queue = clkern::Queue::new()?;
/// let mut buffer = queue.zeros(3)?;
/// let sending = queue.write_async(&mut buffer, vec![1, 2, 3])?;
/// let receiving = queue.read_async(&buffer, vec![0; 3])?;
/// // The host is free here.
/// assert_eq!(sending.wait()?, receiving.wait()?);
/// # Ok::<(), clkern::Error>(())
/// ```
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<H> {
    transfer_memory: TransferMemory<H>,
    /// For a read: the check of whether the data is valid.
    fault_check: Option<PendingFaultCheck>,
}

impl Queue {
    /// Starts a [`Queue::write`] from memory that it takes over: a `Vec`, an `Arc<[T]>`, a
    /// [`Pinned`](crate::Pinned) or any other owner of a slice.
    ///
    /// # Errors
    ///
    /// As for [`Queue::write`].
    pub fn write_async<T: ClType, H: Deref<Target = [T]> + 'static>(
        &self,
        buffer: &mut Slice<T>,
        data: H,
    ) -> Result<Transfer<H>> {
        let (span, mut transfer_memory) = (buffer.span(), TransferMemory::source(data)?);
        check_equal_lengths(transfer_memory.size() / size_of::<T>(), buffer.len())?;
        span.overwrite(|| {
            self.submit(&[span.memory.write_access()], |command| {
                transfer_memory.start(command.queue(), span.mem(), span.offset)
            })
        })?;
        self.flush().map(|()| Transfer {
            transfer_memory,
            fault_check: None,
        })
    }

    /// Starts a [`Queue::read`] into memory that it takes over.
    ///
    /// # Errors
    ///
    /// [`Error::Length`](crate::Error::Length) or [`Error::WrongContext`](crate::Error::WrongContext).
    /// A fault comes at the end of the transfer.
    pub fn read_async<T: ClType, H: DerefMut<Target = [T]> + 'static>(
        &self,
        buffer: &Slice<T>,
        data: H,
    ) -> Result<Transfer<H>> {
        let (span, mut transfer_memory) = (buffer.span(), TransferMemory::target(data));
        check_equal_lengths(buffer.len(), transfer_memory.size() / size_of::<T>())?;
        let fault_check = Some(span.memory.tracker().start_fault_check());
        self.submit(&[span.memory.read_access()], |command| {
            transfer_memory.start(command.queue(), span.mem(), span.offset)
        })?;
        self.flush().map(|()| Transfer {
            transfer_memory,
            fault_check,
        })
    }

    /// Starts a [`Queue::download`].
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// # pollster::block_on(async {
    /// let queue = clkern::Queue::new()?;
    /// let buffer = queue.upload(&[1, 2, 3])?;
    /// assert_eq!(queue.download_async(&buffer)?.await?, [1, 2, 3]);
    /// # Ok::<(), clkern::Error>(())
    /// # })?;
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Queue::read_async`].
    pub fn download_async<T: ClType>(&self, buffer: &Slice<T>) -> Result<Transfer<Vec<T>>> {
        self.read_async(buffer, driver::allocate_zeroed_vec(buffer.len())?)
    }
}

impl<H> Transfer<H> {
    /// Whether the data has arrived.
    pub fn is_complete(&self) -> bool {
        self.transfer_memory.has_ended()
    }

    /// Blocks until the transfer has ended, and returns the host memory.
    ///
    /// # Errors
    ///
    /// [`Error::CommandFailed`](crate::Error::CommandFailed) if the transfer failed. For a read, also
    /// the fault or failure of a command that the data came from.
    pub fn wait(mut self) -> Result<H> {
        self.end()
    }

    fn end(&mut self) -> Result<H> {
        let fault_check = self.fault_check.take();
        self.transfer_memory.take(|result| match fault_check {
            Some(fault_check) => fault_check.conclude(result),
            None => result,
        })
    }
}

impl<H> Future for Transfer<H> {
    type Output = Result<H>;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<H>> {
        let transfer = self.get_mut();
        let polled = ready!(transfer.transfer_memory.poll(task.waker()));
        Poll::Ready(transfer.end().and_then(|host| polled.map(|()| host)))
    }
}

impl<H> Drop for Transfer<H> {
    fn drop(&mut self) {
        // The destructor of `H` must not see invalid data.
        if self.fault_check.is_some() {
            _ = self.end();
        }
    }
}

/// The host memory is on the heap.
impl<H> Unpin for Transfer<H> {}

impl<H> fmt::Debug for Transfer<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer")
            .field("is_complete", &self.is_complete())
            .finish()
    }
}
