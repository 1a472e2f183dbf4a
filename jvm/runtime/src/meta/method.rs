//! Methods.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use jvm_abi::{MethodHeader, Stub};
use jvm_classfile::{Attributes, BasicType, Code, ConstantPool, access, attribute, descriptor, mutf8, usage};
use jvm_heap::Slot;

use super::address::{Addr, Utf8, address_of};
use super::class::Class;
use super::owner::Owner;
use super::table::hash_name;

/// Where the bytecode starts in a `Code` attribute's body, after `max_stack`, `max_locals` and its length.
const BYTECODE_OFFSET: usize = 8;

/// What running a method means.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Body {
    /// An engine runs its code.
    Bytecode,
    /// Its code is neither optimised nor inlined, because the library reads its locals as it walks the stack.
    Inspected,
    /// Only an interpreter runs its code, which may break a rule that the other engines take for granted; see
    /// [`jvm_classfile::may_unpair_monitors`] and [`jvm_classfile::has_dead_operands`].
    Checked,
    /// The library runs it.
    Native,
    /// It throws.
    Abstract,
    /// `Object.<init>`: registers the receiver if its class has a finalizer.
    ObjectInit,
    /// `invokeBasic` or `linkTo*`, for one descriptor: this stub jumps on to another method.
    Linker(Stub),
}

/// What a class file, or the VM, says of a method.
pub(crate) struct MethodDeclaration {
    pub access: u16,
    pub name: Utf8,
    pub descriptor: Utf8,
    /// The addresses of its attributes and of its `Code` attribute's body, or 0.
    pub attributes: u32,
    pub code: u32,
    pub body: Body,
    pub is_hidden: bool,
    pub table_offset: u32,
}

/// A method.
#[repr(C)]
pub struct Method {
    /// What generated code reads.
    pub header: MethodHeader,
    class: Addr<Class>,
    name: Utf8,
    descriptor: Utf8,
    name_hash: u16,
    /// The flags of [`access`].
    pub access: u16,
    attributes: u32,
    /// The address of the `Code` body that runs, which has its length before it.
    code: AtomicU32,
    /// After subroutines were inlined, the address of each bci's original.
    origins: AtomicU32,
    argument_types: u32,
    /// How much it has been interpreted.
    pub(crate) warmth: AtomicU32,
    /// Left to whoever runs the method: the library for a native one, else the compiler.
    pub attachment: AtomicU32,
    /// What running it means.
    pub body: Body,
    /// How many locals its arguments fill, the receiver included.
    pub argument_slots: u16,
    /// What it returns.
    pub result: BasicType,
    /// Whether stack traces leave it out.
    pub is_hidden: bool,
    /// Whether any class has overridden it.
    pub is_overridden: AtomicBool,
    /// Whether it has been interpreted, in this run or an earlier one.
    pub(crate) has_run: AtomicBool,
}

impl Method {
    /// A call warms a method as much as this many turns of a loop.
    pub(crate) const CALL_WARMTH: u32 = 8;

    pub(crate) fn new(
        class: Addr<Class>,
        owner: &Owner,
        declared: MethodDeclaration,
        types: &mut Vec<BasicType>,
    ) -> Self {
        let MethodDeclaration { access, name, descriptor, attributes, code, body, is_hidden, table_offset } = declared;
        types.clear();
        types.extend((access & access::STATIC == 0).then_some(BasicType::Object));
        types.extend(descriptor::parameters(&descriptor).map(BasicType::of));
        let entry = if let Body::Linker(stub) = body { stub } else { Stub::EnterRust };
        let [entry, own_entry] = [entry.address(); 2].map(AtomicUsize::new);
        Self {
            header: MethodHeader { entry, table_offset, argument_count: types.len() as u32, own_entry },
            class,
            name,
            descriptor,
            name_hash: Self::hash(&name),
            access,
            attributes,
            code: AtomicU32::new(code),
            origins: AtomicU32::new(0),
            argument_types: address_of(owner.copy(types)),
            warmth: AtomicU32::new(0),
            attachment: AtomicU32::new(0),
            body,
            argument_slots: types.iter().map(|basic_type| 1 + u16::from(basic_type.is_wide())).sum(),
            result: BasicType::of(descriptor::return_type(&descriptor)),
            is_hidden,
            is_overridden: AtomicBool::new(false),
            has_run: AtomicBool::new(false),
        }
    }

    pub(crate) fn hash(name: &[u8]) -> u16 {
        hash_name(name) as u16
    }

    /// Whether it has this name, whose [`Method::hash`] is given, and this descriptor.
    #[inline]
    pub(crate) fn matches(&self, name_hash: u16, name: &[u8], descriptor: &[u8]) -> bool {
        self.name_hash == name_hash && self.descriptor() == descriptor && self.name() == name
    }

