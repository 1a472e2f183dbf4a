//! The five call instructions.

use jvm_abi::ThreadContext;
use jvm_classfile::{BasicType, InvokeKind, Kind, descriptor};
use jvm_runtime::Method;
use jvm_runtime::resolve::Callee;
use shujit_x64::InlineCache;

use super::operand::Operand;
use super::{CacheFull, Translator};
use crate::table::{Op, Passing};

impl Translator<'_> {
    /// A call of `callee`, or room for any. `kind` is `None` for `invokedynamic`.
    pub(super) fn call(
        &mut self,
        kind: Option<InvokeKind>,
        index: u16,
        callee: Option<Callee>,
    ) -> Result<(), CacheFull> {
        match callee {
            Some(Callee::Direct(method)) => self.call_direct(method),
            Some(Callee::Virtual(method)) => self.call_cached(method, InlineCache::new(method, None, self.bci))?,
            Some(Callee::Interface { method, interface }) => {
                self.call_cached(method, InlineCache::new(method, Some(interface), self.bci))?
            }
            Some(Callee::Special { method, interface }) => {
                self.call_cached(method, InlineCache::special(method, interface, self.bci))?
            }
            Some(Callee::Linked(link)) => {
                let has_result = self.pass_described(kind, index, link.appendix.map(Operand::root));
                self.call_method(link.method.address(), kind.is_some(), has_result);
            }
            None => self.leave_room(kind, index),
        }
        Ok(())
    }

    fn leave_room(&mut self, kind: Option<InvokeKind>, index: u16) {
        let pool = self.method.pool();
        let may_be_linked = kind.is_none_or(|kind| {
            kind == InvokeKind::Virtual && pool.class_name(pool.member_class(index)).starts_with(b"java/lang/invoke/")
        });
        let has_result = self.pass_described(kind, index, may_be_linked.then(|| Operand::largest(Kind::Ref)));
        match kind {
            Some(InvokeKind::Virtual | InvokeKind::Interface) => self.add(Op::CallCached(has_result)),
            Some(InvokeKind::Special) if self.method.class().checks_special_receivers() => {
                self.add(Op::CallCached(has_result))
            }
            _ => self.call_method(0, kind == Some(InvokeKind::Special), has_result),
        }
    }

    fn call_direct(&mut self, callee: &'static Method) {
        if self.may_specialize && self.inline(callee) {
            return;
        }
        let arguments = callee.argument_types();
        let may_be_null = !(callee.is_static() || callee.is_constructor() || self.is_receiver(arguments.len() - 1));
        self.pass(arguments);
        self.call_method(callee.address(), may_be_null, callee.result != BasicType::Void);
    }

    fn call_method(&mut self, address: u32, checks_receiver: bool, has_result: bool) {
        if checks_receiver {
            self.add(Op::CheckReceiver);
        }
        self.draft.code.add_with(Op::CallMethod(has_result), [address.into(), 0, 0]);
    }

    fn call_cached(&mut self, method: &'static Method, cache: InlineCache) -> Result<(), CacheFull> {
        let cache = self.tools.cache.datum(cache).ok_or(CacheFull)?;
        self.pass(method.argument_types());
        let arguments = [cache.address(0).into(), InlineCache::FIRST_CLASS.into(), InlineCache::FIRST_METHOD.into()];
        self.draft.code.add_with(Op::CallCached(method.result != BasicType::Void), arguments);
        self.draft.inline_caches.push(cache);
        Ok(())
    }

    /// Passes what the constant `index` describes, and an appendix. Returns whether the call has a result.
    fn pass_described(&mut self, kind: Option<InvokeKind>, index: u16, appendix: Option<Operand>) -> bool {
        let signature = self.method.pool().descriptor(index);
        let receiver = kind.filter(|&kind| kind != InvokeKind::Static).map(|_| BasicType::Object);
        let mut types: Vec<_> =
            receiver.into_iter().chain(descriptor::parameters(signature).map(BasicType::of)).collect();
        types.extend(appendix.map(|_| BasicType::Object));
        self.draft.waiting.extend(appendix);
        self.pass(&types);
        !signature.ends_with(b")V")
    }

    /// Pops the arguments to where the calling convention has them.
    pub(super) fn pass(&mut self, types: &[BasicType]) {
        for (index, argument) in types.iter().enumerate().rev() {
            let ((source, value), kind) = (self.take_top(), argument.kind().expect("no argument is void"));
            let offset = ThreadContext::argument(index).into();
            self.draft.code.add_with(Op::Argument(Passing::of(index), kind, source), [value, offset, 0]);
        }
        self.settle();
    }
}
