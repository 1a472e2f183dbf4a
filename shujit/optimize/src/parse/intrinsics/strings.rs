//! What the library does with the arrays of strings.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_heap::layout::ARRAY_BASE;
use jvm_runtime::Method;
use shujit_x64::pure_function_of;

use crate::build::Test;
use crate::ir::{Access, Cond, Place, Reason, Value};
use crate::parse::frame::Arm;
use crate::parse::parser::Parser;

/// How often compared strings are taken to have the same length, and then to be short.
const EVEN_SHARE: f32 = 0.5;

impl Parser<'_, '_> {
    /// Whether the arrays of two strings are equal. Most differ in length, or are as short as a name.
    ///
    /// Those are compared as two words that may overlap each other and the length, and end with each half of the text.
    pub(super) fn equal_texts(&mut self, method: &Method, texts: [Value; 2]) -> Option<Vec<Arm>> {
        const WORD: usize = size_of::<u64>();
        pure_function_of(method)?;
        let [left, right] = texts.map(|text| self.build.length(text));
        let length = if self.build.graph.integer(right).is_some() { right } else { left };
        let [unlike, alike] = self.build.branch(Test::new(Cond::Ne, left, right), EVEN_SHARE);
        let unequal = unlike.map(|path| (path, self.build.int(0)));

        self.build.resume(alike);
        let test = self.build.test_with(Cond::BelowEq, length, 2 * WORD as i64);
        let [short, other] = self.build.branch(test, EVEN_SHARE);

        self.build.resume(short);
        let word = Access::new(Place::ANY, BasicType::Long, (ARRAY_BASE - WORD) as i32);
        let mut differing = self.build.integer(Kind::Long, 0);
        for at in [self.build.binary_with(BinaryOp::Ushr, length, 1), length] {
            let [left, right] = texts.map(|text| self.build.load(word, text, at));
            let bits = self.build.binary(BinaryOp::Xor, left, right);
            differing = self.build.binary(BinaryOp::Or, differing, bits);
        }
        let test = self.build.test_with(Cond::Eq, differing, 0);
        let answer = self.truth(test);
        let compared = self.arm(answer);

        self.build.resume(other);
        let called = self.call_pure(method, &texts).and_then(|answer| self.arm(answer));
        Some([unequal, compared, called].into_iter().flatten().collect())
    }

    /// Reads or writes a char in a byte array.
    pub(super) fn utf16(&mut self, bytes: Value, index: Value, stored: Option<&Value>) -> Value {
        self.require(Cond::Ne, bytes, 0);
        let length = self.build.length(bytes);
        let chars = self.build.binary_with(BinaryOp::Shr, length, 1);
        self.guard(Test::new(Cond::Below, index, chars), Reason::Intrinsic);
        let access = Access { stored: BasicType::Char, shift: 1, ..Access::element(BasicType::Byte) };
        match stored {
            Some(&value) => self.build.store(access, bytes, index, value),
            None => return self.build.load(access, bytes, index),
        }
        Value::NONE
    }
}
