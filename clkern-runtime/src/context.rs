//! Contexts.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use opencl3::memory::{CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D};

use crate::driver::{self, FormatCode};
use crate::faults::RecordPool;
use crate::hazards::ContextTracker;
use crate::pinning::Pinning;
use crate::pool::Pool;
use crate::program::{Compiler, Programs};
use crate::sync::lock;
use crate::{Access, Device, Error, Result, grid_guard};

/// A set of devices of one platform that share buffers and programs. Cloning it is cheap.
///
/// The driver's messages about a context go to the [`log`] crate, under the target
/// `clkern::driver`.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Context, Device};
///
/// let device = Device::best()?;
/// let context = Context::new(&[device.clone()])?;
/// let (first, second) = (context.queue(&device)?, context.queue(&device)?);
/// let data = first.upload(&[1, 2, 3])?;
/// assert_eq!(second.download(&data)?, [1, 2, 3]);
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone)]
pub struct Context(Arc<Shared>);

/// Nothing in here may hold a [`Context`], or the context would never be freed.
struct Shared {
    devices: Vec<Device>,
    pool: Pool,
    programs: Programs,
    /// For each type of image: those of each [`Access`], then those of `read_write` parameters.
    image_formats: [[OnceLock<Vec<FormatCode>>; 4]; 6],
    context_tracker: Arc<ContextTracker>,
    pinning: Arc<Pinning>,
    raw: Arc<driver::Context>,
}

impl Context {
    /// A new context on one or more devices of one platform.
    ///
    /// # Errors
    ///
    /// If the list is empty, spans platforms, or holds a device older than OpenCL 1.2.
    pub fn new(devices: &[Device]) -> Result<Self> {
        let Some(first) = devices.first() else {
            return Err(Error::Invalid(
                "a context needs at least one device".to_owned(),
            ));
        };
        let platform = first.id().platform()?;
        let mut distinct = Vec::new();
        for device in devices {
            if device.id().platform()? != platform {
                return Err(Error::Invalid(format!(
                    "{first} and {device} are on different platforms; give each its own context"
                )));
            }
            device.check_usable()?;
            if !distinct.contains(device) {
                distinct.push(device.clone());
            }
        }
        let ids: Vec<_> = distinct.iter().map(Device::id).collect();
        // NVIDIA's driver takes 100 ms to create a context, which hides the 2 ms that its compiler
        // takes to load.
        let create = || driver::Context::new(platform, &ids);
        let raw = driver::run_while_loading(first.quirks().compiler_library, create)?;
        Ok(Self::wrap(raw, distinct))
    }

    /// The context on `device` that the whole process shares, and that [`Queue::new`](crate::Queue::new) uses.
    ///
    /// # Errors
    ///
    /// As for [`Context::new`].
    pub fn shared(device: &Device) -> Result<Self> {
        static SHARED: Mutex<Vec<Context>> = Mutex::new(Vec::new());
        let mut shared = lock(&SHARED);
        if let Some(context) = shared
            .iter()
            .find(|context| context.devices().contains(device))
        {
            return Ok(context.clone());
        }
        let context = Self::new(std::slice::from_ref(device))?;
        shared.push(context.clone());
        Ok(context)
    }

