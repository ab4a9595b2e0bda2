//! What the front end knows of the device that a source is read for.

use std::collections::BTreeMap;

/// A device and its driver, as far as they change the meaning of a source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The width of `size_t`: 32 or 64.
    pub address_bits: u32,
    /// Whether the device is a CPU.
    pub is_cpu: bool,
    /// The driver, if the compiler treats it specially.
    pub driver: Driver,
    /// The device's OpenCL version, such as 120 or 300.
    pub version: u32,
    /// Its extensions, such as `cl_khr_fp64`.
    pub extensions: Vec<String>,
    /// Its OpenCL C 3.0 features, such as `__opencl_c_generic_address_space`.
    pub features: Vec<String>,
    /// Whether it supports images.
    pub images: bool,
    /// Whether it is little-endian.
    pub little_endian: bool,
    /// Whether it has the embedded profile.
    pub embedded_profile: bool,
    /// The driver's own macros that a [`MacroProbe`](crate::MacroProbe) has asked about, with the value of each that
    /// is defined.
    pub driver_macros: BTreeMap<String, Option<String>>,
}

/// The drivers that have `CodegenFlags` of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Driver {
    /// One of NVIDIA's that is recent enough for the PTX that the passes emit.
    Nvidia,
    /// PoCL, with its major version.
    Pocl(u32),
    /// Intel's runtime for CPUs.
    IntelCpu,
    /// Any other.
    Other,
}

/// What the analyses and passes know of a target. None of them tests for a vendor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CodegenFlags {
    pub has_generic_space: bool,
    /// The driver accepts inline PTX.
    pub has_ptx: bool,
    /// A branch that is never taken is the cheapest check. On a GPU it would keep loads from being batched.
    pub prefers_branches: bool,
    /// A work-group is a loop on one core, so sharing work among its work-items gains nothing.
    pub runs_group_on_one_core: bool,
    /// The compiler makes vector lanes of work-items.
    pub vectorizes_work_items: bool,
    pub samples_images_in_software: bool,
    /// How many consecutive work-items of a group are taken to run in lock-step, if any are.
    pub warp_size: Option<u64>,
    /// Each sub-group function contains a barrier of the whole work-group.
    pub sub_groups_synchronize_group: bool,
    /// The compiler adds barriers to the loops of kernels that have none.
    pub splits_all_loops: bool,
    /// A call of a work-item function whose axis is not a constant fails to link.
    pub needs_constant_query_axes: bool,
    /// If a kernel fails to link, the driver runs any loaded kernel of the same name in its place.
    pub needs_unique_entry_names: bool,
    pub privatizes_local_variables: bool,
    pub miscompiles_conditional_barriers: bool,
    pub miscompiles_carry_tests: bool,
    pub miscompiles_short_minimum: bool,
}

impl CodegenFlags {
    pub fn new(target: &Target, has_generic_space: bool) -> Self {
        let (driver, is_cpu) = (target.driver, target.is_cpu);
        let is_pocl_cpu = is_cpu && matches!(driver, Driver::Pocl(_));
        let is_recent_pocl_cpu = is_cpu && matches!(driver, Driver::Pocl(6..));
        Self {
            has_generic_space,
            has_ptx: driver == Driver::Nvidia,
            prefers_branches: is_pocl_cpu || driver == Driver::IntelCpu,
            runs_group_on_one_core: is_cpu,
            vectorizes_work_items: driver == Driver::IntelCpu,
            samples_images_in_software: is_cpu,
            warp_size: (!is_cpu).then_some(32),
            sub_groups_synchronize_group: is_pocl_cpu,
            splits_all_loops: is_recent_pocl_cpu,
            needs_constant_query_axes: is_recent_pocl_cpu,
            needs_unique_entry_names: is_recent_pocl_cpu,
            privatizes_local_variables: is_cpu,
            miscompiles_conditional_barriers: is_pocl_cpu,
            // Any GPU may be behind an older driver of NVIDIA's, or PoCL's CUDA back end.
            miscompiles_carry_tests: !is_cpu,
            miscompiles_short_minimum: !is_cpu,
        }
    }
}

pub(crate) const COMMON_EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
];

pub(crate) const GENERIC_SPACE: &str = "__opencl_c_generic_address_space";

const COMMON_FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    GENERIC_SPACE,
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_read_write_images",
];

impl Target {
    /// The targets that have a name, each with its driver and whether it is a CPU.
    const NAMED: [(&str, Driver, bool); 6] = [
        ("generic-gpu", Driver::Other, false),
        ("nvidia", Driver::Nvidia, false),
        ("pocl-3", Driver::Pocl(3), true),
        ("pocl-5", Driver::Pocl(5), true),
        ("pocl-7", Driver::Pocl(7), true),
        ("intel-cpu", Driver::IntelCpu, true),
    ];

    /// The names that [`Self::from_name`] accepts. The first is that of [`Self::common`].
    pub fn list_names() -> [&'static str; 6] {
        Self::NAMED.map(|(name, ..)| name)
    }

    /// The common device, behind the driver called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (_, driver, is_cpu) = Self::NAMED.into_iter().find(|(own, ..)| *own == name)?;
        Some(Self {
            driver,
            is_cpu,
            ..Self::common()
        })
    }

    /// The device that is assumed where none is at hand: OpenCL 1.2, 64 bits, with doubles and images.
    ///
    /// Under `-cl-std=CL3.0` it also has generic pointers and C11 atomics.
    pub fn common() -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Self {
            address_bits: 64,
            is_cpu: false,
            driver: Driver::Other,
            version: 120,
            extensions: owned(COMMON_EXTENSIONS),
            features: owned(COMMON_FEATURES),
            images: true,
            little_endian: true,
            embedded_profile: false,
            driver_macros: BTreeMap::new(),
        }
    }

    /// Whether the device has this extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// Whether the device has this OpenCL C 3.0 feature.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|feature| feature == name)
    }
}
