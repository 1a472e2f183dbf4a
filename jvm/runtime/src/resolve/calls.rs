//! Resolving the five call instructions.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Release;

use jvm_classfile::{InvokeKind, descriptor};
use jvm_heap::Slot;

use super::access::access_word;
use super::entries::Tag;
use crate::exceptions::{ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, NO_SUCH_METHOD};
use crate::meta::{CallLink, Class, Method, address_of};
use crate::object::Result;
use crate::threads::Thread;
use crate::vm::vm;

/// What a call site calls. Unless the site is static or dynamic, it first checks its receiver for null.
#[derive(Clone, Copy)]
pub enum Callee {
    /// This very method.
    Direct(&'static Method),
    /// What is at the method's `table_offset` in the receiver's class.
    Virtual(&'static Method),
    /// What [`Thread::select_checked`] gives for the receiver's class.
    Interface {
        /// The resolved method. It may be private, or one of `Object`'s.
        method: &'static Method,
        /// What the receiver must implement.
        interface: &'static Class,
    },
    /// `invokespecial` in an interface: this very method, after [`Thread::check_special_receiver`].
    Special {
        /// The selected method.
        method: &'static Method,
        /// The caller, which the receiver must implement.
        interface: &'static Class,
    },
    /// The link's method, with its appendix as one more argument.
    Linked(&'static CallLink),
}

/// How one `invokedynamic` instruction was linked. Those that share a constant form a list.
struct DynamicSite {
    older: Option<&'static DynamicSite>,
    instruction: u32,
    outcome: std::result::Result<CallLink, &'static Slot>,
}

impl Class {
    /// What a call instruction in this class calls, if it is resolved and suits `kind`.
    #[inline(always)]
    pub fn resolved_callee(&'static self, kind: InvokeKind, index: u16) -> Option<Callee> {
        // SAFETY: verified code names a method constant here.
        let Some(method) = (unsafe { self.entry::<Method>(index, Tag::Plain) }) else {
            // SAFETY: as above.
            return unsafe { self.entry(index, Tag::Link) }.filter(|_| kind == InvokeKind::Virtual).map(Callee::Linked);
        };
        if method.is_static() != (kind == InvokeKind::Static) {
            return None;
        }
        let named = || self.resolved_class(self.pool().member_class(index));
        Some(match kind {
            InvokeKind::Static => Callee::Direct(method),
            InvokeKind::Virtual if method.header.table_offset != 0 => Callee::Virtual(method),
            InvokeKind::Virtual if method.class().is_interface() => {
                Callee::Interface { method, interface: method.class() }
            }
            InvokeKind::Virtual => Callee::Direct(method),
            InvokeKind::Interface => Callee::Interface { method, interface: named()? },
            InvokeKind::Special => {
                let is_selected = method.is_private() || Some(method.class()) == self.superclass;
                let method = if is_selected { method } else { self.select_special(named()?, method).ok()? };
                match self.checks_special_receivers() && !method.is_constructor() {
                    true => Callee::Special { method, interface: self },
                    false => Callee::Direct(method),
                }
            }
        })
    }

    /// Whether its `invokespecial`s may be a [`Callee::Special`]. The verifier takes any object for an interface.
    #[inline(always)]
    pub fn checks_special_receivers(&self) -> bool {
        self.is_interface() && !self.is_trusted
    }

    /// A call to a superclass's method starts its search at the direct superclass (JVMS 6.5, `invokespecial`).
    /// It fails with the default methods that conflict.
    fn select_special(
        &'static self,
        named: &'static Class,
        method: &'static Method,
    ) -> std::result::Result<&'static Method, Vec<&'static Method>> {
        let starts_lower = |superclass: &&Class| {
            !method.is_constructor() && *superclass != named && !named.is_interface() && superclass.is_subtype_of(named)
        };
        let (name, signature, start) = (method.name(), method.descriptor(), self.superclass.filter(starts_lower));
        let lower = start.and_then(|class| {
            class.instance_methods(name, signature).next().or_else(|| class.superinterface_method(name, signature))
        });
        let selected = lower.unwrap_or(method);
        if selected.class() == named || !selected.class().is_interface() {
            return Ok(selected);
        }
        let defaults = start.unwrap_or(named).default_methods(name, signature);
        if defaults.len() > 1 { Err(defaults) } else { Ok(selected) }
    }

    #[inline]
    fn newest_dynamic_site(&self, index: u16) -> Option<&'static DynamicSite> {
        // SAFETY: verified code names an `InvokeDynamic` constant here, whose word only `resolve_dynamic` writes.
        unsafe { self.entry(index, Tag::Plain) }
    }
}

impl Method {
    #[inline]
    fn dynamic_site(&self, index: u16, bci: usize) -> Option<&'static DynamicSite> {
        let instruction = self.bytecode_start() as u32 + bci as u32;
        std::iter::successors(self.class().newest_dynamic_site(index), |site| site.older)
            .find(|site| site.instruction == instruction)
    }

    /// What the `invokedynamic` at `bci` has been linked to.
    #[inline]
    pub fn resolved_dynamic(&self, index: u16, bci: usize) -> Option<&'static CallLink> {
        self.dynamic_site(index, bci)?.outcome.as_ref().ok()
    }
}

/// HotSpot words it differently when the only such constructor is a superclass's.
fn describe_missing(named: &'static Class, name: &[u8], signature: &[u8]) -> String {
    match named.inherited_method(name, signature).filter(|method| method.is_constructor()) {
        Some(_) => format!("{named}: method 'void <init>({})' not found", descriptor::java_parameters(signature)),
        None => format!("'{}'", Method::describe(named, name, signature)),
    }
}

