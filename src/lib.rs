//! OpenCL C kernels as safe, typed Rust functions.
//!
//! A declaration that does not match its kernel does not compile, and a bad index is an [`Error`]
//! that names the line. A launch proves what it can from its grid and lengths, so most accesses
//! run with no check. Races between work-items and endless loops are not caught.
//!
//! ```
//! use clkern::{Buffer, Queue, kernel};
//!
//! #[kernel(source = r#"
//!     kernel void saxpy(global float *y, global const float *x, float a) {
//!         size_t i = get_global_id(0);
//!         y[i] += a * x[i];
//!     }
//! "#)]
//! fn saxpy(y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32);
//!
//! let queue = Queue::new()?;
//! let x = queue.upload(&[1.0, 2.0, 3.0])?;
//! let mut y = queue.zeros::<f32>(3)?;
//! saxpy(&queue, 3, &mut y, &x, 2.0)?;
//! assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
//!
//! // One work-item too many.
//! saxpy(&queue, 4, &mut y, &x, 2.0)?;
//! assert!(matches!(queue.finish(), Err(clkern::Error::OutOfBounds { index: 3, .. })));
//! # Ok::<(), clkern::Error>(())
//! ```
//!
//! Building needs nothing of OpenCL. Running needs a driver for OpenCL 1.2 or later.
//!
//! # Where to look
//!
//! | To | See |
//! | --- | --- |
//! | declare a kernel | [`#[kernel]`](kernel); for source made at run time, [`Program`] |
//! | move data and wait | [`Queue`] |
//! | hold data on a device | [`Buffer`], the [`Slice`] that it and its views deref to, and [`Image`] |
//! | share a type with a kernel | [`#[derive(ClType)]`](derive@ClType), and the [`vector`] types |
//! | shape a launch | [`Grid`], [`Local`] |
//! | fill a buffer | [`kernels`] |
//! | choose a device | [`Device`], [`Context`], or the variable `CLKERN_DEVICE` |
//! | see which accesses are checked | [`Queue::explain`] |
//! | work beside other OpenCL code | [`Raw`] |
//!
//! The directory `docs` of the package has a guide, a reference, and the exact promise of safety.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `cli` | the `clkern` command, which prints the declarations for a `.cl` file |
//! | `glam`, `half`, `mint`, `num-complex` | those crates' numbers and vectors |
//! | `image`, `ndarray` | pictures and arrays, to a device and back |
//! | `serde` | serializing vectors and device information |
//! | `tracing` | spans for builds, transfers and launches |

pub use clkern_runtime::*;

#[doc(inline)]
pub use clkern_kernels as kernels;

#[doc = include_str!("../README.md")]
#[cfg(doctest)]
pub struct Readme;

#[doc = include_str!("../docs/guide.md")]
#[cfg(doctest)]
pub struct Guide;

#[doc = include_str!("../docs/porting.md")]
#[cfg(doctest)]
pub struct Porting;

#[doc = include_str!("../docs/reference.md")]
#[cfg(doctest)]
pub struct Reference;

#[doc = include_str!("../docs/runtime.md")]
#[cfg(doctest)]
pub struct Runtime;

#[doc = include_str!("../docs/devices.md")]
#[cfg(doctest)]
pub struct Devices;

#[doc = include_str!("../docs/memory.md")]
#[cfg(doctest)]
pub struct Memory;

#[doc = include_str!("../docs/images.md")]
#[cfg(doctest)]
pub struct Images;

#[doc = include_str!("../docs/races.md")]
#[cfg(doctest)]
pub struct Races;

#[doc = include_str!("../docs/fill.md")]
#[cfg(doctest)]
pub struct Fill;

/// Turns the declaration of an OpenCL C kernel into a function that launches it.
///
/// The declaration is checked against the kernel's signature at compile time. The function takes a
/// [`Queue`], a [`Grid`] or plain size, and then the declared arguments; it returns a [`Result`] once
/// the work is enqueued. A type parameter becomes a typedef in the kernel, and a const parameter a
/// constant. With `unsafe fn` the kernel's body runs unchecked.
///
/// | Key | Meaning |
/// | --- | --- |
/// | `source = "…"` or `file = "…"` | the OpenCL C; paths are relative to the Rust file |
/// | `name = "CName"` | the kernel's name, where it is not the function's |
/// | `define(N = 4)` | macros |
/// | `include = "dir"` | a directory to search for headers |
/// | `options = "…"` | build options |
/// | `crate = path` | where to find clkern, if it is renamed |
///
/// ```
/// use clkern::{Buffer, Queue, kernel};
///
/// #[kernel(source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }")]
/// fn scale(x: &mut Buffer<f32>, a: f32);
///
/// let queue = Queue::new()?;
/// let mut x = queue.upload(&[1.0, 2.0])?;
/// scale(&queue, 2, &mut x, 3.0)?;
/// assert_eq!(queue.download(&x)?, [3.0, 6.0]);
/// # Ok::<(), clkern::Error>(())
/// ```
pub use clkern_macros::kernel;

/// Lets a `Copy`, `#[repr(C)]` struct or union go to a device.
///
/// Each kernel that uses the type compares it with the C one field by field. Padding is allowed, and
/// reaches the device as zeros. If clkern is renamed, add `#[clkern(crate = path)]`.
///
/// ```
/// #[derive(Clone, Copy, clkern::ClType)]
/// #[repr(C)]
/// struct Particle {
///     position: clkern::Float3,
///     mass: f32,
/// }
///
/// let particles = clkern::Queue::new()?.zeros::<Particle>(100)?;
/// # Ok::<(), clkern::Error>(())
/// ```
pub use clkern_macros::ClType;
