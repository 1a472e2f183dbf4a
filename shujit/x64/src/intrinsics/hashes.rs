//! The polynomial hash of strings and arrays.

use std::array::from_fn;

use jvm_runtime::Obj;

use super::leaf::Intrinsic;

const FACTOR: i32 = 31;
/// How many elements a step takes: of a short run, and of one that is worth vectors.
const SCALAR_STEP: usize = 4;
const VECTOR_STEP: usize = 32;

/// The codes of `newarray`, by which the library names an element's type. Booleans stand for bytes without a sign.
const T_BOOLEAN: i32 = 4;
const T_CHAR: i32 = 5;
const T_BYTE: i32 = 8;
const T_SHORT: i32 = 9;
const T_INT: i32 = 10;

pub const ARRAY_HASH: Intrinsic = (
    "vectorizedHashCode",
    "(Ljava/lang/Object;IIII)",
    leaf!(pure |array: Obj, from: usize, count: usize, first: i32, element: i32| {
        let range = from..from + count;
        Some(match (element, array.element_type()?.size()) {
            (T_BOOLEAN, 1) => hash(first, array.elements::<u8>().get(range)?),
            (T_BYTE, 1) => hash(first, array.elements::<i8>().get(range)?),
            (T_CHAR, 1) => hash_by(first, array.elements::<u8>().as_chunks().0.get(range)?, |unit| u16::from_ne_bytes(unit).into()),
            (T_CHAR, 2) => hash(first, array.elements::<u16>().get(range)?),
            (T_SHORT, 2) => hash(first, array.elements::<i16>().get(range)?),
            (T_INT, 4) => hash(first, array.elements::<i32>().get(range)?),
            _ => return None,
        })
    }),
);

/// `hash = 31 * hash + element` for each element, from `first`.
#[inline(always)]
pub fn hash<T: Copy + Into<i32>>(first: i32, elements: &[T]) -> i32 {
    hash_by(first, elements, T::into)
}

#[inline(always)]
fn hash_by<T: Copy>(mut first: i32, mut elements: &[T], number: impl Fn(T) -> i32 + Copy) -> i32 {
    if elements.len() >= VECTOR_STEP && is_x86_feature_detected!("avx2") {
        let groups;
        (groups, elements) = elements.as_chunks();
        // SAFETY: the processor has the instructions.
        first = unsafe { hash_groups(first, groups, number) };
    }
    let add = |hash: i32, &element: &T| hash.wrapping_mul(FACTOR).wrapping_add(number(element));
    let (groups, rest) = elements.as_chunks::<SCALAR_STEP>();
    let add_group = |hash: i32, group: &[T; SCALAR_STEP]| {
        hash.wrapping_mul(FACTOR.pow(SCALAR_STEP as u32)).wrapping_add(group.iter().fold(0, add))
    };
    rest.iter().fold(groups.iter().fold(first, add_group), add)
}

/// Each lane hashes the elements at its place in the groups.
#[target_feature(enable = "avx2")]
fn hash_groups<T: Copy>(first: i32, groups: &[[T; VECTOR_STEP]], number: impl Fn(T) -> i32) -> i32 {
    const WEIGHTS: [i32; VECTOR_STEP] = {
        let (mut weights, mut lane) = ([0; VECTOR_STEP], 0);
        while lane < VECTOR_STEP {
            weights[lane] = FACTOR.wrapping_pow((VECTOR_STEP - 1 - lane) as u32);
            lane += 1;
        }
        weights
    };
    let mut lanes: [i32; VECTOR_STEP] = from_fn(|lane| if lane == VECTOR_STEP - 1 { first } else { 0 });
    for group in groups {
        for (lane, &element) in lanes.iter_mut().zip(group) {
            *lane = lane.wrapping_mul(FACTOR.wrapping_pow(VECTOR_STEP as u32)).wrapping_add(number(element));
        }
    }
    lanes.iter().zip(WEIGHTS).fold(0, |sum, (lane, weight)| sum.wrapping_add(lane.wrapping_mul(weight)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stepping_by_groups_changes_no_hash() {
        let bytes: Vec<i8> = (0..110).map(|at: i32| (at * 89) as i8).collect();
        for part in (0..bytes.len()).map(|length| &bytes[..length]) {
            let plain = part.iter().fold(7i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
            assert_eq!(hash(7, part), plain);
        }
    }
}
