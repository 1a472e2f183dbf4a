//! Making, reading and interning strings.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::mutf8;

use super::obj::Obj;
use super::value::{Local, Result};
use crate::classes::known::{STRING, STRING_CODER, STRING_VALUE};
use crate::meta::{InternTable, globals, hash_name};
use crate::threads::Thread;

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

impl<'t> Obj<'t> {
    /// A `String`'s bytes, and whether they are Latin-1 rather than UTF-16.
    #[inline]
    pub fn string_bytes(self) -> (&'t [u8], bool) {
        (self.get_ref(&STRING_VALUE).map_or(&[], Obj::elements), self.get::<u8>(&STRING_CODER) == LATIN1)
    }

    /// A `String`'s UTF-16 code units.
    pub fn string_units(self) -> impl ExactSizeIterator<Item = u16> + Clone + use<'t> {
        let (bytes, is_latin1) = self.string_bytes();
        let units = bytes.chunks_exact(if is_latin1 { 1 } else { 2 });
        units.map(|unit| u16::from_le_bytes([unit[0], unit.get(1).copied().unwrap_or(0)]))
    }

    /// A `String` in modified UTF-8, as class files and JNI have it.
    pub fn to_mutf8(self) -> Vec<u8> {
        match self.string_bytes() {
            (bytes, true) if bytes.is_ascii() && !bytes.contains(&0) => bytes.to_vec(),
            _ => mutf8::from_utf16(self.string_units()),
        }
    }

    /// A `String` as Rust's. A lone surrogate becomes U+FFFD.
    pub fn to_text(self) -> String {
        char::decode_utf16(self.string_units()).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

impl Thread {
    fn new_coded_string(&mut self, bytes: &[u8], coder: u8) -> Result<Local> {
        let string = self.new_instance(STRING.loaded())?;
        self.scope(|thread| {
            let value = thread.new_array_of(bytes)?;
            string.obj(thread).set_ref(&STRING_VALUE, value.obj(thread));
            string.obj(thread).set(&STRING_CODER, coder);
            Ok(string)
        })
    }

    /// A new `String` of these UTF-16 code units.
    pub fn new_string_of_units(&mut self, units: &[u16]) -> Result<Local> {
        match units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<u8>>>() {
            Some(latin1) => self.new_coded_string(&latin1, LATIN1),
            None => {
                self.new_coded_string(&units.iter().flat_map(|unit| unit.to_le_bytes()).collect::<Vec<u8>>(), UTF16)
            }
        }
    }

    /// A new `String` from modified UTF-8.
    pub fn new_string_of_mutf8(&mut self, bytes: &[u8]) -> Result<Local> {
        if bytes.is_ascii() {
            return self.new_coded_string(bytes, LATIN1);
        }
        self.new_string_of_units(&mutf8::to_utf16(bytes).collect::<Vec<u16>>())
    }

    /// A new `String`.
    pub fn new_string(&mut self, text: &str) -> Result<Local> {
        self.new_string_of_mutf8(&mutf8::from_str(text))
    }

    /// `content` is as [`Obj::string_bytes`] gives it.
    fn find_interned(&self, table: &InternTable, hash: u32, content: (&[u8], bool)) -> Option<Obj<'_>> {
        table.candidates(hash).filter_map(|slot| self.load(slot)).find(|string| string.string_bytes() == content)
    }

    /// `String.intern`.
    pub fn intern<'t>(&'t self, string: Obj<'t>) -> Obj<'t> {
        let content = string.string_bytes();
        let hash = hash_name(content.0);
        let mut table = globals().interned.lock().unwrap();
        self.find_interned(&table, hash, content).unwrap_or_else(|| {
            table.add(hash, string.raw(), &globals().chunks);
            string
        })
    }

    /// The interned `String` for modified UTF-8.
    pub fn intern_mutf8(&mut self, bytes: &[u8]) -> Result<Local> {
        if bytes.is_ascii()
            && let Some(known) =
                self.find_interned(&globals().interned.lock().unwrap(), hash_name(bytes), (bytes, true))
        {
            return Ok(self.root(known));
        }
        let string = self.new_string_of_mutf8(bytes)?;
        string.slot().store(self.intern(string.obj(self)).raw().0, Relaxed);
        Ok(string)
    }
}
