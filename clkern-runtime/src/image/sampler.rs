//! Samplers.

use std::fmt;

use opencl3::memory as cl;

use crate::launch::{Arg, KernelArg, Value};
use crate::types::Declared;
use crate::{Context, Error, Result, driver};

/// The argument for a `sampler_t` parameter: how a kernel turns coordinates into a pixel.
///
/// Every sampler defines a result for each coordinate, so no read through one is out of bounds.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Addressing, Coordinates, Filter, Queue, Sampler};
///
/// let queue = Queue::new()?;
/// let tiled = Sampler::new(queue.context(), Coordinates::Normalized, Addressing::Repeat, Filter::Linear)?;
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct Sampler {
    raw: driver::Sampler,
    context: Context,
    settings: (Coordinates, Addressing, Filter),
}

/// The unit of a [`Sampler`]'s coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coordinates {
    /// Pixels.
    Pixels,
    /// The image's size, so that it runs from 0 to 1. The kernel gives them as floats.
    Normalized,
}

/// What a [`Sampler`] reads outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Addressing {
    /// The nearest pixel of the edge.
    ClampToEdge = cl::CL_ADDRESS_CLAMP_TO_EDGE,
    /// Black, which is transparent if the image has alpha. OpenCL calls it `CLK_ADDRESS_CLAMP`.
    ClampToBorder = cl::CL_ADDRESS_CLAMP,
    /// The image, repeated. It needs [`Coordinates::Normalized`].
    Repeat = cl::CL_ADDRESS_REPEAT,
    /// The image, repeated with alternate copies mirrored. It needs [`Coordinates::Normalized`].
    MirroredRepeat = cl::CL_ADDRESS_MIRRORED_REPEAT,
}

/// What a [`Sampler`] reads between pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Filter {
    /// The nearest pixel.
    Nearest = cl::CL_FILTER_NEAREST,
    /// A linear interpolation of the nearest pixels. It is for `read_imagef` with float coordinates.
    Linear = cl::CL_FILTER_LINEAR,
}

impl Sampler {
    /// A sampler for any queue of `context`.
    ///
    /// # Errors
    ///
    /// If it repeats but its coordinates are not normalized, or the context has no images.
    pub fn new(
        context: &Context,
        coordinates: Coordinates,
        addressing: Addressing,
        filter: Filter,
    ) -> Result<Self> {
        let normalized = coordinates == Coordinates::Normalized;
        if !normalized && matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) {
            return Err(Error::Invalid(format!(
                "OpenCL defines `Addressing::{addressing:?}` only with `Coordinates::Normalized`"
            )));
        }
        let devices = context.devices();
        let with_images = devices.iter().find(|device| device.info().images.is_some());
        with_images.unwrap_or(&devices[0]).image_limits()?;
        Ok(Self {
            raw: driver::Sampler::new(context.raw(), normalized, addressing as u32, filter as u32)?,
            context: context.clone(),
            settings: (coordinates, addressing, filter),
        })
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sampler{:?}", self.settings)
    }
}

impl KernelArg for &Sampler {
    const DECLARED: Declared<'static> = Declared::Sampler;
    type Passed<'a> = &'a Sampler;

    #[inline]
    fn as_arg(&mut self) -> Arg<'_> {
        Arg::new::<Self>(Value::Sampler(&self.raw, &self.context))
    }
}
