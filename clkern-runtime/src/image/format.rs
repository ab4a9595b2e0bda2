//! How an image stores a pixel.

use std::fmt;
use std::ops::RangeInclusive;

use clkern_frontend::{Pixels, Scalar};
use opencl3::memory as cl;

use crate::driver::FormatCode;
use crate::types::Type;
use crate::{ClType, Context, Error, Result};

/// `opencl3` does not export it.
const CL_SBGRA: u32 = 0x10C2;

/// The channels of a pixel, and the type of each.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{ChannelOrder, ChannelType, ImageFormat};
///
/// let heights = ImageFormat::new(ChannelOrder::R, ChannelType::Float);
/// assert_eq!(heights.pixel_size(), ImageFormat::RGBA8.pixel_size());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ImageFormat {
    /// Which channels there are, in the order in which they are stored.
    pub order: ChannelOrder,
    /// How each is stored.
    pub channel: ChannelType,
}

/// Declares an enum whose discriminants are OpenCL constants.
macro_rules! coded_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $code:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum $name {
            $($(#[$variant_doc])* $variant = $code,)*
        }

        impl $name {
            fn from_code(code: u32) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|&known| known as u32 == code)
            }
        }
    };
}

coded_enum! {
    /// The channels of a pixel. A kernel always sees red, green, blue and alpha in that order; a
    /// missing color reads as 0 and a missing alpha as 1.
    ChannelOrder {
        /// Red.
        R = cl::CL_R,
        /// Alpha.
        A = cl::CL_A,
        /// Red and green.
        Rg = cl::CL_RG,
        /// Red and alpha.
        Ra = cl::CL_RA,
        /// Red, green and blue, packed into one number.
        Rgb = cl::CL_RGB,
        /// Red, green, blue and alpha. Every device with images has it.
        Rgba = cl::CL_RGBA,
        /// Blue, green, red and alpha.
        Bgra = cl::CL_BGRA,
        /// Alpha, red, green and blue.
        Argb = cl::CL_ARGB,
        /// One value that a kernel sees in all four channels.
        Intensity = cl::CL_INTENSITY,
        /// One value that a kernel sees as red, green and blue.
        Luminance = cl::CL_LUMINANCE,
        /// Like `Rgba`, stored as sRGB and linear in a kernel.
        Srgba = cl::CL_sRGBA,
        /// Like `Bgra`, stored as sRGB and linear in a kernel.
        Sbgra = CL_SBGRA,
        /// Alpha, blue, green and red.
        Abgr = cl::CL_ABGR,
    }
}

coded_enum! {
    /// How a channel is stored. Kernels use `read_imagei` on the `Int` types, `read_imageui` on the
    /// `UInt` types, and `read_imagef` on all others.
    ChannelType {
        /// An `i8` that represents -1 to 1.
        SNorm8 = cl::CL_SNORM_INT8,
        /// An `i16` that represents -1 to 1.
        SNorm16 = cl::CL_SNORM_INT16,
        /// A `u8` that represents 0 to 1.
        UNorm8 = cl::CL_UNORM_INT8,
        /// A `u16` that represents 0 to 1.
        UNorm16 = cl::CL_UNORM_INT16,
        /// Channels of 5, 6 and 5 bits in one `u16`.
        UNorm565 = cl::CL_UNORM_SHORT_565,
        /// Three channels of 5 bits in one `u16`.
        UNorm555 = cl::CL_UNORM_SHORT_555,
        /// Three channels of 10 bits in one `u32`.
        UNorm101010 = cl::CL_UNORM_INT_101010,
        /// An `i8`.
        Int8 = cl::CL_SIGNED_INT8,
        /// An `i16`.
        Int16 = cl::CL_SIGNED_INT16,
        /// An `i32`.
        Int32 = cl::CL_SIGNED_INT32,
        /// A `u8`.
        UInt8 = cl::CL_UNSIGNED_INT8,
        /// A `u16`.
        UInt16 = cl::CL_UNSIGNED_INT16,
        /// A `u32`.
        UInt32 = cl::CL_UNSIGNED_INT32,
        /// A `half::f16`, or its bits as a `u16`.
        Half = cl::CL_HALF_FLOAT,
        /// An `f32`.
        Float = cl::CL_FLOAT,
    }
}

impl ChannelType {
    const fn storage_type(self) -> Scalar {
        match self {
            Self::SNorm8 | Self::Int8 => Scalar::Char,
            Self::UNorm8 | Self::UInt8 => Scalar::UChar,
            Self::SNorm16 | Self::Int16 => Scalar::Short,
            Self::UNorm16 | Self::UInt16 | Self::UNorm565 | Self::UNorm555 => Scalar::UShort,
            Self::Int32 => Scalar::Int,
            Self::UInt32 | Self::UNorm101010 => Scalar::UInt,
            Self::Half => Scalar::Half,
            Self::Float => Scalar::Float,
        }
    }

    const fn is_packed(self) -> bool {
        matches!(self, Self::UNorm565 | Self::UNorm555 | Self::UNorm101010)
    }

    pub(super) fn pixels(self) -> Pixels {
        match self {
            Self::Int8 | Self::Int16 | Self::Int32 => Pixels::Signed,
            Self::UInt8 | Self::UInt16 | Self::UInt32 => Pixels::Unsigned,
            _ => Pixels::Float,
        }
    }

