//! A vector serializes as the array of its lanes.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::types::vector::{Lane, Vector2, Vector3, Vector4, Vector8, Vector16};

macro_rules! as_array {
    ($($vector:ident)*) => {$(
        impl<T: Lane + Serialize> Serialize for $vector<T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.as_array().serialize(serializer)
            }
        }

        impl<'de, T: Lane + Deserialize<'de>> Deserialize<'de> for $vector<T> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(deserializer).map(Self::from_array)
            }
        }
    )*};
}

as_array!(Vector2 Vector3 Vector4 Vector8 Vector16);
