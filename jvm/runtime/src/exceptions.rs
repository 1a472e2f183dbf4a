//! Throwing, and the exceptions that the VM throws.

use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::BasicType;

use crate::classes::known::{THROWABLE, THROWABLE_CAUSE, THROWABLE_MESSAGE};
use crate::classes::{KnownClass, KnownField, KnownMethod};
use crate::console;
use crate::meta::{Class, ClassState, globals};
use crate::object::{Local, Obj, Result, Thrown, Value};
use crate::threads::Thread;
use crate::vm::vm;

macro_rules! exception_classes {
    ($($constant:ident $name:literal,)*) => {$(
        #[doc = concat!("`", $name, "`.")]
        pub static $constant: KnownClass = KnownClass::new(concat!("java/lang/", $name));
    )*};
}

exception_classes! {
    ABSTRACT_METHOD "AbstractMethodError",
    ARITHMETIC "ArithmeticException",
    ARRAY_INDEX "ArrayIndexOutOfBoundsException",
    ARRAY_STORE "ArrayStoreException",
    CLASS_CAST "ClassCastException",
    CLASS_CIRCULARITY "ClassCircularityError",
    CLASS_FORMAT "ClassFormatError",
    CLASS_NOT_FOUND "ClassNotFoundException",
    CLONE_NOT_SUPPORTED "CloneNotSupportedException",
    ERROR "Error",
    ILLEGAL_ACCESS "IllegalAccessError",
    ILLEGAL_ARGUMENT "IllegalArgumentException",
    ILLEGAL_MONITOR_STATE "IllegalMonitorStateException",
    ILLEGAL_STATE "IllegalStateException",
    INCOMPATIBLE_CLASS_CHANGE "IncompatibleClassChangeError",
    IN_INITIALIZER "ExceptionInInitializerError",
    INSTANTIATION "InstantiationError",
    INSTANTIATION_EXCEPTION "InstantiationException",
    INTERNAL "InternalError",
    INTERRUPTED "InterruptedException",
    LINKAGE "LinkageError",
    NEGATIVE_ARRAY_SIZE "NegativeArraySizeException",
    NO_CLASS_DEFINITION "NoClassDefFoundError",
    NO_SUCH_FIELD "NoSuchFieldError",
    NO_SUCH_METHOD "NoSuchMethodError",
    NULL_POINTER "NullPointerException",
    OUT_OF_MEMORY "OutOfMemoryError",
    SECURITY "SecurityException",
    STACK_OVERFLOW "StackOverflowError",
    UNSATISFIED_LINK "UnsatisfiedLinkError",
    UNSUPPORTED_CLASS_VERSION "UnsupportedClassVersionError",
    UNSUPPORTED_OPERATION "UnsupportedOperationException",
    VERIFY "VerifyError",
    VIRTUAL_MACHINE "VirtualMachineError",
}

