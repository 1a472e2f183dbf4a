//! A hooked object as the memory that it would be if it were plain, for `Unsafe` and JNI.
//!
//! An access that covers one whole variable is one operation of the hook, and a run of elements is one bulk
//! copy. Bytes that belong to no variable read as 0, and ignore writes.

use std::borrow::Cow;
use std::ops::Range;

use jvm_classfile::BasicType;
use jvm_heap::ARRAY_BASE;
use jvm_runtime::exceptions::{INTERNAL, UNSUPPORTED_OPERATION};
use jvm_runtime::hooks::Place;
use jvm_runtime::{Local, Obj, Result, Thread, Value};

/// `base`, if it is a hooked object.
#[inline(always)]
pub fn hooked(thread: &Thread, base: Option<Local>) -> Option<Local> {
    base.filter(|base| base.obj(thread).is_hooked())
}

/// A variable, with the offsets of its bytes.
struct Variable {
    place: Place,
    basic_type: BasicType,
    bytes: Range<usize>,
}

fn common(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.max(other.start)..one.end.min(other.end)
}

/// Copies what two buffers share, given the offset at which each starts.
fn copy_overlap(source: &[u8], source_at: usize, target: &mut [u8], target_at: usize) {
    let shared = common(&(source_at..source_at + source.len()), &(target_at..target_at + target.len()));
    if !shared.is_empty() {
        target[shared.start - target_at..][..shared.len()]
            .copy_from_slice(&source[shared.start - source_at..][..shared.len()]);
    }
}

/// The indices of the elements that overlap `bytes`, and the offsets of their bytes.
fn covering(array: Obj<'_>, element: BasicType, bytes: &Range<usize>) -> (Range<usize>, Range<usize>) {
    let size = element.size();
    let end = bytes.end.saturating_sub(ARRAY_BASE).div_ceil(size).min(array.declared_length());
    let start = (bytes.start.saturating_sub(ARRAY_BASE) / size).min(end);
    (start..end, ARRAY_BASE + start * size..ARRAY_BASE + end * size)
}

/// The variables that overlap a few `bytes`.
fn variables(object: Obj<'_>, bytes: &Range<usize>) -> Vec<Variable> {
    let at =
        |place, basic_type: BasicType, start| Variable { place, basic_type, bytes: start..start + basic_type.size() };
    match object.element_type() {
        Some(element) => (covering(object, element, bytes).0)
            .map(|index| at(Place::Element(index), element, ARRAY_BASE + index * element.size()))
            .collect(),
        None => (object.class().ancestry().flat_map(|class| class.fields).filter(|field| !field.is_static()))
            .map(|field| at(Place::Field(field), field.basic_type, field.offset as usize))
            .filter(|variable| !common(&variable.bytes, bytes).is_empty())
            .collect(),
    }
}

impl Variable {
    /// The variable that holds a reference at `offset`.
    fn of_reference(thread: &mut Thread, object: Local, offset: usize) -> Result<Self> {
        let found = variables(object.obj(thread), &(offset..offset + 1)).pop();
        let found = found.filter(|found| found.basic_type == BasicType::Object && found.bytes.start == offset);
        let class = object.obj(thread).class();
        found.ok_or_else(|| {
            thread.throw(&INTERNAL, format_args!("a hooked {class} has no reference at offset {offset}"))
        })
    }

    /// The primitive variables that overlap a few `bytes`.
    fn of_primitives(thread: &Thread, object: Local, bytes: Range<usize>) -> impl Iterator<Item = Self> + use<> {
        variables(object.obj(thread), &bytes).into_iter().filter(|variable| variable.basic_type != BasicType::Object)
    }

    fn get(&self, thread: &mut Thread, object: Local) -> Result<Value> {
        match self.place {
            Place::Field(field) => thread.get_field(object, field),
            Place::Element(index) => thread.get_element(object, index as i32),
        }
    }

    fn put(&self, thread: &mut Thread, object: Local, value: Value) -> Result<()> {
        match self.place {
            Place::Field(field) => thread.put_field(object, field, value),
            Place::Element(index) => thread.put_element(object, index as i32, value),
        }
    }

    /// Copies a primitive `value` of it into `window`, which starts at `offset`.
    fn show(&self, thread: &Thread, value: Value, window: &mut [u8], offset: usize) {
        copy_overlap(&value.bits(thread).to_le_bytes()[..self.bytes.len()], self.bytes.start, window, offset);
    }

    /// The primitive that has the bits `old`, under what `window` has from `offset` on.
    fn overlaid(&self, old: u64, window: &[u8], offset: usize) -> Value {
        let mut own = old.to_le_bytes();
        copy_overlap(window, offset, &mut own[..self.bytes.len()], self.bytes.start);
        primitive(self.basic_type, own)
    }
}

/// The primitive that `bytes` start with.
fn primitive(basic_type: BasicType, bytes: [u8; 8]) -> Value {
    let bits = match basic_type {
        BasicType::Boolean => u64::from(bytes[0] != 0),
        _ => jvm_runtime::arithmetic::narrow(basic_type, u64::from_le_bytes(bytes)),
    };
    Value::primitive(basic_type, bits)
}