    /// `devices` are those of `raw`. One handle has one `Context`, however often it is adopted.
    pub(crate) fn wrap(raw: driver::Context, devices: Vec<Device>) -> Self {
        static LIVE: Mutex<Vec<(usize, Weak<Shared>)>> = Mutex::new(Vec::new());
        let (mut live, address) = (lock(&LIVE), raw.raw().addr());
        live.retain(|(_, shared)| shared.strong_count() > 0);
        let mut same = live.iter().filter(|(known, _)| *known == address);
        if let Some(shared) = same.find_map(|(_, shared)| shared.upgrade()) {
            return Self(shared);
        }
        let raw = Arc::new(raw);
        let pinning = Arc::new(Pinning::new(&raw, &devices));
        let uses_resident_buffers = devices.iter().all(Device::works_in_place);
        let cross_queue_lock = if devices
            .iter()
            .any(|device| device.quirks().needs_grid_guard)
        {
            grid_guard::get_shared_cross_queue_lock()
        } else {
            Arc::default()
        };
        let shared = Arc::new(Shared {
            pool: Pool::new(&devices, uses_resident_buffers),
            programs: Programs::default(),
            image_formats: Default::default(),
            context_tracker: ContextTracker::new(
                cross_queue_lock,
                RecordPool::new(&raw, &pinning, uses_resident_buffers),
            ),
            pinning,
            devices,
            raw,
        });
        live.push((address, Arc::downgrade(&shared)));
        Self(shared)
    }

    /// The context's devices.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// The bytes of dropped buffers that the context keeps for reuse.
    pub fn pooled_bytes(&self) -> usize {
        self.0.pool.idle_bytes()
    }

    /// Sets the maximum bytes that dropped buffers and images may occupy, whether kept for reuse or
    /// still used by commands. A new allocation waits for those commands until it is met, and 0
    /// disables reuse. The default is an eighth of the device's memory, and at most 1 GiB where that
    /// is the host's memory too.
    pub fn set_pool_limit(&self, bytes: usize) {
        self.0.pool.set_limit(bytes);
    }

    /// Releases the memory of dropped buffers, and idle staging memory, to the driver. The context does
    /// so automatically before it reports `OutOfMemory`.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// drop(queue.zeros::<u8>(4096)?);
    /// assert_eq!(queue.context().pooled_bytes(), 4096);
    /// queue.context().trim();
    /// assert_eq!(queue.context().pooled_bytes(), 0);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    pub fn trim(&self) {
        self.0.pool.trim();
        self.0.pinning.trim();
    }

    /// A number other than 0 that no other live context has.
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        Arc::as_ptr(&self.0).addr() as u64
    }

    pub(crate) fn raw(&self) -> &driver::Context {
        &self.0.raw
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn pinning(&self) -> &Pinning {
        &self.0.pinning
    }

    pub(crate) fn programs(&self) -> &Programs {
        &self.0.programs
    }

    pub(crate) fn compiler(&self, device: &Device) -> Compiler {
        Compiler {
            context: self.0.raw.clone(),
            device: device.clone(),
        }
    }

    #[inline]
    pub(crate) fn context_tracker(&self) -> &Arc<ContextTracker> {
        &self.0.context_tracker
    }

    /// The formats of one `CL_MEM_OBJECT_IMAGE…` type. The driver is queried once.
    pub(crate) fn image_formats(&self, kind: u32, access: Access) -> Result<&[FormatCode]> {
        self.query_image_formats(kind, access as usize, access.flags())
    }

    /// The formats of one type that a single kernel can both read and write.
    pub(crate) fn read_write_image_formats(&self, kind: u32) -> Result<&[FormatCode]> {
        // Older versions have neither the flag nor `read_write` parameters.
        if self
            .devices()
            .iter()
            .all(|device| device.limits().version < 200)
        {
            return Ok(&[]);
        }
        self.query_image_formats(kind, 3, CL_MEM_KERNEL_READ_AND_WRITE)
    }

    fn query_image_formats(&self, kind: u32, index: usize, flags: u64) -> Result<&[FormatCode]> {
        let known = &self.0.image_formats[(kind - CL_MEM_OBJECT_IMAGE2D) as usize][index];
        if let Some(formats) = known.get() {
            return Ok(formats);
        }
        let has_images = |device: &Device| device.info().images.is_some();
        if !self.devices().iter().any(has_images) {
            return Ok(&[]);
        }
        let formats = self.raw().image_formats(flags, kind)?;
        Ok(known.get_or_init(|| formats))
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("devices", &self.devices())
            .finish()
    }
}
