//! Passes that avoid the errors and slow paths of particular drivers. [`CodegenFlags`](crate::target::CodegenFlags)
//! tells each whether it applies.

pub(super) mod carry_test;
pub(super) mod divergent_counter;
pub(super) mod divergent_guard;
pub(super) mod early_loads;
pub(super) mod hoisted_queries;
pub(super) mod image_coordinates;
pub(super) mod lane_stores;
pub(super) mod short_minimum;
pub(super) mod unconditional_barriers;
pub(super) mod variable_qualifiers;
pub(super) mod warp_reconvergence;
pub(super) mod wide_grid;
