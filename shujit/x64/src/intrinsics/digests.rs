//! Entries for checksums, message digests and Base64.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::Simd;
use base64::engine::general_purpose::NO_PAD;
use jvm_runtime::{Element, KnownClass, KnownField, Obj};

use super::leaf::{Intrinsic, read_outside_heap};

pub const CRC32: &[Intrinsic] = &[
    (
        "updateBytes0",
        "(I[BII)",
        leaf!(native |crc: i32, bytes: &[u8], from: usize, count: usize| {
            bytes.get(from..from + count).map(|bytes| crc32(crc, bytes))
        }),
    ),
    (
        "updateByteBuffer0",
        "(IJII)",
        leaf!(native |crc: i32, address: i64, from: usize, count: usize| {
            // SAFETY: the library has checked the buffer's bounds.
            unsafe { read_outside_heap([address as usize + from], count, move |[bytes]| crc32(crc, bytes)) }
        }),
    ),
];

pub const CRC32C: &[Intrinsic] = &[
    (
        "updateBytes",
        "(I[BII)",
        leaf!(|crc: i32, bytes: &[u8], from: usize, end: usize| bytes.get(from..end).map(|bytes| crc32c(crc, bytes))),
    ),
    (
        "updateDirectByteBuffer",
        "(IJII)",
        leaf!(|crc: i32, address: i64, from: usize, end: usize| {
            let count = end.checked_sub(from)?;
            // SAFETY: the library has checked the buffer's bounds.
            unsafe { read_outside_heap([address as usize + from], count, move |[bytes]| crc32c(crc, bytes)) }
        }),
    ),
];

fn crc32(crc: i32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize()
}

/// The library keeps this checksum inverted until it is asked for.
fn crc32c(crc: i32, bytes: &[u8]) -> u32 {
    !crc32c::crc32c_append(!crc as u32, bytes)
}

/// The entry that compresses one block into the `state` of the provider's class `$name`.
macro_rules! digest {
    ($name:literal, $word:ty => $unsigned:ty, $compress:path) => {
        &[(
            "implCompress0",
            "([BI)",
            leaf!(|digest: Obj, bytes: &[u8], from: usize| {
                static CLASS: KnownClass = KnownClass::new(concat!("sun/security/provider/", $name));
                static STATE: KnownField = KnownField::new(&CLASS, "state");
                let (state, block) = (digest.get_ref(STATE.if_present()?)?, bytes.get(from..)?.first_chunk()?);
                let mut words = state.elements::<$word>().first_chunk()?.map(|word| word as $unsigned);
                $compress(&mut words, std::slice::from_ref(block));
                state.write_elements(0, &words.map(|word| word as $word));
                Some(0)
            }),
        )]
    };
}

pub const SHA_1: &[Intrinsic] = digest!("SHA", i32 => u32, sha1::block_api::compress);
pub const SHA_256: &[Intrinsic] = digest!("SHA2", i32 => u32, sha2::block_api::compress256);
pub const SHA_512: &[Intrinsic] = digest!("SHA5", i64 => u64, sha2::block_api::compress512);

pub const BASE64_ENCODER: &[Intrinsic] = &[(
    "encodeBlock",
    "([BII[BIZ)",
    leaf!(|_encoder: Obj, source: Obj, from: usize, end: usize, target: Obj, to: usize, is_url: i32| {
        let bytes = source.elements().get(from..end).filter(|bytes| bytes.len().is_multiple_of(3))?;
        with_output(source, target, |text| alphabet(is_url).encode_slice(bytes, text.get_mut(to..)?).ok())
    }),
)];

/// The library calls again after each character that it skips, so a call must not search all that is left.
const DECODED_AT_ONCE: usize = 4 << 10;

/// It may stop early, and says how many bytes it made. The last group, which may be padded, is the library's.
pub const BASE64_DECODER: &[Intrinsic] = &[(
    "decodeBlock",
    "([BII[BIZZ)",
    leaf!(|_decoder: Obj, source: Obj, from: usize, end: usize, target: Obj, to: usize, is_url: i32| {
        let text = source.elements::<u8>().get(from..end.checked_sub(1)?)?;
        let text = &text[..text.len().min(DECODED_AT_ONCE)];
        // MIME has lines, and the library steps over their ends.
        let groups = memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len()) / 4;
        let text = &text[..4 * groups];
        with_output(source, target, |bytes| {
            alphabet(is_url).decode_slice(text, bytes.get_mut(to..to + 3 * groups)?).ok()
        })
    }),
)];

fn alphabet(is_url: i32) -> &'static Simd {
    static ENGINES: LazyLock<[Simd; 2]> = LazyLock::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);
    &ENGINES[usize::from(is_url != 0)]
}

/// Lets `write` fill `target`, unless that is the `source` that it reads. Returns how much it wrote.
fn with_output<T: Element>(
    source: Obj<'_>,
    target: Obj<'_>,
    write: impl FnOnce(&mut [T]) -> Option<usize>,
) -> Option<i32> {
    // SAFETY: the only other array in use is another object.
    (source != target).then(|| write(unsafe { &mut *target.elements_ptr() }))?.map(|count| count as i32)
}
