//! One argument of a kernel, as clkern, opencl3 and the prover each need it.

use std::any::TypeId;
use std::borrow::Cow;

use clkern::convert::to_bytes;
use clkern::{Buffer, ClType, Float2, Float4, Image2d, ImageFormat, Local, Queue, Slice};
use clkern_benches::{Plain, Result};
use clkern_frontend::ArgFact;
use opencl3::kernel::Kernel;
use opencl3::memory::{self as cl, ClMem};
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

/// The bytes of a square RGBA image.
pub struct HostImage {
    pub side: usize,
    pub bytes: Vec<u8>,
}

/// A type that a kernel is declared with.
pub trait Operand {
    /// The data that it is made from.
    type Host;
    /// The same on clkern's device.
    type Device;
    /// What a launch function takes.
    type Argument<'a>;

    fn upload(queue: &Queue, host: &Self::Host) -> Result<Self::Device>;
    fn borrow(uploaded: &mut Self::Device) -> Self::Argument<'_>;
    fn describe(host: &Self::Host) -> Data<'_>;

    /// Its bytes, if kernels write it.
    fn output(_: &Queue, _: &Self::Device) -> clkern::Result<Option<Output>> {
        Ok(None)
    }
}

/// What a kernel wrote.
pub struct Output {
    pub bytes: Vec<u8>,
    pub holds_floats: bool,
}

/// An argument without its type.
pub enum Data<'a> {
    Value(Cow<'a, [u8]>),
    Local(usize),
    Buffer(Cow<'a, [u8]>),
    Image(&'a HostImage),
}

macro_rules! values {
    ($($ty:ty: |$value:ident| $data:expr;)*) => {$(
        impl Operand for $ty {
            type Host = Self;
            type Device = Self;
            type Argument<'a> = Self;

            fn upload(_: &Queue, host: &Self) -> Result<Self> {
                Ok(*host)
            }

            fn borrow(uploaded: &mut Self) -> Self {
                *uploaded
            }

            fn describe($value: &Self) -> Data<'_> {
                $data
            }
        }
    )*};
}

values! {
    i32: |value| Data::Value(value.to_ne_bytes().to_vec().into());
    u32: |value| Data::Value(value.to_ne_bytes().to_vec().into());
    f32: |value| Data::Value(value.to_ne_bytes().to_vec().into());
    Local<f32>: |local| Data::Local(local.len() * size_of::<f32>());
    Local<u32>: |local| Data::Local(local.len() * size_of::<u32>());
}

macro_rules! memory {
    ($is_written:literal $(, $mut:tt)?) => {
        impl<T: ClType> Operand for &$($mut)? Buffer<T> {
            type Host = Vec<T>;
            type Device = Buffer<T>;
            type Argument<'a> = &'a $($mut)? Slice<T>;

            fn upload(queue: &Queue, host: &Vec<T>) -> Result<Buffer<T>> {
                Ok(queue.upload(host)?)
            }

            fn borrow(uploaded: &mut Buffer<T>) -> Self::Argument<'_> {
                uploaded
            }

            fn describe(host: &Vec<T>) -> Data<'_> {
                Data::Buffer(to_bytes(host))
            }

            fn output(queue: &Queue, uploaded: &Buffer<T>) -> clkern::Result<Option<Output>> {
                let holds_floats = [TypeId::of::<f32>(), TypeId::of::<Float2>(), TypeId::of::<Float4>()].contains(&TypeId::of::<T>());
                let bytes = $is_written.then(|| queue.download(&*uploaded.cast()?)).transpose()?;
                Ok(bytes.map(|bytes| Output { bytes, holds_floats }))
            }
        }

        impl Operand for &$($mut)? Image2d {
            type Host = HostImage;
            type Device = Image2d;
            type Argument<'a> = &'a $($mut)? Image2d;

            fn upload(queue: &Queue, host: &HostImage) -> Result<Image2d> {
                Ok(Image2d::upload(queue, [host.side; 2], ImageFormat::RGBA8, &host.bytes)?)
            }

            fn borrow(uploaded: &mut Image2d) -> Self::Argument<'_> {
                uploaded
            }

            fn describe(host: &HostImage) -> Data<'_> {
                Data::Image(host)
            }

            fn output(queue: &Queue, uploaded: &Image2d) -> clkern::Result<Option<Output>> {
                let bytes = $is_written.then(|| queue.download_image(uploaded)).transpose()?;
                Ok(bytes.map(|bytes| Output { bytes, holds_floats: false }))
            }
        }
    };
}

