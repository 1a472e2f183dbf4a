//! Stands in for `StringConcatFactory`. A site's method measures its pieces, and then fills an array from its end.

use std::collections::HashMap;
use std::sync::Mutex;

use jvm_classfile::access::STATIC;
use jvm_classfile::opcode::{ACONST_NULL, INVOKESTATIC};
use jvm_classfile::{BasicType, Kind, descriptor, mutf8};
use jvm_runtime::{CallLink, Thread, known};
use rustc_hash::FxBuildHasher;

use super::arguments::Arguments;
use super::convert::is_assignable;
use super::emit::{Emitter, OBJECT, STRING, SpunClass, Variable, link_to_last_method, method_descriptor};
use super::{Spun, require};
use crate::invoke::site::Site;
use crate::invoke::types::Signature;
use crate::release::Release;

/// In a recipe, stands for the next argument.
pub const ARGUMENT_TAG: u8 = 1;
/// In a recipe, stands for the next constant.
pub const CONSTANT_TAG: u8 = 2;
/// How many locals a site's arguments may fill.
pub const MAX_SLOTS: usize = 200;

const HELPER: &[u8] = b"java/lang/StringConcatHelper";
/// The helper's methods pass on a length or an index in a `long`, with this bit set unless the text is Latin-1.
const NEEDS_UTF16: i64 = 1 << 32;
/// The array, and then an index, the array again, a value and its prefix.
const MAX_STACK: usize = 7;

/// What a concatenation does, whichever class asks for it.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    /// The types of its arguments.
    arguments: Vec<BasicType>,
    /// The text before each argument, and that after the last.
    texts: Vec<Vec<u8>>,
}

/// Stands in for `makeConcat`.
pub fn link_plain(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    require(site.bootstrap.arguments.is_empty())?;
    link(thread, site, vec![Vec::new(); descriptor::parameters(site.descriptor).count() + 1])
}

/// Stands in for `makeConcatWithConstants`.
pub fn link_recipe(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    let mut constants = Arguments::of(site);
    let mut texts = Vec::new();
    for between_arguments in constants.string()?.split(|&byte| byte == ARGUMENT_TAG) {
        let mut text = Vec::new();
        for (position, literal) in between_arguments.split(|&byte| byte == CONSTANT_TAG).enumerate() {
            if position > 0 {
                text.extend(constants.string()?);
            }
            text.extend(literal);
        }
        texts.push(text);
    }
    require(constants.is_empty())?;
    link(thread, site, texts)
}

fn link(thread: &mut Thread, site: &Site, texts: Vec<Vec<u8>>) -> Spun<CallLink> {
    static SHARED: Mutex<HashMap<Recipe, CallLink, FxBuildHasher>> = Mutex::new(HashMap::with_hasher(FxBuildHasher));

    let Signature { parameters, result, .. } = Signature::resolve(thread, site.caller, site.descriptor)?;
    require(texts.len() == parameters.len() + 1 && is_assignable(known::STRING.loaded(), result))?;
    require(descriptor::parameter_slots(site.descriptor) <= MAX_SLOTS)?;
    let recipe = Recipe { arguments: parameters.iter().map(|class| class.basic_type()).collect(), texts };
    if let Some(&link) = SHARED.lock().unwrap().get(&recipe) {
        return Ok(link);
    }
    // What is spun for a class that can be unloaded goes with it.
    let is_lasting = site.caller.owner.is_permanent();
    let link = link_to_last_method(recipe.write()?.define(thread, known::STRING.loaded(), is_lasting)?);
    if is_lasting {
        SHARED.lock().unwrap().insert(recipe, link);
    }
    Ok(link)
}

/// The descriptor under which `String.valueOf` and the helper take a value.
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

/// Turns the top of the stack into a `String`. That is "null" for null, and if `toString` returns null.
fn stringify(emitter: &mut Emitter<'_>, basic_type: BasicType) {
    let signature = method_descriptor([passed_as(basic_type)], STRING);
    match basic_type {
        BasicType::Object => emitter.call(INVOKESTATIC, HELPER, b"stringOf", &signature),
        _ => emitter.call(INVOKESTATIC, b"java/lang/String", b"valueOf", &signature),
    };
}

impl Recipe {
    fn write(&self) -> Spun<SpunClass> {
        let mut class = SpunClass::new(b"java/lang/String$$StringConcat");
        let signature = method_descriptor(self.arguments.iter().copied().map(passed_as), STRING);
        class.method(STATIC, b"concat", &signature, MAX_STACK, |emitter| match self.arguments[..] {
            [only] if only != BasicType::Object && self.texts.iter().all(Vec::is_empty) => {
                stringify(emitter.load(emitter.parameters[0]), only);
            }
            _ => self.concatenate(emitter),
        })?;
        Ok(class)
    }

    /// Each argument, with the descriptor under which the helper can measure it. Objects are asked left to right.
    fn measurable_values(&self, emitter: &mut Emitter<'_>) -> Vec<(Variable, &'static [u8])> {
        let parameters = emitter.parameters.clone();
        let measurable = |(parameter, &basic_type)| match basic_type {
            BasicType::Float | BasicType::Double | BasicType::Object => {
                let text = emitter.variable(Kind::Ref);
                stringify(emitter.load(parameter), basic_type);
                emitter.store(text);
                (text, STRING)
            }
            _ => (parameter, passed_as(basic_type)),
        };
        parameters.into_iter().zip(&self.arguments).map(measurable).collect()
    }

    fn concatenate(&self, emitter: &mut Emitter<'_>) {
        let (suffix, prefixes) = self.texts.split_last().expect("there is a text more than there are arguments");
        let values = self.measurable_values(emitter);
        let (index, buffer) = (emitter.variable(Kind::Long), emitter.variable(Kind::Ref));

        let length = prefixes.iter().flat_map(|text| mutf8::to_utf16(text)).count() as i64;
        let is_latin1 = self.texts.iter().flat_map(|text| mutf8::to_utf16(text)).all(|unit| u8::try_from(unit).is_ok());
        emitter
            .code
            .load_constant(Kind::Long, emitter.pool.long(if is_latin1 { length } else { length | NEEDS_UTF16 }));
        for &(value, value_type) in &values {
            emitter.load(value).call(INVOKESTATIC, HELPER, b"mix", &method_descriptor([b"J", value_type], b"J"));
        }
        emitter.store(index);

        if suffix.is_empty() {
            emitter.load(index).call(INVOKESTATIC, HELPER, b"newArray", b"(J)[B");
        } else {
            emitter.push_string(suffix).load(index);
            emitter.call(INVOKESTATIC, HELPER, b"newArrayWithSuffix", b"(Ljava/lang/String;J)[B");
        }
        emitter.store(buffer).load(buffer).load(index);
        for (&(value, value_type), prefix) in values.iter().zip(prefixes).rev() {
            emitter.load(buffer).load(value);
            if prefix.is_empty() && Release::current() < Release::Jdk25 {
                emitter.op(ACONST_NULL);
            } else {
                emitter.push_string(prefix);
            }
            emitter.call(
                INVOKESTATIC,
                HELPER,
                b"prepend",
                &method_descriptor([b"J", &b"[B"[..], value_type, STRING], b"J"),
            );
        }
        emitter.call(INVOKESTATIC, HELPER, b"newString", b"([BJ)Ljava/lang/String;");
    }
}
