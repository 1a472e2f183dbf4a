//! Calls on hooked receivers. The callee is guarded, not the site, so every way of calling finds the hook.

use jvm_classfile::BasicType;
use jvm_heap::Ref;

use crate::meta::Method;
use crate::object::{Obj, Result, Value};
use crate::threads::Thread;
use crate::vm::vm;

impl Thread {
    /// From now on, these static methods go to the hook of their first argument, where that has one. So a hook can
    /// do at once what would come to it piece by piece. It must mean the same, for an intrinsic may skip it.
    pub fn offer_to_hooks(&mut self, methods: &[&'static Method]) {
        let takes_object = |method: &Method| method.argument_types().first() == Some(&BasicType::Object);
        assert!(methods.iter().all(|method| takes_object(method) && method.class().is_initialized()));
        self.stop_world(|world| {
            methods.iter().for_each(|method| method.guard());
            vm().compiler.inspect(|compiler| compiler.hooks_changed(world));
        });
    }

    /// Whether a call of `method` must go to a hook. `Stub::GuardReceiver` asks the same for compiled code.
    ///
    /// # Safety
    /// The arguments of `method` are in `self.context.arguments`.
    #[inline(always)]
    pub(crate) unsafe fn is_hooked_call(&self, method: &Method) -> bool {
        // SAFETY: a guarded method's first argument is a reference.
        method.is_guarded()
            && unsafe { Obj::new(Ref(self.context.arguments[0].get() as u32)) }.is_some_and(Obj::is_hooked)
    }

    /// # Safety
    /// The arguments of `method` are in `self.context.arguments`, and the first is hooked.
    #[cold]
    pub(crate) unsafe fn call_hooked(&mut self, method: &'static Method) -> Result<u64> {
        self.scope(|thread| {
            let passed = thread.context.arguments.iter().zip(method.argument_types());
            // SAFETY: the caller's promise.
            let arguments: Vec<Value> =
                passed.map(|(bits, &basic_type)| unsafe { thread.value_of(basic_type, bits.get()) }).collect();
            let receiver = arguments[0].reference().expect("the receiver is hooked");
            let hooks = thread.hooks_of(receiver)?;
            let result = match method.is_static() {
                true => hooks.call_static(thread, method, &arguments)?,
                false => hooks.call(thread, method, &arguments)?,
            };
            Ok(result.stored_as(method.result).bits(thread))
        })
    }

    /// [`Thread::call`] that runs the method's own code, even on a hooked receiver.
    pub(super) fn call_plainly(&mut self, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        self.pass_arguments(method, arguments)?;
        // SAFETY: the arguments are in place, and the result has the method's type.
        unsafe { self.foreign(|thread| thread.invoke_own_code(method)).map(|bits| self.value_of(method.result, bits)) }
    }
}
