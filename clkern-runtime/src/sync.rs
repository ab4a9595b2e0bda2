//! Locks that ignore poisoning. The data that they guard is valid between any two statements.

use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLockReadGuard, RwLockWriteGuard};

// Hazard tracking imports its primitives from here, so that the loom model can replace them.
pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
pub(crate) use std::sync::{Mutex, MutexGuard, RwLock};

use rustc_hash::FxHashMap;

use crate::Result;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// A map whose values are each computed once, by the first thread that requests them. Errors are not
/// cached.
pub(crate) struct Memo<K, V>(Mutex<FxHashMap<K, Arc<Mutex<Option<V>>>>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Only threads that request the same key wait for `make`.
    pub fn get_or_try(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = lock(&self.0).entry(key).or_default().clone();
        let mut slot = lock(&slot);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(make()?).clone()),
        }
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