    /// The method at `address`.
    ///
    /// # Safety
    /// `address` came from [`Method::address`], and the method is still loaded.
    #[inline(always)]
    pub unsafe fn at(address: u32) -> &'static Method {
        // SAFETY: the caller's promise.
        unsafe { &*(address as usize as *const Method) }
    }

    /// Its address.
    #[inline]
    pub fn address(&self) -> u32 {
        address_of(self)
    }

    /// The declaring class.
    #[inline]
    pub fn class(&self) -> &'static Class {
        self.class.get()
    }

    /// The declaring class's constants.
    #[inline]
    pub fn pool(&self) -> ConstantPool<'static> {
        self.class().pool()
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &'static [u8] {
        self.name.bytes()
    }

    /// Its descriptor.
    #[inline]
    pub fn descriptor(&self) -> &'static [u8] {
        self.descriptor.bytes()
    }

    /// Its position in [`Class::methods`]; `None` for a [`Body::Linker`].
    pub fn index(&self) -> Option<usize> {
        self.class().methods.element_offset(self)
    }

    /// The types of its arguments, the receiver first.
    #[inline]
    pub fn argument_types(&self) -> &'static [BasicType] {
        // SAFETY: `new` stored this many there.
        unsafe { std::slice::from_raw_parts(self.argument_types as usize as _, self.header.argument_count as usize) }
    }

    /// Its attributes.
    pub fn attributes(&self) -> Attributes<'static> {
        self.class().attributes_at(self.attributes)
    }

    /// The body of its attribute `name`.
    pub fn attribute(&self, name: &[u8]) -> Option<&'static [u8]> {
        self.attributes().find(self.pool(), name)
    }

    /// Whether it is the library's and bears the annotation with this descriptor.
    pub fn has_annotation(&self, descriptor: &[u8]) -> bool {
        self.class().has_annotation(self.attributes(), descriptor)
    }

    /// Whether it is a constructor.
    #[inline]
    pub fn is_constructor(&self) -> bool {
        self.name() == b"<init>"
    }

    /// The code as the class file has it, with its line numbers.
    pub fn declared_code(&self) -> Option<Code<'static>> {
        let file = &self.class().file;
        let address = file.code_address(address_of(self.attribute(b"Code")?));
        Code::parse(&file.bytes[(address - address_of(file.bytes)) as usize..]).ok()
    }

    /// The code that runs, which has no subroutines. Panics if it has none.
    pub fn code(&self) -> Code<'static> {
        let body = self.code_body();
        assert!(!body.is_null(), "{self} has no code");
        // SAFETY: an attribute's length precedes its body.
        let body = unsafe { std::slice::from_raw_parts(body, u32::from_be_bytes(*body.sub(4).cast()) as usize) };
        Code::parse(body).expect("the code was checked")
    }

    #[inline(always)]
    fn code_body(&self) -> *const u8 {
        self.code.load(Ordering::Relaxed) as usize as *const u8
    }

    /// Where the bytecode of [`Method::code`] starts.
    #[inline(always)]
    pub fn bytecode_start(&self) -> *const u8 {
        self.code_body().wrapping_add(BYTECODE_OFFSET)
    }

    /// The bytecode, quicker than through [`Method::code`].
    #[inline]
    pub fn bytecode(&self) -> &'static [u8] {
        assert!(!self.code_body().is_null(), "{self} has no code");
        let start = self.bytecode_start();
        // SAFETY: its length precedes it.
        unsafe { std::slice::from_raw_parts(start, u32::from_be_bytes(*start.sub(4).cast()) as usize) }
    }

    /// `max_stack` and `max_locals`, quicker than through [`Method::code`].
    #[inline(always)]
    pub fn frame_limits(&self) -> (usize, usize) {
        // SAFETY: a `Code` body starts with them.
        let limits = unsafe { self.code_body().cast::<[[u8; 2]; 2]>().as_ref() }.expect("the method has code");
        (u16::from_be_bytes(limits[0]).into(), u16::from_be_bytes(limits[1]).into())
    }

    /// Swaps in code whose subroutines are inlined, before any of it has run.
    pub(crate) fn replace_code(&self, body: &[u8], origins: &[u16]) {
        let owner = self.class().owner;
        let attribute = owner.copy(&[&(body.len() as u32).to_be_bytes(), body].concat());
        self.origins.store(address_of(owner.copy(origins)), Ordering::Relaxed);
        self.code.store(address_of(&attribute[4..]), Ordering::Release);
    }

    /// The bci in [`Method::declared_code`] of the instruction at `bci` in [`Method::code`].
    #[inline]
    pub fn declared_bci(&self, bci: usize) -> usize {
        let origins = self.origins.load(Ordering::Relaxed) as usize as *const u16;
        if origins.is_null() {
            return bci;
        }
        // SAFETY: there is an origin for each byte of the code.
        unsafe { std::slice::from_raw_parts(origins, self.code().bytecode.len())[bci].into() }
    }

    /// The address of the code that runs it now.
    #[inline(always)]
    pub fn entry(&self) -> usize {
        self.header.own_entry.load(Ordering::Acquire)
    }

    /// Whether its receiver may be hooked. Code that inlines it, or goes straight to [`Method::entry`], must check.
    #[inline(always)]
    pub fn is_guarded(&self) -> bool {
        self.header.entry.load(Ordering::Acquire) == Stub::GuardReceiver.address()
    }

    pub(crate) fn guard(&self) {
        self.header.entry.store(Stub::GuardReceiver.address(), Ordering::SeqCst);
    }

    /// Whether a call to it leads straight to Rust.
    #[inline(always)]
    pub fn runs_in_rust(&self) -> bool {
        self.entry() == Stub::EnterRust.address()
    }

    /// Sends its calls to `entry`.
    ///
    /// # Safety
    /// `entry` is code for this method that follows the calling convention, known to the compiler's `code_at`.
    pub unsafe fn set_entry(&self, entry: usize) {
        self.header.own_entry.store(entry, Ordering::Release);
        let unless_guarded = |old| (old != Stub::GuardReceiver.address()).then_some(entry);
        let _is_guarded = self.header.entry.fetch_update(Ordering::AcqRel, Ordering::Acquire, unless_guarded);
    }

    /// What has become of it: see [`usage`].
    pub(crate) fn usage(&self) -> u8 {
        match self.body {
            Body::Bytecode if !self.runs_in_rust() => usage::COMPILED,
            Body::Bytecode if self.attachment.load(Ordering::Relaxed) == 0 && !self.has_run.load(Ordering::Relaxed) => {
                usage::UNUSED
            }
            Body::Checked => usage::CHECKED,
            _ => usage::RAN,
        }
    }

    /// Takes note of its [`Method::usage`] in an earlier run. What was compiled then is compiled as soon as a first
    /// call has resolved its constants.
    pub(crate) fn recall(&self, earlier: u8, compile_threshold: Option<u32>) {
        self.has_run.store(earlier != usage::UNUSED, Ordering::Relaxed);
        if let (usage::COMPILED, Some(threshold)) = (earlier, compile_threshold) {
            self.warmth.store(threshold.saturating_sub(Self::CALL_WARMTH), Ordering::Relaxed);
        }
    }

    /// Sends its calls back to the interpreter, to warm up again.
    pub fn discard_code(&self) {
        self.warmth.store(0, Ordering::Relaxed);
        // SAFETY: the stub runs any method.
        unsafe { self.set_entry(Stub::EnterRust.address()) };
    }

    access_flags!(is_public PUBLIC, is_private PRIVATE, is_protected PROTECTED, is_static STATIC, is_final FINAL);
    access_flags!(is_synchronized SYNCHRONIZED, is_native NATIVE, is_abstract ABSTRACT, is_varargs VARARGS);
}

