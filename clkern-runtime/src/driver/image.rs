//! Images and their commands. The driver checks each region against its image.

use std::ptr::{null, null_mut};

use opencl3::memory::{self as cl, cl_image_desc, cl_image_format};

use super::{Context, HostTarget, InFlight, Mem, Queue, Recorder, WaitMode};
use crate::{Error, Result};

/// A `cl_channel_order` and a `cl_channel_type`.
pub(crate) type FormatCode = [u32; 2];

/// What an image is made from.
pub(crate) struct ImagePlan<'a> {
    /// One of the `CL_MEM_OBJECT_IMAGE…` types.
    pub kind: u32,
    /// Its size along each coordinate, layers included; unused ones are 1.
    pub extent: [usize; 3],
    pub format: FormatCode,
    pub pixel_size: usize,
    /// The storage of a 1-D buffer image.
    pub buffer: Option<&'a Mem>,
    /// All the pixels that any other image starts with.
    pub pixels: Option<&'a [u8]>,
}

/// A box of pixels that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct ImageRegion<'a> {
    pub image: &'a Mem,
    /// As in the [`ImagePlan`] that the image was created from.
    pub pixel_size: usize,
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl ImageRegion<'_> {
    /// The size of its pixels in bytes, tightly packed.
    pub fn bytes(&self) -> usize {
        (self.size.iter()).fold(self.pixel_size, |bytes, &side| bytes.saturating_mul(side))
    }
}

impl Context {
    /// `access` is one of the three `CL_MEM_…` modes, and `kind` a `CL_MEM_OBJECT_IMAGE…` type.
    pub fn image_formats(&self, access: u64, kind: u32) -> Result<Vec<FormatCode>> {
        let query_formats = |formats: &mut [FormatCode]| {
            let (capacity, mut count) = (formats.len() as u32, 0);
            let list = if capacity == 0 {
                null_mut()
            } else {
                formats.as_mut_ptr().cast()
            };
            // SAFETY: the list has that capacity, and a `cl_image_format` is two `cl_uint`s.
            unsafe {
                call!(clGetSupportedImageFormats(
                    self.raw(),
                    access,
                    kind,
                    capacity,
                    list,
                    &raw mut count
                ))
            }
            .map(|()| count as usize)
        };
        let mut formats = vec![[0; 2]; query_formats(&mut [])?];
        query_formats(&mut formats)?;
        Ok(formats)
    }
}

impl Mem {
    /// An image whose contents are undefined unless `plan` has pixels.
    pub fn image(context: &Context, access: u64, plan: &ImagePlan<'_>) -> Result<Self> {
        let [image_channel_order, image_channel_data_type] = plan.format;
        let format = cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        let [width, y, z] = plan.extent;
        let (height, depth, layers) = match plan.kind {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, y),
            cl::CL_MEM_OBJECT_IMAGE2D => (y, 0, 0),
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => (y, 0, z),
            cl::CL_MEM_OBJECT_IMAGE3D => (y, z, 0),
            _ => (0, 0, 0),
        };
        let description = cl_image_desc {
            image_type: plan.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: plan.buffer.map_or(null_mut(), Mem::raw),
        };
        // An image over a buffer has no storage of its own to allocate.
        let access = if plan.buffer.is_some() {
            access & !cl::CL_MEM_ALLOC_HOST_PTR
        } else {
            access
        };
        let (flags, pixels) = plan.pixels.map_or((access, null_mut()), |pixels| {
            assert_eq!(pixels.len(), plan.pixel_size * width * y * z);
            (
                access | cl::CL_MEM_COPY_HOST_PTR,
                pixels.as_ptr().cast_mut().cast(),
            )
        });
        // SAFETY: the handles are live, and the driver only reads the structs and the pixels, during the call.
        let image = unsafe {
            Self::own(create!(clCreateImage(
                context.raw(),
                flags,
                &raw const format,
                &raw const description,
                pixels
            ))?)
        };
        // Transfers size their host memory by the plan, so the driver has to agree with it.
        let mut size = 0_usize;
        // SAFETY: the image is live, and the value is a `size_t`.
        unsafe {
            call!(clGetImageInfo(
                image.raw(),
                cl::CL_IMAGE_ELEMENT_SIZE,
                size_of_val(&size),
                (&raw mut size).cast(),
                null_mut(),
            ))
        }?;
        if size != plan.pixel_size {
            return Err(Error::Unsupported {
                reason: format!(
                    "the driver gives this image format {size} bytes a pixel, not {}; choose another",
                    plan.pixel_size
                ),
            });
        }
        Ok(image)
    }
}

