//! Quicker entries for the library methods that programs lean on. Every engine gets them, by calling the method.
//!
//! An entry builds no frame, never collects and never throws. It does the usual case, and leaves any other,
//! with its arguments untouched, to the method's own code.

#[macro_use]
mod leaf;
mod big_integer;
mod ciphers;
mod digests;
mod hashes;
mod math;
mod objects;
mod raw_memory;
mod text;
mod threads;

use jvm_runtime::{Body, Class, LoaderRole, Method};

pub use leaf::DECLINED;
use leaf::Intrinsic;

fn intrinsics_of(class: &Class) -> &'static [Intrinsic] {
    match class.name {
        _ if class.loader.role != LoaderRole::Boot => &[],
        b"java/lang/Object" => objects::OBJECT,
        b"java/lang/System" => objects::SYSTEM,
        b"java/lang/Class" => objects::CLASS,
        b"java/lang/reflect/Array" => objects::ARRAY,
        b"jdk/internal/reflect/Reflection" => objects::REFLECTION,
        b"java/lang/Thread" => threads::THREAD,
        b"java/lang/VirtualThread" => threads::VIRTUAL_THREAD,
        b"jdk/internal/vm/Continuation" => threads::CONTINUATION,
        b"java/lang/StrictMath" => math::STRICT_MATH,
        b"java/lang/Math" => math::MATH,
        b"java/lang/StringLatin1" => text::LATIN1,
        b"java/lang/StringUTF16" => text::UTF16,
        b"java/lang/StringCoding" => text::CODING,
        b"sun/nio/cs/ISO_8859_1$Encoder" => text::LATIN1_ENCODER,
        b"jdk/internal/util/ArraysSupport" => text::ARRAYS_SUPPORT,
        b"jdk/internal/misc/Unsafe" => raw_memory::prepare(),
        b"java/math/BigInteger" => big_integer::BIG_INTEGER,
        b"java/util/Base64$Encoder" => digests::BASE64_ENCODER,
        b"java/util/Base64$Decoder" => digests::BASE64_DECODER,
        b"java/util/zip/CRC32" => digests::CRC32,
        b"java/util/zip/CRC32C" => digests::CRC32C,
        b"sun/security/provider/SHA" => digests::SHA_1,
        b"sun/security/provider/SHA2" => digests::SHA_256,
        b"sun/security/provider/SHA5" => digests::SHA_512,
        b"com/sun/crypto/provider/AESCrypt" => ciphers::AES,
        b"com/sun/crypto/provider/CounterMode" => ciphers::COUNTER_MODE,
        b"com/sun/crypto/provider/GHASH" => ciphers::GHASH,
        _ => &[],
    }
}

/// Whether calls to `method` go to one of these entries, which are part of the program and so beyond the code cache.
pub fn has_intrinsic_entry(method: &Method) -> bool {
    method.entry() >= jvm_abi::memory_map::COMPILER.end
}

/// The C function behind the entry that `method` has, if that writes nothing. It gives the result, or [`DECLINED`].
pub fn pure_function_of(method: &Method) -> Option<usize> {
    let mut entries = intrinsics_of(method.class()).iter().map(|&(_, _, entry)| entry);
    entries.find(|entry| entry.code as usize == method.entry())?.pure.map(|function| function as usize)
}

fn entry_among(intrinsics: &[Intrinsic], method: &Method) -> Option<usize> {
    let own_name = method.name();
    let suits = |(name, descriptor, entry): &&Intrinsic| {
        own_name == name.as_bytes()
            && method.descriptor().starts_with(descriptor.as_bytes())
            // Later releases have bytecode for some of what was native.
            && !(entry.is_for_native && method.body == Body::Bytecode)
    };
    intrinsics.iter().find(suits).map(|&(_, _, entry)| entry.code as usize)
}

/// The entry that `method` has here. It is part of the program, so it runs where no code can be generated.
///
/// A method that has bytecode falls back on the compiled code whose address is in its `attachment`, if any.
pub fn intrinsic_entry(method: &Method) -> Option<usize> {
    entry_among(intrinsics_of(method.class()), method)
}

/// Gives each method of `class` its [`intrinsic_entry`]. A compiler calls this from `class_linked`.
pub fn install_intrinsics(class: &Class) {
    let intrinsics = intrinsics_of(class);
    for method in class.methods.iter().take_while(|_| !intrinsics.is_empty()) {
        // SAFETY: the entry was written for this method, and no stack walk can meet it.
        entry_among(intrinsics, method).inspect(|&entry| unsafe { method.set_entry(entry) });
    }
}