memory!(false);
memory!(true, mut);

/// An argument on opencl3's side.
pub enum Raw<'a> {
    Value(&'a [u8]),
    Local(usize),
    Buffer(cl::Buffer<u8>, usize),
    Image(cl::Image, usize),
}

impl Data<'_> {
    pub fn fact(&self) -> ArgFact<'_> {
        match self {
            Self::Value(bytes) => ArgFact::Value(bytes),
            &Self::Local(bytes) => ArgFact::Memory {
                bytes: bytes as u64,
                align: 4,
            },
            Self::Buffer(bytes) => ArgFact::Memory {
                bytes: bytes.len() as u64,
                align: 128,
            },
            Self::Image(image) => ArgFact::Image([image.side as u64, image.side as u64, 1]),
        }
    }

    pub fn upload(&self, plain: &Plain) -> Result<Raw<'_>> {
        const FLAGS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_COPY_HOST_PTR;
        let source = |bytes: &[u8]| bytes.as_ptr().cast_mut().cast();
        Ok(match self {
            Self::Value(bytes) => Raw::Value(bytes),
            &Self::Local(size) => Raw::Local(size),
            Self::Buffer(bytes) => {
                // SAFETY: the driver only reads these bytes, and is done when it returns.
                let buffer = unsafe {
                    cl::Buffer::create(&plain.context, FLAGS, bytes.len(), source(bytes))
                };
                Raw::Buffer(buffer?, bytes.len())
            }
            &Self::Image(&HostImage { side, ref bytes }) => {
                let format = cl_image_format {
                    image_channel_order: cl::CL_RGBA,
                    image_channel_data_type: cl::CL_UNORM_INT8,
                };
                // SAFETY: zeros are a valid description, and `bytes` holds all the pixels.
                let image = unsafe {
                    let shape = cl_image_desc {
                        image_type: cl::CL_MEM_OBJECT_IMAGE2D,
                        image_width: side,
                        image_height: side,
                        ..std::mem::zeroed()
                    };
                    cl::Image::create(&plain.context, FLAGS, &format, &shape, source(bytes))
                };
                Raw::Image(image?, side)
            }
        })
    }
}

impl Raw<'_> {
    /// # Safety
    ///
    /// The parameter at `index` has this argument's type.
    pub unsafe fn set(&self, kernel: &Kernel, index: u32) -> Result {
        // SAFETY: guaranteed by the caller.
        Ok(unsafe {
            match self {
                Self::Value(bytes) => kernel.set_arg(index, &<[u8; 4]>::try_from(*bytes)?),
                Self::Local(size) => kernel.set_arg_local_buffer(index, *size),
                Self::Buffer(buffer, _) => kernel.set_arg(index, &buffer.get()),
                Self::Image(image, _) => kernel.set_arg(index, &image.get()),
            }
        }?)
    }

    pub fn download(&self, plain: &Plain) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self {
            Self::Value(_) | Self::Local(_) => {}
            Self::Buffer(buffer, size) => {
                bytes.resize(*size, 0);
                // SAFETY: the read blocks.
                unsafe {
                    plain
                        .queue
                        .enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut bytes, &[])
                }?;
            }
            &Self::Image(ref image, side) => {
                bytes.resize(side * side * 4, 0);
                let (origin, region, target) = ([0; 3], [side, side, 1], bytes.as_mut_ptr().cast());
                // SAFETY: the read blocks, and there is room for every pixel.
                unsafe {
                    plain.queue.enqueue_read_image(
                        image,
                        CL_BLOCKING,
                        origin.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        target,
                        &[],
                    )
                }?;
            }
        }
        Ok(bytes)
    }
}
