//! Entries for the loops under strings and `Arrays.equals`. Where a method checks bounds, its bytecode throws.

use std::arch::naked_asm;

use jvm_heap::layout::{ARRAY_BASE, LENGTH_OFFSET};
use jvm_runtime::{Element, Obj};
use memchr::arch::all::packedpair::Pair;
use memchr::arch::x86_64::sse2::packedpair::Finder;

use super::hashes::{ARRAY_HASH, hash};
use super::leaf::{Code, Entry, Intrinsic, bytes_at, read_outside_heap};

pub const LATIN1: &[Intrinsic] = &[
    ("equals", "([B[B)", EQUALS),
    ("hashCode", "([B)", leaf!(pure |text: &[u8]| Some(hash(0, text)))),
    (
        "compareTo",
        "([B[BII)",
        leaf!(pure |left: &[u8], right: &[u8], left_length: usize, right_length: usize| {
            Some(compare(left.get(..left_length)?, right.get(..right_length)?))
        }),
    ),
    (
        "indexOfChar",
        "([BIII)",
        leaf!(pure |text: &[u8], wanted: usize, from: usize, end: usize| {
            Some(index(from, find_byte(text.get(from..end)?, wanted.try_into().ok()?)))
        }),
    ),
    (
        "indexOf",
        "([BI[BII)",
        leaf!(pure |text: &[u8], end: usize, wanted: &[u8], length: usize, from: usize| {
            let wanted = wanted.get(..length).filter(|wanted| !wanted.is_empty())?;
            Some(index(from, find(text.get(from..end)?, wanted)))
        }),
    ),
    (
        "inflate",
        "([BI[CII)",
        leaf!(|source: &[u8], from: usize, target: Obj, to: usize, count: usize| {
            convert(source.get(from..from + count)?, target, to, u16::from)
        }),
    ),
];

/// Up to this length, a plain loop is done before one with vectors has started.
const SHORT: usize = 8;

fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    if text.len() <= SHORT { text.iter().position(|&byte| byte == wanted) } else { memchr::memchr(wanted, text) }
}

/// Where `wanted`, which is not empty, first is. `memmem` takes longer to set up than a near match takes to find.
fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    let [first, _, ..] = *wanted else { return find_byte(text, wanted[0]) };
    let last = (wanted.len() - 1).min(u8::MAX.into()) as u8;
    match Finder::with_pair(wanted, Pair::with_indices(wanted, 0, last)?) {
        Some(finder) if text.len() >= finder.min_haystack_len() => finder.find(text, wanted),
        _ => text.windows(wanted.len()).position(|part| part[0] == first && part.iter().eq(wanted)),
    }
}

const EQUALS: Entry = Entry { pure: Some(equals as *const ()), ..Entry::of(equals) };

/// Most strings differ in length or are short, and then a call to `memcmp` costs more than the comparison.
///
/// Words are compared from the end, and the last may reach into the length and its padding, which is zero. A string's
/// array is never null or hooked.
#[unsafe(naked)]
unsafe extern "C" fn equals() {
    const LONGEST: usize = 64;
    static OTHERWISE: Code = leaf!(|left: &[u8], right: &[u8]| Some(left == right)).code;
    naked_asm!(
        "mov r10d, [rdi * 8 + {length}]",
        "cmp r10d, [rsi * 8 + {length}]",
        "jne 4f",
        "cmp r10d, {longest}",
        "ja 5f",
        "3: mov r11, [r10 + rdi * 8 + {base} - 8]",
        "cmp r11, [r10 + rsi * 8 + {base} - 8]",
        "jne 4f",
        "sub r10d, 8",
        "jg 3b",
        "mov eax, 1",
        "ret",
        "4: xor eax, eax",
        "ret",
        "5: jmp qword ptr [rip + {otherwise}]",
        length = const LENGTH_OFFSET,
        base = const ARRAY_BASE,
        longest = const LONGEST,
        otherwise = sym OTHERWISE,
    )
}

pub const UTF16: &[Intrinsic] = &[
    ("equals", "([B[B)", EQUALS),
    ("compareTo", "([B[B)", leaf!(pure |left: &[u8], right: &[u8]| compare_utf16(left, right))),
    // For a wide character JDK 17 would return 0, but its callers only ask whether all were copied.
    ("compress", "([CI[BII)", NARROW_TO_LATIN1),
];

/// The entry that copies chars to bytes for as long as they are at most `$highest`, and gives how many that were.
macro_rules! narrow {
    ($highest:literal) => {
        leaf!(|source: Obj, from: usize, target: Obj, to: usize, count: usize| {
            let text = source.elements::<u16>().get(from..from + count)?;
            convert(&text[..narrow_prefix(text, $highest)], target, to, |unit| unit as u8)
        })
    };
}

const NARROW_TO_LATIN1: Entry = narrow!(0xff);

pub const LATIN1_ENCODER: &[Intrinsic] = &[("implEncodeISOArray", "([CI[BII)", NARROW_TO_LATIN1)];

pub const CODING: &[Intrinsic] = &[
    ("implEncodeAsciiArray", "([CI[BII)", narrow!(0x7f)),
    (
        "hasNegatives",
        "([BII)",
        leaf!(pure |text: &[u8], from: usize, count: usize| Some(!text.get(from..from + count)?.is_ascii())),
    ),
    (
        "countPositives",
        "([BII)",
        leaf!(pure |text: &[u8], from: usize, count: usize| Some(ascii_prefix(text.get(from..from + count)?) as i32)),
    ),
];

