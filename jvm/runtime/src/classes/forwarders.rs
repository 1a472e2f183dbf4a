//! The library's methods that only pass a call on, and so do not count as its caller.

use super::known::{KnownClass, METHOD, METHOD_ACCESSOR};
use crate::meta::Method;

impl Method {
    /// Whether it only passes on a call by reflection or through a method handle.
    pub fn is_forwarder(&self) -> bool {
        let class = self.class();
        let extends = |known: &KnownClass| known.if_loaded().is_some_and(|known| class.is_subtype_of(known));
        (class.loader.is_privileged() || class.skips_access_checks)
            && ((self.is_hidden && self.has_annotation(b"Ljava/lang/invoke/LambdaForm$Compiled;"))
                || (self.name() == b"invoke" && extends(&METHOD))
                || extends(&METHOD_ACCESSOR))
    }
}
