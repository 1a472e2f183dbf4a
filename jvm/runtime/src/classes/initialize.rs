//! Initialisation (JVMS 5.5).

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};

use jvm_classfile::{Constant, attribute};

use super::known::{THREAD_NAME, THROWABLE_BACKTRACE, THROWABLE_DEPTH, THROWABLE_MESSAGE};
use crate::exceptions::{ERROR, IN_INITIALIZER, NO_CLASS_DEFINITION};
use crate::meta::{Class, ClassState, Field};
use crate::object::{Local, Result, Thrown, Value};
use crate::threads::Thread;

/// Guards every class's changes of state from `Linked` on, and counts the threads that wait for one.
static STATES: Mutex<usize> = Mutex::new(0);
static STATE_CHANGED: Condvar = Condvar::new();

impl Class {
    fn has_default_methods(&self) -> bool {
        self.methods.iter().any(|method| !method.is_abstract() && !method.is_static())
    }
}

impl Thread {
    /// Initialises `class`. It also succeeds, with the class not yet initialised, inside that class's initialiser.
    #[inline(always)]
    pub fn initialize(&mut self, class: &'static Class) -> Result<()> {
        if class.is_initialized() { Ok(()) } else { self.initialize_slowly(class) }
    }

    #[inline(never)]
    fn initialize_slowly(&mut self, class: &'static Class) -> Result<()> {
        if class.status.initializer.load(Relaxed) == self.peer().address() {
            return Ok(());
        }
        self.link(class)?;
        self.check_stack()?;
        match self.claim(class) {
            ClassState::Linked => {}
            ClassState::Failed => {
                let cause = class.status.failure.get().and_then(Local::in_root);
                return Err(self.throw_new(
                    &NO_CLASS_DEFINITION,
                    Some(&format!("Could not initialize class {class}")),
                    cause,
                ));
            }
            _ => return Ok(()),
        }
        let run = |thread: &mut Thread| thread.run_initializers(class).map_err(|_| thread.fail(class));
        let result = self.without_creation_hook(|thread| thread.scope(run));
        let waiting = STATES.lock().unwrap();
        class.status.initializer.store(0, Relaxed);
        class.set_state(if result.is_ok() { ClassState::Initialized } else { ClassState::Failed });
        if *waiting > 0 {
            STATE_CHANGED.notify_all();
        }
        result
    }

    /// Waits for any other initialiser. Returns the state found; if that is `Linked`, the class is now ours.
    fn claim(&mut self, class: &'static Class) -> ClassState {
        let claimant = self.peer().address();
        self.blocking(|| {
            let mut waiting = STATES.lock().unwrap();
            *waiting += 1;
            waiting = STATE_CHANGED.wait_while(waiting, |_| class.state() == ClassState::Initializing).unwrap();
            *waiting -= 1;
            let found = class.state();
            if found == ClassState::Linked {
                class.status.initializer.store(claimant, Relaxed);
                class.set_state(ClassState::Initializing);
            }
            found
        })
    }

    fn run_initializers(&mut self, class: &'static Class) -> Result<()> {
        class.fields.iter().filter(|field| field.is_static()).try_for_each(|field| self.assign_constant(field))?;
        if !class.is_interface() {
            class.superclass.map_or(Ok(()), |superclass| self.initialize(superclass))?;
            self.initialize_superinterfaces(class, &mut Vec::new())?;
        }
        let initializer = class.declared_method(b"<clinit>", b"()V").filter(|method| method.is_static());
        // SAFETY: the class is linked, and the method takes no arguments.
        initializer.map_or(Ok(()), |method| self.foreign(|thread| unsafe { thread.invoke(method) }).map(drop))
    }

    fn initialize_superinterfaces(&mut self, class: &'static Class, seen: &mut Vec<&'static Class>) -> Result<()> {
        for interface in class.interfaces {
            // Diamonds make exponentially many paths to one interface.
            if seen.contains(interface) {
                continue;
            }
            seen.push(interface);
            self.check_stack()?;
            self.initialize_superinterfaces(interface, seen)?;
            if !interface.is_initialized() && interface.has_default_methods() {
                self.initialize(interface)?;
            }
        }
        Ok(())
    }

    fn assign_constant(&mut self, field: &'static Field) -> Result<()> {
        let value =
            match field.attribute(b"ConstantValue").and_then(|body| field.class().pool().get(attribute::index(body))) {
                Some(Constant::Integer(value)) => Value::Int(value),
                Some(Constant::Long(value)) => Value::Long(value),
                Some(Constant::Float(value)) => Value::Float(value),
                Some(Constant::Double(value)) => Value::Double(value),
                Some(Constant::String(text)) => self.intern_mutf8(text)?.into(),
                _ => return Ok(()),
            };
        self.put_static(field, value);
        Ok(())
    }

    /// Remembers why `class` failed, and throws what its first user gets.
    fn fail(&mut self, class: &'static Class) -> Thrown {
        let exception = self.catch();
        match self.summarize_failure(exception) {
            Ok(summary) => class.status.failure.set(class.owner.new_root(summary.obj(self).raw())),
            Err(Thrown) => drop(self.catch()),
        }
        if ERROR.has_instance(exception.obj(self)) {
            return self.throw_object(exception.obj(self));
        }
        self.throw_made(|thread| {
            let wrapper = IN_INITIALIZER.get(thread)?;
            thread.construct(wrapper, "(Ljava/lang/Throwable;)V", &[exception.into()])
        })
    }

    /// The cause for later users: the text and trace of `exception`, without whatever else that holds on to.
    fn summarize_failure(&mut self, exception: Local) -> Result<Local> {
        let original = exception.obj(self);
        let message = original.get_ref(&THROWABLE_MESSAGE).map(|message| format!(": {}", message.to_text()));
        let name = self.load(&self.context.java_thread).and_then(|thread| thread.get_ref(&THREAD_NAME));
        let name = name.map(|name| name.to_text()).unwrap_or_default();
        let text = format!("Exception {}{} [in thread \"{name}\"]", original.class(), message.unwrap_or_default());
        let (class, text) = (IN_INITIALIZER.get(self)?, self.new_string(&text)?);
        let summary = self.new_exception(class, Some(text), None)?;
        let original = exception.obj(self);
        summary.obj(self).set_ref(&THROWABLE_BACKTRACE, original.get_ref(&THROWABLE_BACKTRACE));
        summary.obj(self).set(&THROWABLE_DEPTH, original.get::<i32>(&THROWABLE_DEPTH));
        Ok(summary)
    }
}
