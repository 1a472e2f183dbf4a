//! Writes the methods of a concatenation. Each measures its pieces, and then fills an array from its end.
//!
//! One works on Latin-1 with hardly a call, as a nestmate of `String`. It leaves the rest to a general one,
//! which uses the library's `StringConcatHelper`.

use jvm_classfile::access::STATIC;
use jvm_classfile::builder::Label;
use jvm_classfile::opcode::*;
use jvm_classfile::{BasicType, Kind, descriptor, known, mutf8};

use super::emit::{Emitter, OBJECT, STRING, SpunClass, Variable, method_descriptor};
use super::stand_in::Spun;
use crate::release::Release;

const CLASS_NAME: &[u8] = b"java/lang/String$$StringConcat";
const GENERAL_NAME: &[u8] = b"concatAny";
const HELPER: &[u8] = b"java/lang/StringConcatHelper";
/// The helper's methods pass on a length or an index in a `long`, with this bit set unless the text is Latin-1.
const NEEDS_UTF16: i64 = 1 << 32;
const LATIN1_CODER: i16 = 0;
/// A text up to this long is stored byte by byte, which is quicker than a copy.
const SHORT_TEXT: usize = 3;
/// The deepest stack, besides the arguments of the general method.
const MAX_STACK: usize = 7;

/// What a concatenation does, whichever class asks for it.
#[derive(PartialEq, Eq, Hash)]
pub struct Recipe {
    /// The types of its arguments.
    pub arguments: Vec<BasicType>,
    /// The text before each argument, and that after the last.
    pub texts: Vec<Vec<u8>>,
}

/// The descriptor under which a value is passed.
fn passed_as(basic_type: BasicType) -> &'static [u8] {
    match basic_type {
        BasicType::Boolean => b"Z",
        BasicType::Char => b"C",
        BasicType::Byte | BasicType::Short | BasicType::Int => b"I",
        BasicType::Long => b"J",
        BasicType::Float => b"F",
        BasicType::Double => b"D",
        BasicType::Object | BasicType::Void => OBJECT,
    }
}

/// The descriptor of a value once it can be measured: a character, an integer or a `String`.
fn measured_as(basic_type: BasicType) -> &'static [u8] {
    match basic_type {
        BasicType::Boolean | BasicType::Float | BasicType::Double | BasicType::Object => STRING,
        _ => passed_as(basic_type),
    }
}

/// Turns the top of the stack into a `String`. That is "null" for null, and if `toString` returns null.
fn stringify(emitter: &mut Emitter<'_>, basic_type: BasicType) {
    let signature = method_descriptor([passed_as(basic_type)], STRING);
    match basic_type {
        BasicType::Object => emitter.call(INVOKESTATIC, HELPER, b"stringOf", &signature),
        _ => emitter.call(INVOKESTATIC, known::STRING, b"valueOf", &signature),
    };
}

/// The class whose `stringSize` counts the digits of an `int` or a `long`, and its method that writes them.
fn digit_writer(value_type: &[u8]) -> (&'static [u8], &'static [u8]) {
    match (Release::current(), value_type) {
        (Release::Jdk25, _) => (b"jdk/internal/util/DecimalDigits", b"uncheckedGetCharsLatin1"),
        (_, b"I") => (b"java/lang/Integer", b"getChars"),
        _ => (b"java/lang/Long", b"getChars"),
    }
}

fn to_latin1(text: &[u8]) -> Option<Vec<u8>> {
    mutf8::to_utf16(text).map(|unit| u8::try_from(unit).ok()).collect()
}

fn length_of(texts: &[Vec<u8>]) -> i64 {
    texts.iter().flat_map(|text| mutf8::to_utf16(text)).count() as i64
}

