//! Operating-system queries and services for this process.

use std::ffi::CStr;

/// Runs `work`, while another thread permanently loads one of the driver's libraries. A missing one is
/// no error.
#[cfg(target_os = "linux")]
pub(crate) fn run_while_loading<R>(library: Option<&CStr>, work: impl FnOnce() -> R) -> R {
    std::thread::scope(|scope| {
        if let Some(library) = library {
            // SAFETY: the name ends in NUL, and the driver would run the same initializers later.
            let load = || _ = unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOW) };
            _ = std::thread::Builder::new().spawn_scoped(scope, load);
        }
        work()
    })
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run_while_loading<R>(_: Option<&CStr>, work: impl FnOnce() -> R) -> R {
    work()
}

/// The user that this process runs as.
#[cfg(unix)]
pub(crate) fn get_user_id() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// The stack size, in bytes, of a thread that a driver starts with default attributes.
#[cfg(unix)]
pub(crate) fn get_default_stack_size() -> u64 {
    let (mut attributes, mut size) = (std::mem::MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are used only between their successful initialization and their
    // destruction.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    size as u64
}

#[cfg(not(unix))]
pub(crate) fn get_default_stack_size() -> u64 {
    1 << 20
}