/// The elements' type, if `bytes` span several of an array of primitives.
fn bulk_element(object: Obj<'_>, bytes: usize) -> Option<BasicType> {
    object.element_type().filter(|&element| element != BasicType::Object && bytes > element.size())
}

/// Fills `window` with the bytes from `offset` on.
#[cold]
pub fn read(thread: &mut Thread, object: Local, offset: usize, window: &mut [u8]) -> Result<()> {
    let bytes = offset..offset + window.len();
    window.fill(0);
    let Some(element) = bulk_element(object.obj(thread), window.len()) else {
        return Variable::of_primitives(thread, object, bytes).try_for_each(|variable| {
            variable.get(thread, object).map(|value| variable.show(thread, value, window, offset))
        });
    };
    let (indices, covered) = covering(object.obj(thread), element, &bytes);
    let copy = thread.copy_of_range(object, indices.start, indices.len())?;
    copy_overlap(copy.obj(thread).element_bytes(0..indices.len()), covered.start, window, offset);
    Ok(())
}

/// Overwrites the bytes from `offset` on with `window`.
#[cold]
pub fn write(thread: &mut Thread, object: Local, offset: usize, window: &[u8]) -> Result<()> {
    let bytes = offset..offset + window.len();
    let Some(element) = bulk_element(object.obj(thread), window.len()) else {
        return Variable::of_primitives(thread, object, bytes.clone()).try_for_each(|variable| {
            let is_covered = common(&variable.bytes, &bytes) == variable.bytes;
            let old = if is_covered { 0 } else { variable.get(thread, object)?.bits(thread) };
            variable.put(thread, object, variable.overlaid(old, window, offset))
        });
    };
    let (indices, covered) = covering(object.obj(thread), element, &bytes);
    let (copy, contents) = if covered == bytes {
        (thread.new_array(object.obj(thread).class(), indices.len() as i32)?, Cow::Borrowed(window))
    } else {
        let copy = thread.copy_of_range(object, indices.start, indices.len())?;
        let mut merged = copy.obj(thread).element_bytes(0..indices.len()).to_vec();
        copy_overlap(window, offset, &mut merged, covered.start);
        (copy, Cow::Owned(merged))
    };
    copy.obj(thread).write_element_bytes(0, &contents);
    thread.copy_array(copy, 0, object, indices.start as i32, indices.len() as i32)
}

/// The value of this type at `offset`.
#[cold]
pub fn load(thread: &mut Thread, object: Local, offset: usize, basic_type: BasicType) -> Result<Value> {
    if basic_type == BasicType::Object {
        return Variable::of_reference(thread, object, offset)?.get(thread, object);
    }
    let mut bytes = [0; 8];
    read(thread, object, offset, &mut bytes[..basic_type.size()]).map(|()| primitive(basic_type, bytes))
}

/// Stores a value of this type at `offset`.
#[cold]
pub fn store(thread: &mut Thread, object: Local, offset: usize, basic_type: BasicType, value: Value) -> Result<()> {
    if basic_type == BasicType::Object {
        return Variable::of_reference(thread, object, offset)?.put(thread, object, value);
    }
    write(thread, object, offset, &value.bits(thread).to_le_bytes()[..basic_type.size()])
}

/// Atomically stores `new` at `offset` if that has the bits of `expected`, and gives what it had.
///
/// The library updates a narrow variable through the word round it, so a word may span several if only one changes.
#[cold]
pub fn exchange(
    thread: &mut Thread,
    object: Local,
    offset: usize,
    basic_type: BasicType,
    [expected, new]: [Value; 2],
) -> Result<Value> {
    if basic_type == BasicType::Object {
        let place = Variable::of_reference(thread, object, offset)?.place;
        return thread.compare_and_exchange(object, place, expected, new);
    }
    let size = basic_type.size();
    let [expected, new] = [expected, new].map(|value| value.bits(thread).to_le_bytes());
    let values = |variable: &Variable| [expected, new].map(|bytes| variable.overlaid(0, &bytes[..size], offset));
    let spanned: Vec<Variable> = Variable::of_primitives(thread, object, offset..offset + size).collect();
    let mut found = expected;
    if spanned.len() != 1 || spanned[0].bytes.len() != size {
        read(thread, object, offset, &mut found[..size])?;
    }
    let is_changed = |variable: &&Variable| {
        let [old, new] = values(variable);
        old.bits(thread) != new.bits(thread)
    };
    let changed: Vec<&Variable> =
        spanned.iter().filter(|variable| spanned.len() == 1 || is_changed(variable)).collect();
    match changed[..] {
        _ if found != expected => {}
        [] => {}
        [variable] if variable.bytes.len() <= size => {
            let [expected, new] = values(variable);
            let own = thread.compare_and_exchange(object, variable.place, expected, new)?;
            variable.show(thread, own, &mut found[..size], offset);
        }
        _ => return Err(thread.throw(&UNSUPPORTED_OPERATION, "a hook updates only whole single variables atomically")),
    }
    Ok(primitive(basic_type, found))
}