pub const ARRAYS_SUPPORT: &[Intrinsic] = &[
    ARRAY_HASH,
    (
        "vectorizedMismatch",
        "(Ljava/lang/Object;JLjava/lang/Object;JII)",
        // With no mismatch it returns the complement of how many elements are left to check: here, none.
        leaf!(pure |left: Option<Obj>, left_at: i64, right: Option<Obj>, right_at: i64, count: usize, shift: usize| {
            let address = |base: Option<Obj>, offset: i64| base.map_or(0, |base| base.raw().address()) + offset as usize;
            let (addresses, length) = ([address(left, left_at), address(right, right_at)], count << shift);
            // SAFETY: the method checks no bounds, since its callers have. Arrays stay where they are.
            let found = unsafe {
                match left.and(right) {
                    Some(_) => mismatch(bytes_at(addresses[0], length), bytes_at(addresses[1], length)),
                    None => read_outside_heap(addresses, length, |[left, right]| mismatch(left, right))?,
                }
            };
            Some(found.map_or(!0, |at| (at >> shift) as i32))
        }),
    ),
];

fn index(from: usize, found: Option<usize>) -> i32 {
    found.map_or(-1, |position| (from + position) as i32)
}

/// Where two texts first differ, within the shorter.
#[inline(always)]
fn mismatch(left: &[u8], right: &[u8]) -> Option<usize> {
    const WORD: usize = size_of::<u64>();
    const STEP: usize = 2 * WORD;
    let Some(last_word) = left.len().min(right.len()).checked_sub(WORD) else {
        return left.iter().zip(right).position(|(left, right)| left != right);
    };
    let groups = left.as_chunks::<STEP>().0.iter().zip(right.as_chunks::<STEP>().0);
    let start = STEP * groups.take_while(|(left, right)| left == right).count();
    // Two words cover a group that differs, or what is left. They may overlap what is known to be equal.
    let in_word = |at: usize| {
        let differing =
            u64::from_le_bytes(*left[at..].first_chunk()?) ^ u64::from_le_bytes(*right[at..].first_chunk()?);
        (differing != 0).then(|| at + (differing.trailing_zeros() / u8::BITS) as usize)
    };
    in_word(start.min(last_word)).or_else(|| in_word((start + WORD).min(last_word)))
}

fn compare(left: &[u8], right: &[u8]) -> i32 {
    if left.len().min(right.len()) > SHORT && left[0] == right[0] {
        return compare_long(left, right);
    }
    let differing = left.iter().zip(right).find(|(left, right)| left != right);
    differing.map_or(left.len() as i32 - right.len() as i32, |(&left, &right)| i32::from(left) - i32::from(right))
}

#[inline(never)]
fn compare_long(left: &[u8], right: &[u8]) -> i32 {
    let start = mismatch(left, right).unwrap_or(left.len().min(right.len()));
    compare(&left[start..], &right[start..])
}

fn compare_utf16(left: &[u8], right: &[u8]) -> Option<i32> {
    const UNIT: usize = size_of::<u16>();
    let Some(at) = mismatch(left, right) else { return Some((left.len() / UNIT) as i32 - (right.len() / UNIT) as i32) };
    let unit_of = |text: &[u8]| text.as_chunks().0.get(at / UNIT).map(|&unit| i32::from(u16::from_ne_bytes(unit)));
    Some(unit_of(left)? - unit_of(right)?)
}

/// How many chars come before the first above `highest`, whose bits are all ones.
#[inline(always)]
fn narrow_prefix(text: &[u16], highest: u16) -> usize {
    const STEP: usize = 16;
    let fits = |group: &&[u16; STEP]| group.iter().fold(0, |bits, unit| bits | unit) <= highest;
    let start = STEP * text.as_chunks().0.iter().take_while(fits).count();
    start + text[start..].iter().take_while(|&&unit| unit <= highest).count()
}

fn ascii_prefix(text: &[u8]) -> usize {
    const STEP: usize = 32;
    let start = STEP * text.as_chunks::<STEP>().0.iter().take_while(|group| group.is_ascii()).count();
    start + text[start..].iter().take_while(|byte| byte.is_ascii()).count()
}

/// Writes `source`, converted, into the array `target`. Returns its length.
#[inline(always)]
fn convert<From: Copy, To: Element>(
    source: &[From],
    target: Obj<'_>,
    to: usize,
    unit: impl Fn(From) -> To,
) -> Option<i32> {
    let elements = target.elements_ptr::<To>();
    // SAFETY: the source is an array of another type. A program that races gets whatever values it wrote.
    let places = unsafe { &mut *elements }.get_mut(to..to + source.len())?;
    places.iter_mut().zip(source).for_each(|(place, &value)| *place = unit(value));
    Some(source.len() as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every length up to past two steps, with one odd byte at every place or at none.
    fn texts() -> impl Iterator<Item = (Vec<u8>, Option<usize>)> {
        let text =
            |length: usize, odd| (0..length).map(|at| if Some(at) == odd { 0xe9 } else { at as u8 + 1 }).collect();
        (0..70).flat_map(move |length| (0..length).map(Some).chain([None]).map(move |odd| (text(length, odd), odd)))
    }

    #[test]
    fn stepping_by_groups_changes_no_result() {
        let plain: Vec<u8> = (1..=70).collect();
        for (text, odd) in texts() {
            assert_eq!(ascii_prefix(&text), odd.unwrap_or(text.len()));
            assert_eq!(mismatch(&text, &plain), odd);
            let units: Vec<u16> = text.iter().copied().map(u16::from).collect();
            assert_eq!([0x7f, 0xff].map(|highest| narrow_prefix(&units, highest)), [ascii_prefix(&text), text.len()]);
            assert_eq!(compare(&text, &plain), odd.map_or(text.len() as i32 - 70, |at| 0xe9 - i32::from(plain[at])));
        }
    }
}
