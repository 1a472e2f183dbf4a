//! Entries for AES, its counter mode, and the hash of its GCM mode.

use std::arch::x86_64::{
    __m128i, _mm_aesdec_si128, _mm_aesdeclast_si128, _mm_aesenc_si128, _mm_aesenclast_si128, _mm_xor_si128,
};
use std::array::from_fn;

use bytemuck::cast;
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use jvm_runtime::{KnownClass, KnownField, Obj};

use super::leaf::Intrinsic;

type Block = [u8; 16];
/// A round's key, as the library has it: four big-endian words.
type RoundKey = [u32; 4];

static CIPHER: KnownClass = KnownClass::new("com/sun/crypto/provider/AESCrypt");
static ROUND_KEYS: KnownField = KnownField::new(&CIPHER, "K");
static FEEDBACK: KnownClass = KnownClass::new("com/sun/crypto/provider/FeedbackCipher");
static EMBEDDED_CIPHER: KnownField = KnownField::new(&FEEDBACK, "embeddedCipher");
static COUNTING: KnownClass = KnownClass::new("com/sun/crypto/provider/CounterMode");
static COUNTER: KnownField = KnownField::new(&COUNTING, "counter");
static KEY_STREAM: KnownField = KnownField::new(&COUNTING, "encryptedCounter");
static USED_BYTES: KnownField = KnownField::new(&COUNTING, "used");

/// The processor works on this many blocks at once.
const BLOCKS_IN_FLIGHT: usize = 8;

/// The entry that encrypts one block, or that decrypts it.
macro_rules! block {
    (encrypts: $encrypts:literal) => {
        leaf!(|cipher: Obj, input: &[u8], from: usize, output: Obj, to: usize| {
            crypt(cipher, input.get(from..)?, output, to, $encrypts)
        })
    };
}

/// The library has expanded the key already, which no crate's interface takes. So these use the instructions.
pub const AES: &[Intrinsic] = &[
    ("implEncryptBlock", "([BI[BI)", block!(encrypts: true)),
    ("implDecryptBlock", "([BI[BI)", block!(encrypts: false)),
];

pub const COUNTER_MODE: &[Intrinsic] = &[(
    "implCrypt",
    "([BII[BI)",
    leaf!(|mode: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
        let is_fit = from + count <= input.length() && to + count <= output.length() && (input != output || to <= from);
        let keys = round_keys(mode.get_ref(EMBEDDED_CIPHER.if_present()?)?).filter(|_| is_fit)?;
        let (counter, stream) = (mode.get_ref(COUNTER.if_present()?)?, mode.get_ref(KEY_STREAM.if_present()?)?);
        let used = usize::try_from(mode.get::<i32>(USED_BYTES.if_present()?)).ok()?;
        let (first, mut last): (Block, Block) = (*counter.elements().first_chunk()?, *stream.elements().first_chunk()?);
        let (mut next, mut done) = (u128::from_be_bytes(first), 0);
        // Returns how much of the stream it has used.
        let mut apply = |stream: &[u8]| {
            let (mut piece, length) = ([0; BLOCKS_IN_FLIGHT * size_of::<Block>()], stream.len().min(count - done));
            let plain = &input.elements::<u8>()[from + done..][..length];
            piece.iter_mut().zip(plain).zip(stream).for_each(|((byte, plain), key)| *byte = plain ^ key);
            output.write_elements(to + done, &piece[..length]);
            done += length;
            length
        };
        let left_over = apply(last.get(used..)?);
        let (mut used, mut wanted) = (used + left_over, count - left_over);
        while wanted > 0 {
            let counters = from_fn(|block| next.wrapping_add(block as u128).to_be_bytes());
            // SAFETY: `round_keys` has seen that the processor has the instructions.
            let blocks: [Block; BLOCKS_IN_FLIGHT] = unsafe { run_rounds(counters, keys, true) };
            let length = apply(blocks.as_flattened());
            let begun = length.div_ceil(size_of::<Block>());
            (next, last, wanted) = (next.wrapping_add(begun as u128), blocks[begun - 1], wanted - length);
            used = length - (begun - 1) * size_of::<Block>();
        }
        counter.write_elements(0, &next.to_be_bytes());
        stream.write_elements(0, &last);
        mode.set(&USED_BYTES, used as i32);
        Some(count as i32)
    }),
)];

pub const GHASH: &[Intrinsic] = &[(
    "processBlocks",
    "([BII[J[J)",
    leaf!(|bytes: &[u8], from: usize, count: usize, state: Obj, key: Obj| {
        let (first, others) = bytes.get(from..)?.as_chunks().0.get(..count)?.split_first()?;
        let mut hash = GHash::new(&number_in(key)?.to_be_bytes().into());
        // The hash starts from zero, so the state so far goes in with the first block.
        hash.update(&[(number_in(state)? ^ u128::from_be_bytes(*first)).to_be_bytes().into()]);
        hash.update_padded(others.as_flattened());
        let number = u128::from_be_bytes(hash.finalize().into());
        state.write_elements(0, &[(number >> 64) as i64, number as i64]);
        Some(0)
    }),
)];

fn number_in(longs: Obj<'_>) -> Option<u128> {
    let [high, low] = longs.elements::<i64>().first_chunk()?.map(|half| u128::from(half as u64));
    Some(high << 64 | low)
}

/// The expanded key of a cipher, if that is AES and the processor has its instructions.
fn round_keys(cipher: Obj<'_>) -> Option<&[RoundKey]> {
    let is_fit = is_x86_feature_detected!("aes") && is_x86_feature_detected!("ssse3") && CIPHER.has_instance(cipher);
    let keys = is_fit.then(|| cipher.get_ref(ROUND_KEYS.if_present()?))??.elements().as_chunks().0;
    Some(keys).filter(|keys| keys.len() >= 2)
}

fn crypt(cipher: Obj<'_>, input: &[u8], output: Obj<'_>, to: usize, encrypts: bool) -> Option<i32> {
    let (block, keys) = (*input.first_chunk()?, round_keys(cipher)?);
    // SAFETY: `round_keys` has seen that the processor has the instructions.
    let [result] = unsafe { run_rounds([block], keys, encrypts) };
    (to + result.len() <= output.length()).then(|| output.write_elements(to, &result)).map(|()| 0)
}

#[target_feature(enable = "aes,ssse3")]
fn run_rounds<const COUNT: usize>(blocks: [Block; COUNT], keys: &[RoundKey], encrypts: bool) -> [Block; COUNT] {
    let load = |key: &RoundKey| cast::<RoundKey, __m128i>(key.map(u32::swap_bytes));
    let mut states = blocks.map(cast::<Block, __m128i>);
    // For decrypting, the library keeps the last round's key first.
    let (([first, middle @ .., last], true) | ([last, first, middle @ ..], false)) = (keys, encrypts) else {
        unreachable!("there are two keys at least")
    };
    states.iter_mut().for_each(|state| *state = _mm_xor_si128(*state, load(first)));
    for key in middle.iter().map(load) {
        for state in &mut states {
            *state = if encrypts { _mm_aesenc_si128(*state, key) } else { _mm_aesdec_si128(*state, key) };
        }
    }
    for state in &mut states {
        *state =
            if encrypts { _mm_aesenclast_si128(*state, load(last)) } else { _mm_aesdeclast_si128(*state, load(last)) };
    }
    states.map(cast)
}