/// As messages name it: `int java.lang.String.indexOf(int, int)`.
impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Self::describe(self.class(), self.name(), self.descriptor()))
    }
}

impl Method {
    /// As messages name a method that may not exist.
    pub fn describe(class: &Class, name: &[u8], signature: &[u8]) -> String {
        let result = descriptor::java_name(descriptor::return_type(signature));
        format!("{result} {class}.{}({})", mutf8::to_string(name), descriptor::java_parameters(signature))
    }

    /// A line of a stack trace, made without the library: `java.lang.Thread.run(Thread.java:833)`.
    pub fn describe_frame(&self, bci: usize) -> String {
        let (class, pool) = (self.class(), self.pool());
        let file = class.attribute(b"SourceFile").map(|body| mutf8::to_string(pool.utf8(attribute::index(body))));
        let place = match (file, self.declared_code().and_then(|code| code.line_at(pool, bci))) {
            _ if self.is_native() => "Native Method".into(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (file, _) => file.map_or("Unknown Source".into(), String::from),
        };
        format!("{class}.{}({place})", mutf8::to_string(self.name()))
    }
}

compare_by_address!(Method);

/// What a dynamic or signature-polymorphic call site was linked to.
#[derive(Clone, Copy)]
pub struct CallLink {
    /// A static method of an initialised class, which takes the site's arguments.
    pub method: &'static Method,
    /// One more argument for it.
    pub appendix: Option<&'static Slot>,
}