    /// The values that a kernel can see; `None` for any.
    fn range(self) -> Option<RangeInclusive<f64>> {
        let values = (1_u64 << (8 * self.storage_type().size())) as f64;
        match (self, self.pixels()) {
            (Self::Half | Self::Float, _) => None,
            (Self::SNorm8 | Self::SNorm16, _) => Some(-1.0..=1.0),
            (_, Pixels::Float) => Some(0.0..=1.0),
            (_, Pixels::Signed) => Some(-values / 2.0..=values / 2.0 - 1.0),
            (_, Pixels::Unsigned) => Some(0.0..=values - 1.0),
        }
    }

    /// One channel of a fill color, as the bits that the driver takes.
    pub(super) fn encode(self, value: f64) -> Result<u32> {
        let is_integer = self.pixels() != Pixels::Float;
        match self.range() {
            Some(range) if !range.contains(&value) || is_integer && value.fract() != 0.0 => {
                let numbers = if is_integer {
                    "whole numbers"
                } else {
                    "numbers"
                };
                Err(Error::Invalid(format!(
                    "a channel of type {self:?} holds {numbers} from {} to {}, not {value}",
                    range.start(),
                    range.end()
                )))
            }
            _ if is_integer => Ok(value as i64 as u32),
            _ => Ok((value as f32).to_bits()),
        }
    }

    /// Whether every number in `ty` is of the type that these channels are stored as.
    fn is_stored_as(self, ty: Type<'_>) -> bool {
        match ty {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => {
                scalar == self.storage_type() || (self, scalar) == (Self::Half, Scalar::UShort)
            }
            Type::Array(inner, _) | Type::Opaque(inner, _) => self.is_stored_as(*inner),
            Type::Record(record) => record
                .fields
                .iter()
                .all(|field| self.is_stored_as(field.ty)),
            _ => false,
        }
    }
}

impl ImageFormat {
    /// Four bytes that kernels see as 0 to 1: the usual format of a picture.
    pub const RGBA8: Self = Self::new(ChannelOrder::Rgba, ChannelType::UNorm8);
    /// Four `f32`s.
    pub const RGBA32F: Self = Self::new(ChannelOrder::Rgba, ChannelType::Float);

    /// A format. [`Image::formats`](crate::Image::formats) lists those that a context has.
    pub const fn new(order: ChannelOrder, channel: ChannelType) -> Self {
        Self { order, channel }
    }

    /// The size of one pixel in bytes.
    pub const fn pixel_size(self) -> usize {
        use ChannelOrder::{A, Intensity, Luminance, R, Ra, Rg, Rgb};
        let numbers = match self.order {
            _ if self.channel.is_packed() => 1,
            R | A | Intensity | Luminance => 1,
            Rg | Ra => 2,
            Rgb => 3,
            _ => 4,
        };
        numbers * self.channel.storage_type().size() as usize
    }

    pub(super) fn code(self) -> FormatCode {
        [self.order as u32, self.channel as u32]
    }

    pub(super) fn from_code([order, channel]: FormatCode) -> Option<Self> {
        Some(Self::new(
            ChannelOrder::from_code(order)?,
            ChannelType::from_code(channel)?,
        ))
    }

    /// Whether the format may be used, if the driver lists it.
    pub(super) fn is_supported_in(self, context: &Context) -> bool {
        let is_lone_half = self.channel == ChannelType::Half && self.pixel_size() == 2;
        // OpenCL has no other packed formats, and no other with three channels.
        (self.order == ChannelOrder::Rgb) == self.channel.is_packed()
            && !(is_lone_half
                && context
                    .devices()
                    .iter()
                    .any(|device| device.quirks().misreads_single_half_channel))
    }

    /// How many values of `T` hold the pixels of `size`.
    pub(crate) fn elements<T: ClType>(self, size: [usize; 3]) -> Result<usize> {
        let (name, channel) = (|| T::TYPE.rust_name(), self.channel);
        let is_bytes = T::TYPE == u8::TYPE;
        if T::HAS_PADDING || size_of::<T>() == 0 || !(is_bytes || channel.is_stored_as(T::TYPE)) {
            return Err(Error::Cast {
                reason: format!(
                    "`{}` cannot hold {self} pixels; use `{}`, or vectors or arrays of it",
                    name(),
                    channel.storage_type().rust_name()
                ),
            });
        }
        let bytes =
            (size.iter()).try_fold(self.pixel_size(), |bytes, &side| bytes.checked_mul(side));
        match bytes {
            Some(bytes) if bytes % size_of::<T>() == 0 => Ok(bytes / size_of::<T>()),
            Some(bytes) => Err(Error::Cast {
                reason: format!(
                    "{} pixels of {self} take {bytes} bytes, which is no whole number of `{}`",
                    DisplaySize(size),
                    name()
                ),
            }),
            None => Err(Error::OutOfMemory {
                reason: format!("the size of {} pixels overflows", DisplaySize(size)),
            }),
        }
    }

    /// Fails unless `len` values of `T` are exactly the pixels of `size`.
    pub(crate) fn check_data<T: ClType>(self, size: [usize; 3], len: usize) -> Result<()> {
        match self.elements::<T>(size)? {
            needed if needed == len => Ok(()),
            needed => Err(Error::Shape {
                reason: format!(
                    "{} pixels of {self} take {needed} values of `{}`, but there are {len}",
                    DisplaySize(size),
                    T::TYPE.rust_name()
                ),
            }),
        }
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.order, self.channel)
    }
}

/// Shows a size as `640 × 480`.
pub(super) struct DisplaySize(pub [usize; 3]);

impl fmt::Display for DisplaySize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x} × {y}"),
            [x, y, z] => write!(f, "{x} × {y} × {z}"),
        }
    }
}
