//! The state variables that hold a work-item's fault until it is written to the fault record.

use crate::ir::{Builder, TypeId, Value, VariableId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FaultField {
    /// The code of the check that failed, or 0.
    Site,
    Object,
    Index,
    /// An index of 32 bits, which needs one register less than `Index`.
    NarrowIndex,
    Length,
    /// The size of an element if the index and the length count bytes, and otherwise 0.
    Unit,
    /// Bits of a value whose store was dropped. See `workarounds::early_loads`.
    Dropped,
}

impl Builder<'_> {
    pub(super) fn get_fault_field(&mut self, field: FaultField) -> VariableId {
        let (name, ty) = match field {
            FaultField::Site => ("site", TypeId::UINT),
            FaultField::Object => ("object", TypeId::UINT),
            FaultField::Index => ("index", TypeId::ULONG),
            FaultField::NarrowIndex => ("narrow_index", TypeId::UINT),
            FaultField::Length => ("length", TypeId::ULONG),
            FaultField::Unit => ("unit", TypeId::ULONG),
            FaultField::Dropped => ("dropped", TypeId::UINT),
        };
        self.get_state(name, ty)
    }

    pub(super) fn load_fault_field(&mut self, field: FaultField) -> Value {
        let variable = self.get_fault_field(field);
        self.load(variable)
    }

    /// Stores each value, converted to the type of its field.
    pub(super) fn store_fault_fields(&mut self, fields: &[(FaultField, Value)]) -> Value {
        for &(field, value) in fields {
            let variable = self.get_fault_field(field);
            let ty = self[variable].ty;
            let value = self.convert(value, ty);
            self.store(variable, value);
        }
        Value::VOID
    }

    /// Whether no check has recorded a fault yet.
    pub(super) fn is_site_clear(&mut self) -> Value {
        let site = self.load_fault_field(FaultField::Site);
        self.is_false(site)
    }
}
