//! Calling methods from Rust, and running the methods that compiled code leaves to Rust.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{Exit, FOR_HOOK, Stub, ThreadContext, call_java, stub_data};
use jvm_classfile::BasicType;
use jvm_heap::Ref;

use crate::classes::KnownMethod;
use crate::classes::known::FINALIZER;
use crate::exceptions::NO_SUCH_METHOD;
use crate::meta::{Body, Class, Method};
use crate::object::{Local, Result, Thrown, Value};
use crate::threads::Thread;
use crate::vm::vm;

static REGISTER_FINALIZER: KnownMethod = KnownMethod::new(&FINALIZER, "register", "(Ljava/lang/Object;)V");

/// What `Stub::EnterRust` calls.
pub(crate) unsafe extern "C" fn enter_from_compiled(thread: *mut ThreadContext, method: usize, exit: &Exit) -> u64 {
    // SAFETY: the calling convention passes the current thread, and a method with its arguments.
    let (thread, result) = unsafe {
        let thread = &mut *thread.cast::<Thread>();
        // The receiver does not tell: a hook may have fallen through to an intrinsic, which comes back here.
        let (is_for_hook, method) = (method & FOR_HOOK != 0, Method::at((method & !FOR_HOOK) as u32));
        let result = if is_for_hook { thread.call_hooked(method) } else { thread.run_in_rust(method) };
        (thread, result)
    };
    result.unwrap_or_else(|thrown| thread.unwind(thrown, exit))
}

impl Thread {
    /// Counts a call or loop turn of an interpreted method. Returns whether it is time to compile it.
    #[inline(always)]
    pub fn warm_up(&self, method: &Method, amount: u32) -> bool {
        vm().compile_threshold.is_some_and(|threshold| {
            let warmth = method.warmth.load(Relaxed);
            // Counting afresh paces the retries if the compiler declines.
            method.warmth.store(if warmth >= threshold { 0 } else { warmth + amount }, Relaxed);
            warmth >= threshold
        })
    }

    /// Counts a call of a method that has bytecode, and compiles it when due. Returns whether to interpret it.
    #[inline(always)]
    pub fn should_interpret(&self, method: &'static Method) -> bool {
        if method.runs_in_rust() {
            self.count_call(method);
        }
        method.runs_in_rust()
    }

    #[inline(always)]
    fn count_call(&self, method: &'static Method) {
        // A store would take the method's cache line from every other thread that runs it.
        if !method.has_run.load(Relaxed) {
            method.has_run.store(true, Relaxed);
        }
        if self.warm_up(method, Method::CALL_WARMTH)
            && let Some(compiler) = vm().compiler
        {
            compiler.compile(self, method);
        }
    }

    /// Runs `method` on whatever engine has it, and returns its result's bits.
    ///
    /// # Safety
    /// Its class is linked, and its arguments are in `self.context.arguments`.
    #[inline]
    pub unsafe fn invoke(&mut self, method: &'static Method) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { if self.is_hooked_call(method) { self.call_hooked(method) } else { self.invoke_own_code(method) } }
    }

    /// # Safety
    /// As for [`Thread::invoke`].
    #[inline]
    pub(crate) unsafe fn invoke_own_code(&mut self, method: &'static Method) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { if method.runs_in_rust() { self.run_in_rust(method) } else { self.run_code(method, method.entry()) } }
    }

    /// Runs compiled code.
    ///
    /// # Safety
    /// `entry` follows the calling convention, and its arguments are in `self.context.arguments`.
    #[inline]
    pub unsafe fn run_code(&mut self, method: &'static Method, entry: usize) -> Result<u64> {
        // SAFETY: the caller's promise; a thread starts with its context.
        let returned = unsafe { call_java(std::ptr::from_mut(self).cast(), method.address() as usize, entry) };
        if returned.threw { Err(Thrown) } else { Ok(returned.value) }
    }

