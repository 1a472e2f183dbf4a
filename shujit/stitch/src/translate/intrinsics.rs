//! Direct calls that become a snippet, or nothing.

use jvm_classfile::{BasicType, Instruction, Kind};
use jvm_runtime::known::{STRING_CODER, STRING_VALUE};
use jvm_runtime::{Body, Field, LoaderRole, Method};

use super::Translator;
use crate::table::{Function, Op, Shortcut};

/// The snippet that does what a method of the class library does.
fn library_snippet(method: &Method) -> Option<Op> {
    let class = method.class();
    let (name, kind) = (class.name.strip_prefix(b"java/lang/")?, method.result.kind()?);
    let function = match (name, method.name(), kind) {
        (b"Math" | b"StrictMath", b"sqrt", _) => Function::SquareRoot,
        (b"Math", b"abs", _) => Function::Absolute,
        (b"Math", b"min", Kind::Int | Kind::Long) => Function::Minimum,
        (b"Math", b"max", Kind::Int | Kind::Long) => Function::Maximum,
        (b"Integer" | b"Long", b"rotateLeft", _) => Function::RotateLeft,
        (b"Integer" | b"Long", b"rotateRight", _) => Function::RotateRight,
        (b"Object", b"getClass", _) => Function::ClassOf,
        (b"Thread", b"currentThread", _) => Function::CurrentThread,
        // The stack holds bits, whatever their type.
        (b"Float", b"floatToRawIntBits" | b"intBitsToFloat", _) => Function::Identity,
        (b"Double", b"doubleToRawLongBits" | b"longBitsToDouble", _) => Function::Identity,
        _ => return None,
    };
    (class.loader.role == LoaderRole::Boot).then_some(Op::Apply(function, kind))
}

/// The snippet that does the usual case of a method of the class library.
fn library_shortcut(method: &Method) -> Option<Shortcut> {
    let (class, is) = (method.class(), |name: &str| method.name() == name.as_bytes());
    let shortcut = match class.name {
        b"java/lang/String" if is("length") => Shortcut::StringLength,
        b"java/lang/String" if is("coder") => Shortcut::Coder,
        b"java/lang/String" if is("isLatin1") => Shortcut::IsLatin1,
        b"java/lang/String" if is("charAt") => Shortcut::CharAt,
        b"java/lang/StringUTF16" if is("getChar") => Shortcut::GetWideChar,
        b"java/lang/StringUTF16" if is("putChar") => Shortcut::PutWideChar,
        b"java/util/Objects" if is("requireNonNull") => Shortcut::RequireNonNull,
        b"java/util/Objects" | b"jdk/internal/util/Preconditions" if is("checkIndex") => {
            (method.result == BasicType::Int).then_some(Shortcut::CheckIndex)?
        }
        _ => return None,
    };
    (class.loader.role == LoaderRole::Boot).then_some(shortcut)
}

impl Translator<'_> {
    /// Does the work of `callee` in place, if that is little. Returns whether it did.
    pub(super) fn inline(&mut self, callee: &'static Method) -> bool {
        if callee.body == Body::ObjectInit {
            self.fuse(Op::FinishConstruction, 0);
            return true;
        } else if !self.tools.uses_intrinsics || callee.is_guarded() || callee.is_synchronized() {
            return false;
        } else if let Some(op) = library_snippet(callee) {
            self.apply(op);
            return true;
        } else if let Some(shortcut) = library_shortcut(callee) {
            self.pass(callee.argument_types());
            let arguments = [callee.address(), STRING_VALUE.field().offset, STRING_CODER.field().offset];
            self.draft.code.add_with(Op::Shortcut(shortcut), arguments.map(i64::from));
            return true;
        } else if callee.body != Body::Bytecode {
            return false;
        }
        if let Instruction::Return(None) = Instruction::decode(callee.bytecode(), 0).0 {
            if callee.is_static() {
                self.pass(callee.argument_types());
            } else {
                self.assuming_plain(|translator| {
                    translator.pass(callee.argument_types());
                    translator.add(Op::CheckReceiver);
                });
            }
            return true;
        }
        let Some(&Field { basic_type, offset, .. }) = callee.returned_field() else { return false };
        self.assuming_plain(|translator| translator.fuse(|source| Op::GetField(basic_type, source), offset.into()));
        true
    }
}