impl Thread {
    /// Resolves a call instruction in `user`. For a static one, the caller then initialises the method's class.
    #[inline(never)]
    pub fn resolve_call(&mut self, user: &'static Class, kind: InvokeKind, index: u16) -> Result<Callee> {
        let member = user.pool().member(index);
        let resolve = |thread: &mut Thread| {
            let named = thread.resolve_class(user, member.class)?;
            if matches!(kind, InvokeKind::Static | InvokeKind::Special) && named.is_interface() != member.is_interface {
                let method = Method::describe(named, member.name, member.descriptor);
                let constant = if member.is_interface { "Methodref" } else { "InterfaceMethodref" };
                let message = format_args!("Method '{method}' must be {constant} constant");
                return Err(thread.throw(&INCOMPATIBLE_CLASS_CHANGE, message));
            }
            let method =
                thread.look_up_method(Some(user), named, member.name, member.descriptor, member.is_interface)?;
            if method.is_signature_polymorphic() {
                let link = vm().library.link_polymorphic(thread, user, named, index)?;
                user.owner.depend_on(link.method.class());
                user.publish(index, Tag::Link, user.owner.keep(link));
            } else {
                user.publish(index, Tag::Plain, method);
            }
            Ok(())
        };
        let is_resolved =
            || [InvokeKind::Static, InvokeKind::Virtual].into_iter().find_map(|kind| user.resolved_callee(kind, index));
        self.resolve_once(user, index, is_resolved, resolve)?;
        user.resolved_callee(kind, index).ok_or_else(|| {
            let named = user.resolved_class(member.class).expect("its class is resolved");
            let method =
                named.polymorphic_method(member.name).or_else(|| named.find_method(member.name, member.descriptor));
            let method = method.expect("the method is resolved");
            if kind == InvokeKind::Special
                && !method.is_static()
                && let Err(defaults) = user.select_special(named, method)
            {
                return self.throw_conflict(&defaults);
            }
            let expected = match kind {
                InvokeKind::Static => "Expected static",
                InvokeKind::Interface => "Expected instance not static",
                InvokeKind::Virtual | InvokeKind::Special => "Expecting non-static",
            };
            self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("{expected} method '{method}'"))
        })
    }

    /// Finds a method through the class `named`, and checks that `user`, if there is one, may call it.
    ///
    /// For `invokeBasic` and `linkTo*` it gives the variant for this descriptor. For another signature-polymorphic
    /// method it gives the declaration, which is not for calling.
    pub fn look_up_method(
        &mut self,
        user: Option<&'static Class>,
        named: &'static Class,
        name: &[u8],
        signature: &[u8],
        as_interface: bool,
    ) -> Result<&'static Method> {
        if named.is_interface() != as_interface {
            let (found, wanted) = if as_interface { ("class", "interface") } else { ("interface", "class") };
            return Err(self
                .throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("Found {found} {named}, but {wanted} was expected")));
        }
        let polymorphic = named.polymorphic_method(name);
        let Some(method) = polymorphic.or_else(|| named.find_method(name, signature)) else {
            return Err(self.throw(&NO_SUCH_METHOD, describe_missing(named, name, signature)));
        };
        let declarer = method.class();
        if let Some(user) = user {
            // An array's `clone` is public (JLS 10.7).
            let is_array_clone = named.is_array() && name == b"clone";
            if !is_array_clone && !self.may_access(user, named, declarer, method.access)? {
                let sort = if method.is_abstract() { "abstract " } else { "" };
                let (word, places) = (access_word(method.access), self.describe_places(user, declarer));
                let message = format_args!("class {user} tried to access {sort}{word}method '{method}' ({places})");
                return Err(self.throw(&ILLEGAL_ACCESS, message));
            }
            if polymorphic.is_none() {
                self.constrain_loaders(user, declarer, name, signature)?;
            }
        }
        Ok(polymorphic.and_then(|declared| declared.linker_for(signature)).unwrap_or(method))
    }

    /// Links the `invokedynamic` at `bci` in `method`, once for all threads (JVMS 5.4.3.6).
    #[inline(never)]
    pub fn resolve_dynamic(&mut self, method: &'static Method, index: u16, bci: usize) -> Result<&'static CallLink> {
        static PUBLISHING: Mutex<()> = Mutex::new(());
        let class = method.class();
        if method.dynamic_site(index, bci).is_none() {
            let linked = self.scope(|thread| {
                vm().library
                    .link_call_site(thread, method, index)
                    .inspect(|link| class.owner.depend_on(link.method.class()))
            });
            let outcome = match linked {
                Ok(link) => Ok(link),
                Err(thrown) => Err(self.keep_failure(class, thrown)?),
            };
            let _guard = PUBLISHING.lock().unwrap();
            if method.dynamic_site(index, bci).is_none() {
                let instruction = method.bytecode_start() as u32 + bci as u32;
                let site =
                    class.owner.keep(DynamicSite { older: class.newest_dynamic_site(index), instruction, outcome });
                class.resolved[usize::from(index)].store(address_of(site), Release);
                linked?;
            } else if linked.is_err() {
                self.take_exception();
            }
        }
        let site = method.dynamic_site(index, bci).expect("the site is published");
        site.outcome.as_ref().map_err(|failure| self.repeat_failure(failure))
    }
}
