//! Classes.

use std::borrow::Cow;
use std::fmt;
use std::iter::successors;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering};

use jvm_abi::{ClassHeader, DISPLAY_DEPTH};
use jvm_classfile::{Attributes, BasicType, ClassKey, ConstantPool, PackedClass, access, attribute, descriptor};
use jvm_heap::Slot;

use super::address::{Addr, Link, address_of};
use super::field::Field;
use super::loader::{Loader, Module, Package};
use super::method::Method;
use super::owner::Owner;

/// What sort of type a class is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClassKind {
    /// A class or an interface.
    Instance,
    /// An array of these elements.
    Array(BasicType),
    /// A primitive type, or `void`.
    Primitive(BasicType),
}

/// How far a class has come (JVMS 5.4, 5.5).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum ClassState {
    /// Defined.
    Loaded,
    /// Verified.
    Linked,
    /// A thread is running its initialiser.
    Initializing,
    /// Its initialiser threw.
    Failed,
    /// Ready for all threads.
    Initialized,
}

/// A class file in an arena or a pack.
#[derive(Clone, Copy, Default)]
pub(crate) struct ClassBytes {
    pub bytes: &'static [u8],
    pub pool_offsets: &'static [u32],
    /// The address of the class's attributes, or 0.
    pub attributes: u32,
    /// What a pack would know it by, if it is in none yet.
    pub key: Option<Addr<ClassKey>>,
    pub this_class: u16,
    pub is_packed: bool,
}

impl ClassBytes {
    /// The address of the code in the `Code` attribute at `address`.
    pub fn code_address(&self, address: u32) -> u32 {
        if !self.is_packed {
            return address;
        }
        let start = address_of(self.bytes);
        start + PackedClass::code_offset(&self.bytes[(address - start) as usize..]) as u32
    }
}

/// What changes in a class after it is defined.
pub(crate) struct ClassStatus {
    state: AtomicU8,
    /// The address of the thread that is initialising it.
    pub initializer: AtomicUsize,
    /// Why its initialiser failed.
    pub failure: Link<Slot>,
    /// What its verification rested on, for a pack.
    pub facts: Link<&'static [u8]>,
    pub array_class: Link<Class>,
    pub nest_host: Link<Class>,
    /// The class that its owner adopted before it.
    pub older_sibling: Link<Class>,
    /// The newest twin that it keeps; in a twin, the next older one.
    pub twin: Link<Class>,
    pub has_twins: AtomicBool,
}

impl ClassStatus {
    pub fn new(state: ClassState) -> Self {
        Self {
            state: AtomicU8::new(state as u8),
            initializer: AtomicUsize::new(0),
            failure: Link::empty(),
            facts: Link::empty(),
            array_class: Link::empty(),
            nest_host: Link::empty(),
            older_sibling: Link::empty(),
            twin: Link::empty(),
            has_twins: AtomicBool::new(false),
        }
    }
}

/// A class, an interface, an array class or a primitive type. Its virtual table follows it in memory.
#[repr(C)]
pub struct Class {
    /// What generated code and the collector read.
    pub header: ClassHeader,
    /// By constant, what it resolved to; see `resolve::entries`.
    pub(crate) resolved: &'static [AtomicU32],
    pub(crate) status: ClassStatus,
    /// With slashes: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+` and a suffix.
    pub name: &'static [u8],
    /// What sort of type it is.
    pub kind: ClassKind,
    /// The class file's flags of [`access`].
    pub access: u16,
    /// The class file's major and minor version.
    pub version: (u16, u16),
    /// Whether it is a hidden class.
    pub is_hidden: bool,
    /// Whether it comes from the JDK or the VM, and so needs no verifying.
    pub is_trusted: bool,
    /// Whether it is one of the library's generated reflection accessors, which may access anything.
    pub skips_access_checks: bool,
    /// Whether all loaders are known to agree on the descriptors of its public instance methods. That is
    /// worked out only for the JDK's types that programs can extend.
    pub(crate) is_undisputed: bool,
    /// `Object` for an interface or an array.
    pub superclass: Option<&'static Class>,
    /// Its direct superinterfaces.
    pub interfaces: &'static [&'static Class],
    /// The fields that it declares, in the class file's order, and then the injected ones.
    pub fields: &'static [Field],
    /// The methods that it declares, in the class file's order.
    pub methods: &'static [Method],
    /// The defining loader.
    pub loader: &'static Loader,
    /// Holds the class: its loader's owner, or one of its own.
    pub owner: &'static Owner,
    /// Its run-time package; an array's is its element's.
    pub package: &'static Package,
    pub(crate) file: ClassBytes,
    pub(crate) virtual_count: u32,
    /// The end of the last instance field.
    pub(crate) fields_end: u32,
}

