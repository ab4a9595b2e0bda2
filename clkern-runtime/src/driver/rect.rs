//! Commands on rectangles of bytes. The driver checks each against its buffer.

use std::ptr::null;

use super::{HostTarget, InFlight, Mem, Queue, Recorder, WaitMode};
use crate::Result;

/// The offset and pitches of a box of bytes in a buffer or in host memory.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// Its first byte.
    pub offset: usize,
    pub row_pitch: usize,
    /// A multiple of the row pitch, or 0 for a box of one plane.
    pub plane_pitch: usize,
}

impl Placement {
    /// The offset as a column, a row and a plane.
    fn origin(self) -> [usize; 3] {
        let plane = self.offset.checked_div(self.plane_pitch).unwrap_or(0);
        let rest = self.offset - plane * self.plane_pitch;
        [rest % self.row_pitch, rest / self.row_pitch, plane]
    }

    /// The byte after the whole rows and planes that hold a box.
    pub fn padded_end(self, [_, height, depth]: [usize; 3]) -> usize {
        let plane = self.plane_pitch.max(height * self.row_pitch);
        self.offset - self.offset % self.row_pitch + depth * plane
    }

    /// The byte after the last of a box that is not empty.
    fn end(self, [width, height, depth]: [usize; 3]) -> usize {
        self.offset + (depth - 1) * self.plane_pitch + (height - 1) * self.row_pitch + width
    }
}

impl Recorder<'_> {
    /// The buffers differ. `size` is in bytes, rows and planes, none of them 0.
    pub fn copy_rect(
        &mut self,
        from: (&Mem, Placement),
        to: (&Mem, Placement),
        size: [usize; 3],
    ) -> Result<()> {
        // SAFETY: the handles are live, each list has three entries, and no host memory is involved.
        self.record(|queue, event| unsafe {
            call!(clEnqueueCopyBufferRect(
                queue,
                from.0.raw(),
                to.0.raw(),
                from.1.origin().as_ptr(),
                to.1.origin().as_ptr(),
                size.as_ptr(),
                from.1.row_pitch,
                from.1.plane_pitch,
                to.1.row_pitch,
                to.1.plane_pitch,
                0,
                null(),
                event,
            ))
        })
    }
}

impl Queue {
    /// The box lies inside the host's bytes.
    pub fn write_rect<'a>(
        &self,
        from: (&'a [u8], Placement),
        to: (&Mem, Placement),
        size: [usize; 3],
        mode: WaitMode,
    ) -> Result<InFlight<'a>> {
        let bytes = &from.0[from.1.offset..from.1.end(size)];
        // SAFETY: `bytes` spans the box, and the result keeps it borrowed until the command ends.
        InFlight::of(mode, |blocking, event| unsafe {
            call!(clEnqueueWriteBufferRect(
                self.raw(),
                to.0.raw(),
                blocking,
                to.1.origin().as_ptr(),
                [0; 3].as_ptr(),
                size.as_ptr(),
                to.1.row_pitch,
                to.1.plane_pitch,
                from.1.row_pitch,
                from.1.plane_pitch,
                bytes.as_ptr().cast(),
                0,
                null(),
                event,
            ))
        })
    }

    /// The box lies inside the host's bytes.
    pub fn read_rect<'a>(
        &self,
        from: (&Mem, Placement),
        to: (&'a mut HostTarget<'_>, Placement),
        size: [usize; 3],
        mode: WaitMode,
    ) -> Result<InFlight<'a>> {
        assert!(to.1.end(size) <= to.0.len());
        let start = to.0.as_mut_ptr().cast::<u8>().wrapping_add(to.1.offset);
        // SAFETY: the target spans the box, and the result keeps it borrowed until the command ends.
        InFlight::of(mode, |blocking, event| unsafe {
            call!(clEnqueueReadBufferRect(
                self.raw(),
                from.0.raw(),
                blocking,
                from.1.origin().as_ptr(),
                [0; 3].as_ptr(),
                size.as_ptr(),
                from.1.row_pitch,
                from.1.plane_pitch,
                to.1.row_pitch,
                to.1.plane_pitch,
                start.cast(),
                0,
                null(),
                event,
            ))
        })
    }
}
