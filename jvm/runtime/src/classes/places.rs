//! How error messages say where a class comes from, in HotSpot's words.

use jvm_classfile::mutf8;

use super::known::LOADER_NAME;
use crate::meta::{Class, Loader, Module};
use crate::threads::Thread;

impl Class {
    /// "interface", "abstract class" or "class".
    pub(crate) fn sort(&self) -> &'static str {
        match (self.is_interface(), self.is_abstract()) {
            (true, _) => "interface",
            (_, true) => "abstract class",
            _ => "class",
        }
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_named() {
            write!(out, "module {}", mutf8::to_string(self.name))
        } else {
            out.write_str("unnamed module")
        }
    }
}

impl Thread {
    /// `'app'`, `'bootstrap'`, or a class's name and a hash.
    pub(crate) fn describe_loader(&self, loader: &Loader) -> String {
        match self.load(loader.object) {
            Some(object) => {
                object.get_ref(&LOADER_NAME).map_or_else(|| object.class().to_string(), |name| name.to_text())
            }
            None => "'bootstrap'".into(),
        }
    }

    fn describe_home(&self, class: &Class) -> String {
        format!("in {} of loader {}", class.module(), self.describe_loader(class.loader))
    }

    /// `Main is in unnamed module of loader 'app'`.
    pub(crate) fn describe_place(&self, class: &Class) -> String {
        format!("{class} is {}", self.describe_home(class))
    }

    /// The places of two classes, in one clause if they share it.
    pub(crate) fn describe_places(&self, first: &Class, second: &Class) -> String {
        if first.module() == second.module() {
            return format!("{first} and {second} are {}", self.describe_home(first));
        }
        format!("{}; {}", self.describe_place(first), self.describe_place(second))
    }
}
