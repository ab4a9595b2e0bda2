//! Finding a queue's launcher for a kernel.

use std::ptr;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use rustc_hash::FxHashMap;

use super::{Arg, Declaration, Generic, Launcher};
use crate::program::{Instance, Safety};
use crate::sync::lock;
use crate::{Device, Error, Queue, Result};

/// The number of hash buckets for declared kernels.
const BUCKET_COUNT: usize = 32;

/// One queue's launchers.
#[derive(Default)]
pub(crate) struct Launchers {
    /// Declarations are static, so these linked lists only grow, and are read without a lock.
    declared: [NodeList; BUCKET_COUNT],
    /// By the address of a loaded kernel's instances.
    loaded: Mutex<FxHashMap<usize, LauncherCacheEntry>>,
}

type NodeList = OnceLock<Box<Node>>;

/// A launcher, and the key that it was created for.
struct Node {
    declaration: &'static Declaration,
    safety: Safety,
    generics: Vec<Generic>,
    launcher: Launcher,
    next: NodeList,
}

struct LauncherCacheEntry {
    /// The loaded kernel. This keeps its address from being reused, and shows when it has been dropped.
    owner: Weak<[Arc<Instance>]>,
    launchers: Vec<Arc<Launcher>>,
}

impl Launchers {
    #[inline]
    pub(super) fn get_declared(
        &self,
        queue: &Queue,
        declaration: &'static Declaration,
        generics: &[Generic],
        safety: Safety,
        args: &[Arg<'_>],
    ) -> Result<&Launcher> {
        let position = ptr::from_ref(declaration).addr() / size_of::<Declaration>();
        let mut list = &self.declared[position % BUCKET_COUNT];
        loop {
            let node = match list.get() {
                Some(node) => node,
                None => {
                    let new = Node::new(queue, declaration, generics, safety, args)?;
                    // Another thread may have inserted a node with any key meanwhile.
                    list.get_or_init(|| new)
                }
            };
            if ptr::eq(node.declaration, declaration)
                && node.safety == safety
                && node.generics.len() == generics.len()
                && (node.generics.iter().zip(generics)).all(|(known, given)| known.is_same(given))
                && node.launcher.accepts(args)
            {
                return Ok(&node.launcher);
            }
            list = &node.next;
        }
    }

    pub(super) fn get_loaded(
        &self,
        device: &Device,
        instances: &Arc<[Arc<Instance>]>,
        args: &[Arg<'_>],
    ) -> Result<Arc<Launcher>> {
        let (address, mut entries) = (Arc::as_ptr(instances).addr(), lock(&self.loaded));
        let mut known = entries
            .get(&address)
            .into_iter()
            .flat_map(|entry| &entry.launchers);
        if let Some(launcher) = known.find(|launcher| launcher.accepts(args)) {
            return Ok(launcher.clone());
        }
        let instance = instances
            .iter()
            .find(|instance| instance.device() == device);
        let launcher = Arc::new(Launcher::new(
            instance.ok_or(Error::WrongContext)?.clone(),
            args,
        )?);
        entries.retain(|_, entry| entry.owner.strong_count() > 0);
        let entry = entries
            .entry(address)
            .or_insert_with(|| LauncherCacheEntry {
                owner: Arc::downgrade(instances),
                launchers: Vec::new(),
            });
        entry.launchers.push(launcher.clone());
        Ok(launcher)
    }
}

impl Node {
    #[cold]
    fn new(
        queue: &Queue,
        declaration: &'static Declaration,
        generics: &[Generic],
        safety: Safety,
        args: &[Arg<'_>],
    ) -> Result<Box<Self>> {
        Ok(Box::new(Self {
            declaration,
            safety,
            generics: generics.to_vec(),
            launcher: Launcher::new(declaration.instance(queue, generics, safety)?, args)?,
            next: NodeList::new(),
        }))
    }
}