static INIT_CAUSE: KnownMethod =
    KnownMethod::new(&THROWABLE, "initCause", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;");
/// A new throwable's fields, and the static fields that hold their first values.
static FIRST_VALUES: [(KnownField, KnownField); 2] = [
    (KnownField::new(&THROWABLE, "stackTrace"), KnownField::new(&THROWABLE, "UNASSIGNED_STACK")),
    (KnownField::new(&THROWABLE, "suppressedExceptions"), KnownField::new(&THROWABLE, "SUPPRESSED_SENTINEL")),
];

/// Enough for an error with a stack trace of the usual greatest depth.
const ERROR_ROOM_BYTES: i32 = 16 << 10;
const HEAP_SPACE: &str = "Java heap space";
/// The status of `-XX:+ExitOnOutOfMemoryError`.
const OUT_OF_MEMORY_STATUS: i32 = 3;

impl Thread {
    /// Throws `exception`.
    pub fn throw_object(&self, exception: Obj<'_>) -> Thrown {
        self.exception.store(exception.raw().0, Relaxed);
        Thrown
    }

    /// Throws what `make` gives, or what it throws.
    pub fn throw_made(&mut self, make: impl FnOnce(&mut Thread) -> Result<Local>) -> Thrown {
        self.scope(|thread| match make(thread) {
            Ok(exception) => thread.throw_object(exception.obj(thread)),
            Err(thrown) => thrown,
        })
    }

    /// Throws a new `class` with this message.
    #[cold]
    pub fn throw(&mut self, class: &KnownClass, message: impl Display) -> Thrown {
        self.throw_new(class, Some(&message.to_string()), None)
    }

    /// Throws a new `class` with no message.
    #[cold]
    pub fn throw_bare(&mut self, class: &KnownClass) -> Thrown {
        self.throw_new(class, None, None)
    }

    /// Throws a new `class`.
    #[cold]
    pub fn throw_new(&mut self, class: &KnownClass, message: Option<&str>, cause: Option<Local>) -> Thrown {
        if globals().out_of_memory.load(Relaxed) == 0 {
            console::warn(format_args!(
                "Error occurred during initialization of VM\n{}: {}",
                class.name(),
                message.unwrap_or_default()
            ));
            crate::host::exit(1);
        }
        self.throw_made(|thread| {
            let class = class.get(thread)?;
            let message = message.map(|text| thread.new_string(text)).transpose()?;
            thread.new_exception(class, message, cause)
        })
    }

    /// A new throwable, from its constructor of a message or of nothing.
    pub fn new_exception(
        &mut self,
        class: &'static Class,
        message: Option<Local>,
        cause: Option<Local>,
    ) -> Result<Local> {
        let exception = match message {
            Some(message) => self.construct(class, "(Ljava/lang/String;)V", &[message.into()])?,
            None => self.construct(class, "()V", &[])?,
        };
        if let Some(cause) = cause {
            INIT_CAUSE.call(self, &[exception.into(), cause.into()])?;
        }
        Ok(exception)
    }

    /// The exception in flight.
    #[inline]
    pub fn pending_exception(&self) -> Option<Obj<'_>> {
        self.load(&self.exception)
    }

    /// Whether the exception in flight is a `class`.
    pub fn is_throwing(&self, class: &KnownClass) -> bool {
        self.pending_exception().is_some_and(|exception| class.has_instance(exception))
    }

    /// Catches the exception in flight.
    #[inline]
    pub fn take_exception(&self) -> Obj<'_> {
        let exception = self.pending_exception().expect("an exception is in flight");
        self.exception.store(0, Relaxed);
        exception
    }

    /// Catches the exception in flight, and roots it.
    pub fn catch(&self) -> Local {
        self.root(self.take_exception())
    }

    /// Throws `NullPointerException`. The library asks for its message later.
    #[cold]
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_bare(&NULL_POINTER)
    }

    /// `value`, unless it is null.
    #[inline]
    pub fn non_null<T>(&mut self, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.throw_null_pointer())
    }

    /// Throws for a failed bounds check.
    #[cold]
    pub fn throw_array_index(&mut self, index: i32, length: usize) -> Thrown {
        self.throw(&ARRAY_INDEX, format_args!("Index {index} out of bounds for length {length}"))
    }

    /// Throws for an `aastore` of an instance of `class`.
    #[cold]
    pub fn throw_array_store(&mut self, class: &Class) -> Thrown {
        self.throw(&ARRAY_STORE, class)
    }

    /// Throws for an integer division by zero.
    #[cold]
    pub fn throw_division_by_zero(&mut self) -> Thrown {
        self.throw(&ARITHMETIC, "/ by zero")
    }

    /// Throws for a monitor that the thread does not hold.
    #[cold]
    pub(crate) fn throw_not_owner(&mut self) -> Thrown {
        self.throw(&ILLEGAL_MONITOR_STATE, "current thread is not owner")
    }

    /// Throws for a failed `checkcast`.
    #[cold]
    pub fn throw_class_cast(&mut self, from: &'static Class, to: &'static Class) -> Thrown {
        let places = self.describe_places(from, to);
        self.throw(&CLASS_CAST, format_args!("class {from} cannot be cast to class {to} ({places})"))
    }

    /// Throws `StackOverflowError`, running no Java code.
    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        self.throw_made(|thread| thread.assemble_error(&STACK_OVERFLOW, None))
    }

    /// Throws `OutOfMemoryError`: a new one if there is room for it, else the one kept for this.
    #[cold]
    pub fn throw_out_of_memory(&mut self, message: Option<&str>) -> Thrown {
        let message = message.unwrap_or(HEAP_SPACE);
        let Some(spare) = self.load(&globals().out_of_memory) else {
            return self.throw(&OUT_OF_MEMORY, "Too small maximum heap");
        };
        if vm().config.exits_on_out_of_memory {
            console::say(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}"));
            crate::host::exit(OUT_OF_MEMORY_STATUS);
        }
        if self.is_out_of_memory.get() {
            return self.throw_object(spare);
        }
        let thrown = self.throw_without_collecting(message);
        let is_spare = self.pending_exception() == self.load(&globals().out_of_memory);
        if !is_spare || globals().error_room.swap(0, Relaxed) == 0 {
            return thrown;
        }
        self.take_exception();
        self.collect_all();
        self.throw_without_collecting(message)
    }

    /// Throws an `OutOfMemoryError` that is made without a collection.
    #[cold]
    pub fn throw_without_collecting(&mut self, message: &str) -> Thrown {
        let was_out_of_memory = self.is_out_of_memory.replace(true);
        let thrown = self.throw_made(|thread| thread.assemble_error(&OUT_OF_MEMORY, Some(message)));
        self.is_out_of_memory.set(was_out_of_memory);
        thrown
    }

    /// Does what the constructor of an error would, where there is no room to run it.
    fn assemble_error(&mut self, class: &KnownClass, message: Option<&str>) -> Result<Local> {
        let error = self.new_instance(class.loaded())?;
        let message = message.map(|text| self.new_string(text)).transpose()?;
        self.fill_backtrace(error)?;
        let error_object = error.obj(self);
        error_object.set_ref(&THROWABLE_MESSAGE, message.map(|message| message.obj(self)));
        error_object.set_ref(&THROWABLE_CAUSE, error_object);
        for (field, first_value) in &FIRST_VALUES {
            error_object.set_ref(field, self.get_static(first_value.field()).reference().map(|value| value.obj(self)));
        }
        Ok(error)
    }

    /// Readies the errors that must be thrown without running Java code. From here on the VM can throw.
    pub fn prepare_errors(&mut self) -> Result<()> {
        for class in [&STACK_OVERFLOW, &OUT_OF_MEMORY] {
            let class = class.initialized(self)?;
            debug_assert_eq!(class.state(), ClassState::Initialized);
        }
        // With its other fields null it takes no cause, trace or suppressed exception, so threads can share it.
        let spare = self.new_instance(OUT_OF_MEMORY.loaded())?;
        let message = self.new_string(HEAP_SPACE)?;
        self.put_field(spare, THROWABLE_MESSAGE.field(), Value::from(message))?;
        let room = self.new_array(Class::primitive_array(BasicType::Byte), ERROR_ROOM_BYTES)?;
        globals().error_room.store(room.obj(self).raw().0, Relaxed);
        globals().out_of_memory.store(spare.obj(self).raw().0, Relaxed);
        Ok(())
    }
}