impl Class {
    /// The class with this id.
    ///
    /// # Safety
    /// `id` came from [`Class::id`] or an object's header, and the class is still loaded.
    #[inline(always)]
    pub unsafe fn at(id: u32) -> &'static Class {
        // SAFETY: the caller's promise.
        unsafe { &*(id as usize as *const Class) }
    }

    /// What its instances have in their header.
    #[inline(always)]
    pub fn id(&self) -> u32 {
        address_of(self)
    }

    /// How far it has come.
    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::{Failed, Initialized, Initializing, Linked, Loaded};
        [Loaded, Linked, Initializing, Failed, Initialized][self.status.state.load(Ordering::Acquire) as usize]
    }

    pub(crate) fn set_state(&self, state: ClassState) {
        self.status.state.store(state as u8, Ordering::Release);
    }

    /// Whether its initialisation has completed.
    #[inline(always)]
    pub fn is_initialized(&self) -> bool {
        self.status.state.load(Ordering::Acquire) == ClassState::Initialized as u8
    }

    /// Whether it comes from a class file.
    #[inline]
    pub fn is_instance(&self) -> bool {
        self.kind == ClassKind::Instance
    }

    /// Whether it is an array class.
    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, ClassKind::Array(_))
    }

    /// Whether it is a primitive type or `void`.
    pub fn is_primitive(&self) -> bool {
        matches!(self.kind, ClassKind::Primitive(_))
    }

    /// How a value of this type is stored.
    pub fn basic_type(&self) -> BasicType {
        if let ClassKind::Primitive(basic_type) = self.kind { basic_type } else { BasicType::Object }
    }

    /// An array's component type.
    #[inline]
    pub fn component(&self) -> Option<&'static Class> {
        // SAFETY: an array class has the owner of its component.
        unsafe { Addr::at(self.header.component) }
    }

    /// The type without any of its array dimensions.
    pub fn element(&'static self) -> &'static Class {
        successors(Some(self), |class| class.component()).last().unwrap_or(self)
    }

    /// The class of arrays of it, if that has been made.
    #[inline]
    pub fn known_array_class(&self) -> Option<&'static Class> {
        self.status.array_class.get()
    }

    /// The root that holds its `Class` object.
    #[inline]
    pub fn mirror_slot(&self) -> &'static Slot {
        Addr::promised(self.header.mirror).get()
    }

    /// Its module.
    pub fn module(&self) -> &'static Module {
        self.package.module.get().unwrap_or(self.loader.unnamed_module)
    }

    /// The superclass that reflection and JNI show, which is none for an interface.
    #[inline]
    pub fn visible_superclass(&self) -> Option<&'static Class> {
        self.superclass.filter(|_| !self.is_interface())
    }

    /// Itself, then its superclasses.
    #[inline]
    pub fn ancestry(&'static self) -> impl Iterator<Item = &'static Class> {
        successors(Some(self), |class| class.superclass)
    }

    /// The supertypes that are in no display: every interface, and classes that lie too deep.
    #[inline]
    pub(crate) fn secondaries(&self) -> impl Iterator<Item = &'static Class> + use<> {
        let list = self.header.secondaries as usize as *const u32;
        // SAFETY: a zero-terminated list of supertypes, which live as long as this class.
        (0..).map_while(move |position| unsafe { Addr::at(*list.add(position)) })
    }

    /// Every interface that it is a subtype of, itself included.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &'static Class> + use<> {
        self.secondaries().filter(|class| class.is_interface())
    }

    /// Whether its instances are instances of `other`. `Stub::IsSubtype` does the same for compiled code.
    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        match self.header.display.get(other.header.depth as usize) {
            Some(&listed) => listed == other.id(),
            None => self == other || self.is_secondary_subtype_of(other),
        }
    }

    fn is_secondary_subtype_of(&self, other: &Class) -> bool {
        debug_assert_eq!(other.header.depth as usize, DISPLAY_DEPTH);
        match other.component() {
            Some(wanted) => self.component().is_some_and(|component| component.is_subtype_of(wanted)),
            None => self.secondaries().any(|supertype| supertype == other),
        }
    }

    /// The methods that virtual calls select, by slot.
    #[inline]
    pub fn virtual_table(&self) -> &'static [Addr<Method>] {
        // SAFETY: the table was allocated and filled with the class, right after it.
        unsafe {
            std::slice::from_raw_parts((self.id() as usize + size_of::<Class>()) as _, self.virtual_count as usize)
        }
    }

    /// The method at a non-zero `table_offset`.
    #[inline(always)]
    pub fn virtual_method(&self, table_offset: u32) -> &'static Method {
        self.virtual_table()[(table_offset as usize - size_of::<Class>()) / size_of::<Addr<Method>>()].get()
    }

    /// The method that it declares with this name and descriptor.
    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let name_hash = Method::hash(name);
        self.methods.iter().find(|method| method.matches(name_hash, name, descriptor))
    }

    /// The first field that it declares with this name, or that the VM gave it.
    pub fn field_named(&self, name: &[u8]) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name() == name)
    }

    /// Its class file; empty for an array or a primitive type.
    pub fn bytes(&self) -> Cow<'static, [u8]> {
        self.packed().map_or(self.file.bytes.into(), |packed| packed.to_bytes().into())
    }

    pub(crate) fn packed(&self) -> Option<PackedClass<'static>> {
        self.file.is_packed.then(|| PackedClass::new(self.file.bytes))
    }

    /// What its latest verification rested on, in this run or an earlier one; empty if that is not known.
    pub(crate) fn verified_facts(&self) -> &'static [u8] {
        self.status.facts.get().copied().or_else(|| Some(self.packed()?.notes.facts)).unwrap_or_default()
    }

    /// Its constants.
    #[inline]
    pub fn pool(&self) -> ConstantPool<'static> {
        ConstantPool::new(self.file.bytes, self.file.pool_offsets)
    }

    /// Its name in its class file, which for a hidden class has no suffix.
    pub fn declared_name(&self) -> &'static [u8] {
        if self.is_instance() { self.pool().class_name(self.file.this_class) } else { self.name }
    }

    pub(crate) fn attributes_at(&self, address: u32) -> Attributes<'static> {
        const NONE: &[u8] = &[0, 0];
        let offset = (address as usize).wrapping_sub(self.file.bytes.as_ptr() as usize);
        Attributes::from_bytes(self.file.bytes.get(offset..).unwrap_or(NONE))
    }

    /// The body of its attribute `name`.
    pub fn attribute(&self, name: &[u8]) -> Option<&'static [u8]> {
        self.attributes_at(self.file.attributes).find(self.pool(), name)
    }

    /// Whether it is the library's and `attributes`, of a member, hold the annotation with this descriptor.
    pub fn has_annotation(&self, attributes: Attributes<'_>, descriptor: &[u8]) -> bool {
        self.loader.is_privileged()
            && attributes
                .find(self.pool(), b"RuntimeVisibleAnnotations")
                .is_some_and(|body| attribute::annotation_types(self.pool(), body).any(|found| found == descriptor))
    }

    /// Its field descriptor: `Ljava/lang/String;`, `[I`, `I`.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.kind {
            ClassKind::Instance => [b"L", self.name, b";"].concat(),
            ClassKind::Array(_) => self.name.to_vec(),
            ClassKind::Primitive(basic_type) => vec![basic_type.letter()],
        }
    }

    access_flags!(is_public PUBLIC, is_final FINAL, is_interface INTERFACE, is_abstract ABSTRACT);
}

/// As `Class.getName` gives it.
impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = descriptor::dotted(self.name);
        match name
            .rsplit_once('+')
            .filter(|_| self.component().map_or(self.is_hidden, |inner| inner.element().is_hidden))
        {
            Some((declared, suffix)) => write!(out, "{declared}/{suffix}"),
            None => out.write_str(&name),
        }
    }
}

compare_by_address!(Class);
