//! The natives of `Thread` that only read or write a root of the current thread.

use jvm_abi::ThreadContext;
use jvm_classfile::Kind;
use jvm_runtime::Thread;

use crate::ir::{Cond, Op, Value};
use crate::parse::parser::Parser;

impl Parser<'_, '_> {
    pub(super) fn thread_intrinsic(&mut self, name: &[u8], arguments: &[Value]) -> Option<Value> {
        Some(match (name, arguments) {
            (b"currentThread", []) => self.thread_root(ThreadContext::JAVA_THREAD),
            (b"currentCarrierThread", []) => {
                let [platform, current] =
                    [Thread::PLATFORM_THREAD, ThreadContext::JAVA_THREAD].map(|offset| self.thread_root(offset));
                let is_unset = self.build.test_with(Cond::Eq, platform, 0);
                self.build.select(is_unset, current, platform)
            }
            (b"setCurrentThread", &[platform, current]) => {
                self.set_thread_root(Thread::PLATFORM_THREAD, platform);
                self.set_thread_root(ThreadContext::JAVA_THREAD, current)
            }
            (b"scopedValueCache", []) => self.thread_root(Thread::SCOPED_VALUE_CACHE),
            (b"setScopedValueCache", &[cache]) => self.set_thread_root(Thread::SCOPED_VALUE_CACHE, cache),
            _ => return None,
        })
    }

    fn thread_root(&mut self, offset: i32) -> Value {
        self.build.add(Op::ThreadRoot(offset), Kind::Ref, &[], Value::NONE)
    }

    fn set_thread_root(&mut self, offset: i32, object: Value) -> Value {
        self.build.append(Op::SetThreadRoot(offset), Kind::Int, &[object], Value::NONE);
        Value::NONE
    }
}
