//! Entries for AES, and for the hash of its GCM mode.

use std::arch::x86_64::{
    __m128i, _mm_aesdec_si128, _mm_aesdeclast_si128, _mm_aesenc_si128, _mm_aesenclast_si128, _mm_xor_si128,
};
use std::mem::transmute;

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use jvm_runtime::{KnownClass, KnownField, Obj};

use super::leaf::Intrinsic;

type Block = [u8; 16];
/// A round's key, as the library has it: four big-endian words.
type RoundKey = [u32; 4];

static CIPHER: KnownClass = KnownClass::new("com/sun/crypto/provider/AESCrypt");
static ROUND_KEYS: KnownField = KnownField::new(&CIPHER, "K");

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

fn crypt(cipher: Obj<'_>, input: &[u8], output: Obj<'_>, to: usize, encrypts: bool) -> Option<i32> {
    let (block, keys) = (*input.first_chunk()?, cipher.get_ref(ROUND_KEYS.if_present()?)?.elements().as_chunks().0);
    if to + size_of::<Block>() > output.length()
        || !is_x86_feature_detected!("aes")
        || !is_x86_feature_detected!("ssse3")
    {
        return None;
    }
    // SAFETY: the processor has the instructions.
    output.write_elements(to, &unsafe { run_rounds(block, keys, encrypts) }?);
    Some(0)
}

#[target_feature(enable = "aes,ssse3")]
fn run_rounds(block: Block, keys: &[RoundKey], encrypts: bool) -> Option<Block> {
    // SAFETY: any 16 bytes are a value of each of these types.
    let (block, load) = unsafe {
        (transmute::<Block, __m128i>(block), |key: &RoundKey| transmute::<RoundKey, __m128i>(key.map(u32::swap_bytes)))
    };
    let result = match (keys, encrypts) {
        ([first, middle @ .., last], true) => {
            let state =
                middle.iter().fold(_mm_xor_si128(block, load(first)), |state, key| _mm_aesenc_si128(state, load(key)));
            _mm_aesenclast_si128(state, load(last))
        }
        // For decrypting, the library keeps the last round's key first.
        ([last, first, middle @ ..], false) => {
            let state =
                middle.iter().fold(_mm_xor_si128(block, load(first)), |state, key| _mm_aesdec_si128(state, load(key)));
            _mm_aesdeclast_si128(state, load(last))
        }
        _ => return None,
    };
    // SAFETY: as above.
    Some(unsafe { transmute::<__m128i, Block>(result) })
}
