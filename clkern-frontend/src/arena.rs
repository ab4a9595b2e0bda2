//! Arenas with typed indexes.

/// For each field of `$owner` that is a `Vec`, defines an index type, indexing by it, and a method that appends.
macro_rules! define_arenas {
    ($owner:ty: $($(#[$attribute:meta])* $id:ident => $field:ident: $node:ty, $add:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub u32);

        impl std::ops::Index<$id> for $owner {
            type Output = $node;
            fn index(&self, id: $id) -> &$node {
                &self.$field[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $node {
                &mut self.$field[id.0 as usize]
            }
        }

        impl $owner {
            pub fn $add(&mut self, node: $node) -> $id {
                self.$field.push(node);
                $id(self.$field.len() as u32 - 1)
            }
        }
    )*};
}

pub(crate) use define_arenas;