    /// # Safety
    /// As for [`Thread::invoke`].
    #[inline]
    unsafe fn run_in_rust(&mut self, method: &'static Method) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe {
            match method.body {
                Body::Native => self.run_native(method),
                // Its entry has handed the call back, as an intrinsic does with a case that it does not cover.
                Body::Bytecode if !method.runs_in_rust() => {
                    self.count_call(method);
                    vm().interpreter.run(self, method)
                }
                Body::Bytecode | Body::Inspected if self.should_interpret(method) => vm().interpreter.run(self, method),
                Body::Bytecode | Body::Inspected => self.run_code(method, method.entry()),
                Body::Checked => self.releasing_leftover_monitors(|thread| vm().interpreter.run(thread, method)),
                Body::ObjectInit => self.finish_construction(self.reference_argument(0)).map(|()| 0),
                Body::Abstract => Err(self.throw_abstract(self.assume(self.reference_argument(0)).class(), method)),
                Body::Linker(stub) => self.link_slowly(method, stub),
            }
        }
    }

    fn reference_argument(&self, index: usize) -> Ref {
        Ref(self.context.arguments[index].get() as u32)
    }

    /// `Object.<init>`.
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    #[inline]
    pub unsafe fn finish_construction(&mut self, object: Ref) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.assume(object).class().header.has_finalizer {
                return Ok(());
            }
            self.with_rooted(object, |thread, object| REGISTER_FINALIZER.call(thread, &[object.into()]).map(drop))
        }
    }

    /// What a method-handle stub leaves to Rust: a null receiver, or an interface call that is not yet selected.
    ///
    /// # Safety
    /// As for [`Thread::invoke`].
    #[cold]
    unsafe fn link_slowly(&mut self, linker: &'static Method, stub: Stub) -> Result<u64> {
        if self.reference_argument(0).is_null() {
            return Err(self.throw_null_pointer());
        }
        debug_assert!(matches!(stub, Stub::LinkToVirtual | Stub::LinkToInterface));
        // SAFETY: the last argument is a resolved MemberName, and selecting collects only if it throws.
        unsafe {
            let member = self.assume(self.reference_argument(linker.argument_types().len() - 1));
            let target = member.load_at(stub_data().member_target.load(Relaxed) as usize, BasicType::Int);
            let selected =
                self.select(self.assume(self.reference_argument(0)).dispatch_class(), Method::at(target as u32))?;
            self.invoke(selected)
        }
    }

    /// Calls exactly `method`, the receiver first, after initialising its class if it is static.
    ///
    /// The arguments' kinds are checked; their classes are the caller's duty.
    pub fn call(&mut self, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        self.pass_arguments(method, arguments)?;
        // SAFETY: the arguments are in place, and the result has the method's type.
        unsafe { self.foreign(|thread| thread.invoke(method)).map(|bits| self.value_of(method.result, bits)) }
    }

    pub(crate) fn pass_arguments(&mut self, method: &'static Method, arguments: &[Value]) -> Result<()> {
        if method.is_static() {
            self.initialize(method.class())?;
        } else {
            self.non_null(arguments[0].reference())?;
            self.link(method.class())?;
        }
        let expected = method.argument_types().iter().map(|basic_type| basic_type.kind());
        assert!(expected.eq(arguments.iter().map(|value| value.kind())), "wrong arguments for {method}");
        for (place, value) in self.context.arguments.iter().zip(arguments) {
            place.set(value.bits(self));
        }
        Ok(())
    }

    /// Calls what the receiver's class selects for `method`.
    pub fn call_virtual(&mut self, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        let receiver = self.non_null(arguments[0].reference())?;
        let selected = self.select(receiver.obj(self).dispatch_class(), method)?;
        self.call(selected, arguments)
    }

    /// Makes an instance of `class` with the constructor that has this descriptor.
    pub fn construct(&mut self, class: &'static Class, descriptor: &str, arguments: &[Value]) -> Result<Local> {
        let Some(constructor) = class.declared_method(b"<init>", descriptor.as_bytes()) else {
            return Err(self.throw(&NO_SUCH_METHOD, Method::describe(class, b"<init>", descriptor.as_bytes())));
        };
        self.initialize(class)?;
        let object = self.new_instance(class)?;
        self.call(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }
}
