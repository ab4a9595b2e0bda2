//! The OpenCL runtime of clkern: devices, memory, programs and launches.
//!
//! Use it through the `clkern` crate, which re-exports all of it.

#![deny(unsafe_code)]

mod context;
pub mod convert;
mod device;
mod driver;
mod error;
mod faults;
mod grid;
mod grid_guard;
mod hazards;
mod image;
mod interop;
mod launch;
mod loader;
mod memory;
mod pinning;
mod pool;
mod program;
mod queue;
mod rect;
mod report;
mod sync;
mod trace;
mod transfer;
#[expect(unsafe_code, reason = "viewing values as bytes")]
mod types;

pub use context::Context;
pub use device::{Device, DeviceInfo, DeviceKind, ImageLimits, Platform, PlatformInfo};
pub use driver::Raw;
pub use error::{Error, Result};
pub use grid::{Grid, GridSize, IntoGrid};
pub use image::{
    Addressing, ChannelOrder, ChannelType, Coordinates, Filter, Image, Image1d, Image1dArray,
    Image1dBuffer, Image2d, Image2dArray, Image3d, ImageFormat, Sampler, shape,
};
pub use launch::{Arguments, Kernel, Local, Program, UnsafeKernel};
pub use loader::{ImageLoader, Loader};
pub use memory::{Buffer, Slice, View, ViewMut};
pub use pool::Access;
pub use program::Source;
pub use queue::{Event, Queue};
pub use rect::Rect;
pub use report::{AccessKind, AccessReport, LaunchReport, RaceReason, RaceVerdict, RacingAccess};
pub use transfer::{Pinned, Transfer};
pub use types::vector::{self, *};
pub use types::{ClType, Opaque};

/// What the macros' expansions use. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use clkern_frontend::{ImageShape, Scalar};

    pub use crate::launch::{Arg, Declaration, Generic, KernelArg, Passing, Probe, Unsupported};
    pub use crate::types::{
        CParam, Declared, Field, Message, Padding, Record, Type, check_param, check_union,
    };
}