impl Recorder<'_> {
    /// `color` holds the bits of four floats or integers, as the image's channel type requires.
    pub fn fill_image(&mut self, region: ImageRegion<'_>, color: [u32; 4]) -> Result<()> {
        // Drivers read the color as one vector, which is aligned to its size.
        let color = crate::UInt4::from(color);
        // SAFETY: the driver copies the color and the coordinates during the call.
        self.record(|queue, event| unsafe {
            call!(clEnqueueFillImage(
                queue,
                region.image.raw(),
                (&raw const color).cast(),
                region.origin.as_ptr(),
                region.size.as_ptr(),
                0,
                null(),
                event,
            ))
        })
    }

    /// The regions have one size and one format.
    pub fn copy_image(&mut self, from: ImageRegion<'_>, to: ImageRegion<'_>) -> Result<()> {
        // SAFETY: the handles are live, and each list has three entries.
        self.record(|queue, event| unsafe {
            call!(clEnqueueCopyImage(
                queue,
                from.image.raw(),
                to.image.raw(),
                from.origin.as_ptr(),
                to.origin.as_ptr(),
                from.size.as_ptr(),
                0,
                null(),
                event,
            ))
        })
    }

    /// `from` is a buffer and an offset.
    pub fn copy_to_image(&mut self, from: (&Mem, usize), to: ImageRegion<'_>) -> Result<()> {
        // SAFETY: the handles are live, and each list has three entries.
        self.record(|queue, event| unsafe {
            call!(clEnqueueCopyBufferToImage(
                queue,
                from.0.raw(),
                to.image.raw(),
                from.1,
                to.origin.as_ptr(),
                to.size.as_ptr(),
                0,
                null(),
                event,
            ))
        })
    }

    /// `to` is a buffer and an offset.
    pub fn copy_from_image(&mut self, from: ImageRegion<'_>, to: (&Mem, usize)) -> Result<()> {
        // SAFETY: the handles are live, and each list has three entries.
        self.record(|queue, event| unsafe {
            call!(clEnqueueCopyImageToBuffer(
                queue,
                from.image.raw(),
                to.0.raw(),
                from.origin.as_ptr(),
                from.size.as_ptr(),
                to.1,
                0,
                null(),
                event,
            ))
        })
    }
}

impl Queue {
    /// `bytes` is as large as the region.
    pub fn write_image<'a>(
        &self,
        to: ImageRegion<'_>,
        bytes: &'a [u8],
        mode: WaitMode,
    ) -> Result<InFlight<'a>> {
        assert_eq!(bytes.len(), to.bytes());
        // SAFETY: without pitches the driver reads just that much, and the result keeps it borrowed.
        InFlight::of(mode, |blocking, event| unsafe {
            call!(clEnqueueWriteImage(
                self.raw(),
                to.image.raw(),
                blocking,
                to.origin.as_ptr(),
                to.size.as_ptr(),
                0,
                0,
                bytes.as_ptr().cast_mut().cast(),
                0,
                null(),
                event,
            ))
        })
    }

    /// `target` is as large as the region.
    pub fn read_image<'a>(
        &self,
        from: ImageRegion<'_>,
        target: &'a mut HostTarget<'_>,
        mode: WaitMode,
    ) -> Result<InFlight<'a>> {
        assert_eq!(target.len(), from.bytes());
        // SAFETY: without pitches the driver writes just that much, and the result keeps it borrowed.
        InFlight::of(mode, |blocking, event| unsafe {
            call!(clEnqueueReadImage(
                self.raw(),
                from.image.raw(),
                blocking,
                from.origin.as_ptr(),
                from.size.as_ptr(),
                0,
                0,
                target.as_mut_ptr().cast(),
                0,
                null(),
                event,
            ))
        })
    }
}
