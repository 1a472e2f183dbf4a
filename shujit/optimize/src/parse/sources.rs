//! What the parser learns about methods, kept from one compilation to the next.

use std::rc::Rc;

use jvm_classfile::version;
use jvm_runtime::{Class, Method};
use rustc_hash::FxHashMap;
use shujit_stitch::{Profile, Stitcher};

use super::outline::Outline;
use super::trust::reassigns_constants;
use crate::build::Unloading;
use crate::history::History;

/// Where the parser learns about methods.
pub struct Sources {
    pub(super) stitcher: &'static Stitcher,
    pub(super) history: &'static History,
    pub(super) uses_intrinsics: bool,
    outlines: FxHashMap<&'static Method, Rc<Outline>>,
    /// By class, whether it writes its static final fields outside its initialiser.
    reassigners: FxHashMap<&'static Class, bool>,
    unloading: Unloading,
}

impl Sources {
    /// The profile comes from `stitcher`.
    pub fn new(stitcher: &'static Stitcher, history: &'static History, uses_intrinsics: bool) -> Self {
        Self {
            stitcher,
            history,
            uses_intrinsics,
            outlines: FxHashMap::default(),
            reassigners: FxHashMap::default(),
            unloading: Unloading::default(),
        }
    }

    /// Forgets what it has worked out, to save memory.
    pub fn clear(&mut self) {
        (self.outlines, self.reassigners) = Default::default();
    }

    pub(super) fn outline(&mut self, method: &'static Method) -> Rc<Outline> {
        if self.unloading.has_happened() {
            self.clear();
        }
        self.outlines.entry(method).or_insert_with(|| Rc::new(Outline::of(method))).clone()
    }

    /// Before Java 9, a class may assign its final fields in any method.
    pub(super) fn reassigns_constants(&mut self, class: &'static Class) -> bool {
        class.version.0 < version::JAVA_9
            && *self.reassigners.entry(class).or_insert_with(|| reassigns_constants(class))
    }

    pub(super) fn profile(&self, method: &Method) -> Option<&'static Profile> {
        self.stitcher.code_of(method)?.profile()
    }
}
