//! Entries for `BigInteger`'s multiplications, on 64-bit limbs. Its arrays are of 32-bit digits, the highest first.

use std::mem::MaybeUninit;

use jvm_runtime::Obj;

use super::leaf::Intrinsic;

/// The library multiplies longer numbers in other ways, or with its own code.
const MAX_LIMBS: usize = 256;

pub const BIG_INTEGER: &[Intrinsic] = &[
    (
        "implMultiplyToLen",
        "([II[II[I)",
        leaf!(|left: Obj, left_length: usize, right: Obj, right_length: usize, product: Obj| {
            multiply(digits(left, left_length)?, digits(right, right_length)?, product)
        }),
    ),
    (
        "implSquareToLen",
        "([II[II)",
        leaf!(|number: Obj, length: usize, product: Obj, product_length: usize| {
            let number = digits(number, length).filter(|_| product_length == 2 * length)?;
            multiply(number, number, product)
        }),
    ),
    (
        "implMontgomeryMultiply",
        "([I[I[IIJ[I)",
        leaf!(|left: Obj, right: Obj, modulus: Obj, length: usize, inverse: i64, product: Obj| {
            montgomery([digits(left, length)?, digits(right, length)?, digits(modulus, length)?], inverse, product)
        }),
    ),
    (
        "implMontgomerySquare",
        "([I[IIJ[I)",
        leaf!(|number: Obj, modulus: Obj, length: usize, inverse: i64, product: Obj| {
            let number = digits(number, length)?;
            montgomery([number, number, digits(modulus, length)?], inverse, product)
        }),
    ),
];

type Room<const LIMBS: usize> = [MaybeUninit<u64>; LIMBS];

const fn room<const LIMBS: usize>() -> Room<LIMBS> {
    [MaybeUninit::uninit(); LIMBS]
}

fn digits(array: Obj<'_>, length: usize) -> Option<&[u32]> {
    array.elements().get(..length).filter(|_| (1..=2 * MAX_LIMBS).contains(&length))
}

fn fill(room: &mut [MaybeUninit<u64>], limbs: impl ExactSizeIterator<Item = u64>) -> &mut [u64] {
    let room = &mut room[..limbs.len()];
    let written = room.iter_mut().zip(limbs).map(|(place, limb)| place.write(limb)).count();
    // SAFETY: this many were written.
    unsafe { room[..written].assume_init_mut() }
}

/// The limbs of `digits`, the lowest first.
fn limbs<'a>(room: &'a mut Room<MAX_LIMBS>, digits: &[u32]) -> &'a [u64] {
    fill(room, digits.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &digit| limb << 32 | u64::from(digit))))
}

/// Writes `length` digits of `limbs` to the start of `array`, and returns that.
fn store(limbs: &[u64], length: usize, array: Obj<'_>) -> Option<u32> {
    // SAFETY: the operands have been copied, so nothing else refers to the array's elements.
    let digits = unsafe { &mut *array.elements_ptr::<u32>() }.get_mut(..length)?;
    for (position, digit) in digits.iter_mut().rev().enumerate() {
        *digit = (limbs[position / 2] >> (position % 2 * 32)) as u32;
    }
    Some(array.raw().0)
}

/// Adds `factor * limbs` to `sum`, and returns the limb that is carried out.
#[inline]
fn add_multiple(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(limbs).fold(0, |carry, (place, &limb)| {
        let (low, high) = limb.carrying_mul_add(factor, *place, carry);
        *place = low;
        high
    })
}

fn product_of<'a>(room: &'a mut Room<{ 2 * MAX_LIMBS }>, left: &[u32], right: &[u32]) -> &'a mut [u64] {
    let (mut left_room, mut right_room) = (self::room(), self::room());
    let (left, right) = (limbs(&mut left_room, left), limbs(&mut right_room, right));
    let product = fill(room, std::iter::repeat_n(0, left.len() + right.len()));
    for (position, &factor) in right.iter().enumerate() {
        product[position + left.len()] = add_multiple(&mut product[position..], left, factor);
    }
    product
}

fn multiply(left: &[u32], right: &[u32], product: Obj<'_>) -> Option<u32> {
    store(product_of(&mut room(), left, right), left.len() + right.len(), product)
}

/// `left * right / R` modulo `modulus`, where `inverse * modulus` is -1 in the lowest limb.
fn montgomery([left, right, modulus]: [&[u32]; 3], inverse: i64, result: Obj<'_>) -> Option<u32> {
    let length = Some(modulus.len()).filter(|length| length.is_multiple_of(2))?;
    let (mut modulus_room, mut product_room) = (room(), room());
    let (modulus, product) = (limbs(&mut modulus_room, modulus), product_of(&mut product_room, left, right));
    let mut overflows = false;
    for position in 0..modulus.len() {
        let factor = product[position].wrapping_mul(inverse as u64);
        let carry = add_multiple(&mut product[position..], modulus, factor);
        let above = &mut product[position + modulus.len()];
        (*above, overflows) = above.carrying_add(carry, overflows);
    }
    let reduced = &mut product[modulus.len()..];
    while overflows || reduced.iter().rev().ge(modulus.iter().rev()) {
        let mut borrows = false;
        for (place, &limb) in reduced.iter_mut().zip(modulus) {
            (*place, borrows) = place.borrowing_sub(limb, borrows);
        }
        overflows &= !borrows;
    }
    store(reduced, length, result)
}
