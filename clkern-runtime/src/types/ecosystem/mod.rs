//! The types of other crates, each behind the cargo feature of that crate's name.

#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "mint")]
mod mint;
#[cfg(feature = "num-complex")]
mod num_complex;
#[cfg(feature = "serde")]
mod serde;