impl Recipe {
    /// A class whose last method is the concatenation.
    pub fn write(&self) -> Spun<SpunClass> {
        let mut class = SpunClass::new(CLASS_NAME);
        let signature = method_descriptor(self.arguments.iter().copied().map(passed_as), STRING);
        if let [only] = self.arguments[..]
            && only != BasicType::Object
            && self.texts.iter().all(Vec::is_empty)
        {
            let body = |emitter: &mut Emitter<'_>| stringify(emitter.load(emitter.parameters[0]), only);
            return class.method(STATIC, b"concat", &signature, MAX_STACK, body).map(|()| class);
        }
        let general = method_descriptor(self.arguments.iter().copied().map(measured_as), STRING);
        class.method(STATIC, GENERAL_NAME, &general, MAX_STACK, |emitter| self.concatenate_any(emitter))?;
        class.method(STATIC, b"concat", &signature, MAX_STACK + descriptor::parameter_slots(&general), |emitter| {
            let values = self.measurable_values(emitter);
            if self.is_latin1() {
                let unsuited = emitter.code.label();
                self.concatenate_latin1(emitter, &values, unsuited);
                emitter.code.return_value(Some(Kind::Ref)).bind(unsuited);
            }
            for (value, _) in values {
                emitter.load(value);
            }
            emitter.call(INVOKESTATIC, CLASS_NAME, GENERAL_NAME, &general);
        })?;
        Ok(class)
    }

    fn is_latin1(&self) -> bool {
        self.texts.iter().all(|text| to_latin1(text).is_some())
    }

    /// Each argument as it can be measured, with its descriptor. Objects are asked from left to right.
    fn measurable_values(&self, emitter: &mut Emitter<'_>) -> Vec<(Variable, &'static [u8])> {
        let parameters = emitter.parameters.clone();
        let measurable = |(parameter, &basic_type)| {
            if measured_as(basic_type) != STRING {
                return (parameter, measured_as(basic_type));
            }
            let text = emitter.variable(Kind::Ref);
            stringify(emitter.load(parameter), basic_type);
            emitter.store(text);
            (text, STRING)
        };
        parameters.into_iter().zip(&self.arguments).map(measurable).collect()
    }

    /// Jumps to `unsuited` if a value is not Latin-1, or if the result would be too long.
    fn concatenate_latin1(&self, emitter: &mut Emitter<'_>, values: &[(Variable, &[u8])], unsuited: Label) {
        for &(value, value_type) in values {
            match value_type {
                STRING => {
                    emitter.load(value).field_op(GETFIELD, known::STRING, b"coder", b"B").code.jump(IFNE, unsuited)
                }
                b"C" => emitter.load(value).push_int(u8::MAX.into()).code.jump(IF_ICMPGT, unsuited),
                _ => continue,
            };
        }
        emitter.push_long(length_of(&self.texts));
        for &(value, value_type) in values {
            match value_type {
                STRING => bytes_of(emitter.load(value)).op(ARRAYLENGTH),
                b"C" => emitter.push_int(1),
                _ => {
                    let (class, signature) = (digit_writer(value_type).0, method_descriptor([value_type], b"I"));
                    emitter.load(value).call(INVOKESTATIC, class, b"stringSize", &signature)
                }
            };
            emitter.op(I2L).op(LADD);
        }
        let length = emitter.variable(Kind::Long);
        emitter.store(length).load(length).push_long(i32::MAX.into()).op(LCMP).code.jump(IFGT, unsuited);

        let (buffer, index) = (emitter.variable(Kind::Ref), emitter.variable(Kind::Int));
        emitter.load(length).op(L2I).store(index).load(index).code.bytes(&[NEWARRAY, BasicType::Byte as u8]);
        let mut filler = Filler { emitter: emitter.store(buffer), buffer, index };
        for (&(value, value_type), following) in values.iter().zip(&self.texts[1..]).rev() {
            filler.prepend_text(following);
            filler.prepend_value(value, value_type);
        }
        filler.prepend_text(&self.texts[0]);
        emitter.allocate(known::STRING).load(buffer).push_int(LATIN1_CODER);
        emitter.call(INVOKESPECIAL, known::STRING, b"<init>", b"([BB)V");
    }

