//! Turns a checked class file, whose supertypes are loaded, into metadata.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{
    ClassFile, Code, ConstantPool, Member, access, attribute, has_dead_operands, may_unpair_monitors, opcode, usage,
};

use super::constraints::may_be_disputed;
use super::hierarchy::ClassRoom;
use super::known::CONTINUATION;
use super::layout::{Contended, declare_fields, inject_fields, lay_out};
use super::source::ClassSource;
use super::virtuals::VirtualPlan;
use crate::meta::{
    Body, Class, ClassKind, ClassState, ClassStatus, Loader, LoaderRole, Method, MethodDeclaration, Owner, Package,
    Utf8, address_of,
};
use crate::vm::vm;

const HIDDEN_FRAME: &[u8] = b"Ljdk/internal/vm/annotation/Hidden;";
/// The hidden methods of the library that hold an access-control context or scoped values in their locals.
const INSPECTED: [&[u8]; 2] = [b"executePrivileged", b"runWith"];

/// Everything that is decided about a class before it takes any memory.
pub(super) struct Blueprint<'a> {
    pub source: &'a ClassSource<'a>,
    pub file: &'a ClassFile<'a>,
    pub name: &'a [u8],
    pub loader: &'static Loader,
    pub package: &'static Package,
    pub superclass: Option<&'static Class>,
    pub interfaces: Vec<&'static Class>,
    pub virtuals: VirtualPlan,
    pub is_hidden: bool,
    pub is_trusted: bool,
    pub skips_access_checks: bool,
}

impl Blueprint<'_> {
    /// Builds the class in `owner`'s arena. It has no mirror yet, and no loader knows it.
    pub fn build(&self, owner: &'static Owner) -> &'static Class {
        let file = self.file;
        let room = ClassRoom::new(owner, self.virtuals.count);
        let (kept, packed) = (self.source.keep(file, owner), self.source.packed());
        let (bytes, pool) = (kept.bytes, ConstantPool::new(kept.bytes, kept.pool_offsets));
        let relocate = |part: &[u8]| address_of(bytes) + (part.as_ptr() as usize - file.bytes.as_ptr() as usize) as u32;
        let name = match self.is_hidden {
            true => owner.copy(&[self.name, format!("+{:#018x}", room.id()).as_bytes()].concat()),
            false => pool.class_name(file.this_class),
        };
        let boot_name = if self.loader.role == LoaderRole::Boot { name } else { b"" };

        let mut fields = declare_fields(room.future(), file, pool, relocate);
        inject_fields(&mut fields, room.future(), boot_name, owner);
        let layout = lay_out(fields, &Contended::of(file, pool, boot_name), self.superclass, boot_name, owner);

        let (mut types, replaced) = (Vec::new(), vm().library.replaced_methods(boot_name));
        let usages = packed.map_or(&[][..], |packed| packed.notes.usage);
        let methods = file.methods.iter().enumerate().map(|(position, member)| {
            let mut declaration = self.declare_method(member, pool, self.virtuals.table_offsets[position], relocate);
            // A pack remembers the answer, so that its cold code is not read.
            let is_checked = |usage: &u8| *usage == usage::CHECKED;
            if declaration.body == Body::Bytecode
                && !self.is_trusted
                && usages.get(position).map_or_else(|| needs_checks(member, pool), is_checked)
            {
                declaration.body = Body::Checked;
            }
            if declaration.code != 0 {
                declaration.code = kept.code_address(declaration.code);
            }
            if replaced.contains(&declaration.name.bytes()) {
                declaration.body = Body::Native;
            }
            Method::new(room.future(), owner, declaration, &mut types)
        });
        let methods = owner.keep_all(methods);
        for (method, &usage) in methods.iter().zip(usages) {
            method.recall(usage, vm().compile_threshold);
        }

        let is_interface = file.access & access::INTERFACE != 0;
        let mut header = room.header(layout.shape, self.superclass, &self.interfaces, !is_interface);
        header.has_finalizer = vm().config.finalizes && declares_finalizer(methods).unwrap_or(header.has_finalizer);
        let resolved = owner.words(packed.map_or_else(|| pool.resolvable_len(), |packed| packed.resolvable_len));
        resolved[usize::from(file.this_class)].store(room.id(), Relaxed);
        let class = Class {
            header,
            resolved,
            status: ClassStatus::new(ClassState::Loaded),
            name,
            kind: ClassKind::Instance,
            access: file.access,
            version: (file.major, file.minor),
            is_hidden: self.is_hidden,
            is_trusted: self.is_trusted,
            skips_access_checks: self.skips_access_checks,
            is_undisputed: self.is_open_to_programs() && !methods.iter().any(may_be_disputed),
            superclass: self.superclass,
            interfaces: owner.copy(&self.interfaces),
            fields: layout.fields,
            methods,
            loader: self.loader,
            owner,
            package: self.package,
            file: kept,
            virtual_count: self.virtuals.count as u32,
            fields_end: layout.fields_end,
        };
        room.fill(class, &self.virtuals.table(self.superclass, methods))
    }

    /// Whether it is one of the JDK's types that other loaders' classes can extend or implement.
    fn is_open_to_programs(&self) -> bool {
        self.loader.is_privileged() && self.file.access & (access::PUBLIC | access::FINAL) == access::PUBLIC
    }

    fn declare_method(
        &self,
        member: &Member<'_>,
        pool: ConstantPool<'static>,
        table_offset: u32,
        relocate: impl Fn(&[u8]) -> u32,
    ) -> MethodDeclaration {
        // SAFETY: the pool is in an arena.
        let [name, descriptor] = [member.name, member.descriptor].map(|index| unsafe { Utf8::new(pool.utf8(index)) });
        let (mut code, mut is_hidden) = (0, self.is_hidden);
        for (attribute, body) in member.attributes.iter(pool) {
            match attribute {
                b"Code" => code = relocate(body),
                b"RuntimeVisibleAnnotations" if self.loader.is_privileged() => {
                    is_hidden |= attribute::annotation_types(pool, body).any(|annotation| annotation == HIDDEN_FRAME);
                }
                _ => {}
            }
        }
        let access = member.access;
        // The switches between stacks have no frames on HotSpot.
        is_hidden |= access & access::NATIVE != 0 && self.name == CONTINUATION.name().as_bytes();
        let body = match access {
            _ if access & access::NATIVE != 0 => Body::Native,
            _ if access & access::ABSTRACT != 0 => Body::Abstract,
            _ if self.superclass.is_none() && &*name == b"<init>" => Body::ObjectInit,
            _ if is_hidden && self.loader.role == LoaderRole::Boot && INSPECTED.contains(&&*name) => Body::Inspected,
            _ => Body::Bytecode,
        };
        let attributes = relocate(member.attributes.as_bytes());
        MethodDeclaration { access, name, descriptor, attributes, code, body, is_hidden, table_offset }
    }
}

fn needs_checks(member: &Member<'_>, pool: ConstantPool<'_>) -> bool {
    let code = member.attributes.find(pool, b"Code").and_then(|body| Code::parse(body).ok());
    code.is_some_and(|code| may_unpair_monitors(pool, &code) || has_dead_operands(pool, &code))
}

/// Whether the `finalize` among `methods` does anything; `None` if there is none.
fn declares_finalizer(methods: &[Method]) -> Option<bool> {
    let name_hash = Method::hash(b"finalize");
    let method = methods.iter().find(|method| method.matches(name_hash, b"finalize", b"()V"))?;
    (!method.is_static()).then(|| method.body != Body::Bytecode || method.bytecode() != [opcode::RETURN])
}
