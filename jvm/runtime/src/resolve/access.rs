//! Access control (JVMS 5.4.4), and resolving class constants under it.

use jvm_classfile::{access, attribute, descriptor, version};

use super::entries::Tag;
use crate::exceptions::{ILLEGAL_ACCESS, INSTANTIATION, VIRTUAL_MACHINE};
use crate::meta::{Class, Loader, Package};
use crate::object::{Result, Thrown};
use crate::threads::Thread;

/// `None` if code in `package` of `loader` may name `target`; else the end of a message, which may be empty.
pub(crate) fn class_denial(loader: &Loader, package: &Package, target: &'static Class) -> Option<String> {
    let (user, home) = (package.module.get().unwrap_or(loader.unnamed_module), target.module());
    if target.package == package {
        None
    } else if !target.is_public() {
        Some(String::new())
    } else if !user.can_read(home) {
        Some(format!(" (in {home}) because {user} does not read {home}"))
    } else if !target.package.is_exported_to(user) {
        Some(format!(
            " (in {home}) because {home} does not export {} to {user}",
            descriptor::dotted(target.package.name)
        ))
    } else {
        None
    }
}

/// The word for a member's access in a message, with its space.
pub(super) fn access_word(flags: u16) -> &'static str {
    match flags & (access::PRIVATE | access::PROTECTED) {
        access::PRIVATE => "private ",
        access::PROTECTED => "protected ",
        _ => "",
    }
}

impl Class {
    /// What the `Class` constant `index` has resolved to.
    #[inline(always)]
    pub fn resolved_class(&self, index: u16) -> Option<&'static Class> {
        debug_assert_eq!(self.pool().tag(index), jvm_classfile::tag::CLASS);
        // SAFETY: verified code names a class constant here.
        unsafe { self.entry(index, Tag::Plain) }
    }

    /// Whether `new` can make an instance.
    #[inline]
    pub fn is_instantiable(&self) -> bool {
        self.access & (access::ABSTRACT | access::INTERFACE) == 0
    }
}

impl Thread {
    /// Resolves the `Class` constant `index` of `user`.
    #[inline]
    pub fn resolve_class(&mut self, user: &'static Class, index: u16) -> Result<&'static Class> {
        user.resolved_class(index).map_or_else(|| self.resolve_class_slowly(user, index), Ok)
    }

    #[inline(never)]
    fn resolve_class_slowly(&mut self, user: &'static Class, index: u16) -> Result<&'static Class> {
        let resolve = |thread: &mut Thread| {
            let class = thread.require_class(user.loader, user.pool().class_name(index))?;
            thread.check_class_access(user, class)?;
            user.publish(index, Tag::Plain, class);
            Ok(())
        };
        self.resolve_once(user, index, || user.resolved_class(index), resolve)
    }

    /// Resolves the class of a `new`, which the caller then initialises.
    #[inline]
    pub fn resolve_instantiable(&mut self, user: &'static Class, index: u16) -> Result<&'static Class> {
        let class = self.resolve_class(user, index)?;
        if class.is_instantiable() { Ok(class) } else { Err(self.throw(&INSTANTIATION, class)) }
    }

    /// Throws unless `user` may name `target`.
    pub fn check_class_access(&mut self, user: &'static Class, target: &'static Class) -> Result<()> {
        let target = target.element();
        let message = match class_denial(user.loader, user.package, target).filter(|_| !user.skips_access_checks) {
            None => return Ok(()),
            Some(denial) if denial.is_empty() => {
                format!("failed to access class {target} from class {user} ({})", self.describe_places(target, user))
            }
            Some(denial) => format!("class {user} (in {}) cannot access class {target}{denial}", user.module()),
        };
        Err(self.throw(&ILLEGAL_ACCESS, message))
    }

    /// Whether `user` may use a member with these flags that `declarer` declares, naming it through `named`.
    pub(super) fn may_access(
        &mut self,
        user: &'static Class,
        named: &'static Class,
        declarer: &'static Class,
        flags: u16,
    ) -> Result<bool> {
        Ok(if flags & access::PUBLIC != 0 || user == declarer || user.skips_access_checks {
            true
        } else if flags & access::PRIVATE != 0 {
            self.nest_host(user)? == self.nest_host(declarer)?
        } else {
            let is_related = flags & access::STATIC != 0 || named.is_subtype_of(user) || user.is_subtype_of(named);
            user.package == declarer.package
                || (flags & access::PROTECTED != 0 && user.is_subtype_of(declarer) && is_related)
        })
    }

    /// The host of `class`'s nest: the class itself, unless another one validly claims it.
    pub fn nest_host(&mut self, class: &'static Class) -> Result<&'static Class> {
        if let Some(host) = class.status.nest_host.get() {
            return Ok(host);
        }
        let named = class.attribute(b"NestHost").filter(|_| class.version.0 >= version::JAVA_11);
        let host = match named.map(|body| self.resolve_class(class, attribute::index(body))).transpose() {
            Ok(host) => host,
            Err(thrown) if self.is_throwing(&VIRTUAL_MACHINE) => return Err(thrown),
            Err(Thrown) => {
                self.take_exception();
                None
            }
        };
        let lists_class = |host: &Class| {
            let members = host.attribute(b"NestMembers").filter(|_| host.version.0 >= version::JAVA_11);
            members
                .is_some_and(|body| attribute::indices(body).any(|index| host.pool().class_name(index) == class.name))
        };
        let host = host.filter(|host| host.package == class.package && lists_class(host));
        Ok(class.status.nest_host.set_once(host.unwrap_or(class)))
    }
}