    fn concatenate_any(&self, emitter: &mut Emitter<'_>) {
        let (suffix, prefixes) = self.texts.split_last().expect("there is a text more than there are arguments");
        let values = emitter.parameters.clone().into_iter().zip(self.arguments.iter().copied().map(measured_as));
        let (index, buffer) = (emitter.variable(Kind::Long), emitter.variable(Kind::Ref));

        emitter.push_long(length_of(prefixes) | if self.is_latin1() { 0 } else { NEEDS_UTF16 });
        for (value, value_type) in values.clone() {
            emitter.load(value).call(INVOKESTATIC, HELPER, b"mix", &method_descriptor([b"J", value_type], b"J"));
        }
        emitter.store(index).push_string(suffix).load(index);
        emitter.call(INVOKESTATIC, HELPER, b"newArrayWithSuffix", b"(Ljava/lang/String;J)[B");
        emitter.store(buffer).load(buffer).load(index);
        for ((value, value_type), prefix) in values.zip(prefixes).rev() {
            let signature = method_descriptor([b"J", &b"[B"[..], value_type, STRING], b"J");
            emitter.load(buffer).load(value).push_string(prefix).call(INVOKESTATIC, HELPER, b"prepend", &signature);
        }
        emitter.call(INVOKESTATIC, HELPER, b"newString", b"([BJ)Ljava/lang/String;");
    }
}

/// Replaces the `String` on top of the stack with its array.
fn bytes_of<'e, 'a>(emitter: &'e mut Emitter<'a>) -> &'e mut Emitter<'a> {
    emitter.field_op(GETFIELD, known::STRING, b"value", b"[B")
}

/// Writes Latin-1 pieces into `buffer`, each just before `index`, which then moves back over it.
struct Filler<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    buffer: Variable,
    index: Variable,
}

impl Filler<'_, '_> {
    fn prepend_text(&mut self, text: &[u8]) {
        let bytes = to_latin1(text).expect("the recipe is Latin-1");
        if bytes.len() > SHORT_TEXT {
            return self.prepend_string(|emitter| _ = emitter.push_string(text));
        }
        for &byte in bytes.iter().rev() {
            self.prepend_byte(|emitter| _ = emitter.push_int(byte.into()));
        }
    }

    fn prepend_value(&mut self, value: Variable, value_type: &[u8]) {
        match value_type {
            STRING => self.prepend_string(|emitter| _ = emitter.load(value)),
            b"C" => self.prepend_byte(|emitter| _ = emitter.load(value)),
            _ => {
                let ((class, name), signature) = (digit_writer(value_type), [b"(", value_type, b"I[B)I"].concat());
                self.emitter.load(value).load(self.index).load(self.buffer);
                self.emitter.call(INVOKESTATIC, class, name, &signature).store(self.index);
            }
        }
    }

    fn prepend_byte(&mut self, push_byte: impl FnOnce(&mut Emitter<'_>)) {
        push_byte(self.emitter.load(self.buffer).load(self.index).push_int(1).op(ISUB).op(DUP).store(self.index));
        self.emitter.op(BASTORE);
    }

    fn prepend_string(&mut self, push_string: impl FnOnce(&mut Emitter<'_>)) {
        let source = self.emitter.variable(Kind::Ref);
        push_string(self.emitter);
        bytes_of(self.emitter).store(source).load(source).push_int(0).load(self.buffer);
        self.emitter.load(self.index).load(source).op(ARRAYLENGTH).op(ISUB).op(DUP).store(self.index);
        self.emitter.load(source).op(ARRAYLENGTH);
        self.emitter.call(
            INVOKESTATIC,
            b"java/lang/System",
            b"arraycopy",
            b"(Ljava/lang/Object;ILjava/lang/Object;II)V",
        );
    }
}
