//! Where a class's fields go, and the shape that this gives its instances.

use jvm_classfile::{Attributes, BasicType, ClassFile, ConstantPool, access, attribute};
use jvm_heap::layout::HEADER_BYTES;
use jvm_heap::{CACHE_LINE, Ref, Shape, ShapeKind};

use super::known::INJECTED;
use crate::meta::{Addr, Class, Field, Owner, Utf8, address_of};

const CONTENDED: &[u8] = b"Ljdk/internal/vm/annotation/Contended;";

/// What the library has marked `@Contended`, to keep it off the cache lines of anything else.
#[derive(Default)]
pub(super) struct Contended {
    is_whole_class: bool,
    /// The positions of fields, which may share a line.
    fields: Vec<usize>,
}

impl Contended {
    /// `boot_name` is the class's name if the boot loader defines it.
    pub fn of(file: &ClassFile<'_>, pool: ConstantPool<'_>, boot_name: &[u8]) -> Self {
        if !boot_name.starts_with(b"java/util/concurrent/") {
            return Self::default();
        }
        let is_marked = |attributes: &Attributes<'_>| {
            let mut annotations = attributes.iter(pool).filter(|(name, _)| name == b"RuntimeVisibleAnnotations");
            annotations.any(|(_, body)| attribute::annotation_types(pool, body).any(|name| name == CONTENDED))
        };
        let fields = (0..file.fields.len()).filter(|&position| is_marked(&file.fields[position].attributes)).collect();
        Self { is_whole_class: is_marked(&file.attributes), fields }
    }

    /// Places the instance fields from `start` on, and gives their end.
    fn place(&self, fields: &mut [Field], start: u32) -> u32 {
        let padding = |is_needed: bool| if is_needed { CACHE_LINE as u32 } else { 0 };
        let mut place_group = |is_marked: bool, start| {
            let group =
                fields.iter_mut().enumerate().filter(|(position, _)| self.fields.contains(position) == is_marked);
            place_instance_fields(group.map(|(_, field)| field), start)
        };
        let has_marked = !self.fields.is_empty();
        let plain_end = place_group(false, start + padding(self.is_whole_class));
        place_group(true, plain_end + padding(has_marked)) + padding(has_marked || self.is_whole_class)
    }
}

/// A class's fields, placed.
pub(super) struct Layout {
    pub fields: &'static [Field],
    pub fields_end: u32,
    pub shape: Shape,
}

/// The fields that `file` declares, not yet placed. `relocate` finds a part of the file in its arena.
pub(super) fn declare_fields(
    class: Addr<Class>,
    file: &ClassFile<'_>,
    pool: ConstantPool<'static>,
    relocate: impl Fn(&[u8]) -> u32,
) -> Vec<Field> {
    let declare = |member: &jvm_classfile::Member<'_>| {
        // SAFETY: the pool is in an arena.
        let [name, descriptor] = [member.name, member.descriptor].map(|index| unsafe { Utf8::new(pool.utf8(index)) });
        let (basic_type, attributes) = (BasicType::of(&descriptor), relocate(member.attributes.as_bytes()));
        Field { offset: 0, basic_type, is_injected: false, access: member.access, class, name, descriptor, attributes }
    };
    file.fields.iter().map(declare).collect()
}

/// Adds the VM's own fields to the boot class `name`.
pub(super) fn inject_fields(fields: &mut Vec<Field>, class: Addr<Class>, name: &[u8], owner: &Owner) {
    for (_, field, descriptor) in INJECTED.iter().filter(|(holder, ..)| holder.as_bytes() == name) {
        if fields.iter().all(|declared| declared.name() != field.as_bytes()) {
            let [name, descriptor] = [field, descriptor].map(|text| owner.copy_utf8(text.as_bytes()));
            let (basic_type, access) = (BasicType::of(&descriptor), access::PRIVATE);
            fields.push(Field {
                offset: 0,
                basic_type,
                is_injected: true,
                access,
                class,
                name,
                descriptor,
                attributes: 0,
            });
        }
    }
}

/// Places `fields` after those of `superclass`. `boot_name` is the class's name if the boot loader defines it.
pub(super) fn lay_out(
    mut fields: Vec<Field>,
    contended: &Contended,
    superclass: Option<&Class>,
    boot_name: &[u8],
    owner: &Owner,
) -> Layout {
    let fields_end = contended.place(&mut fields, superclass.map_or(HEADER_BYTES as u32, |class| class.fields_end));
    for field in fields.iter_mut().filter(|field| field.is_static()) {
        field.offset = match field.basic_type {
            BasicType::Object => address_of(owner.new_root(Ref::NULL)),
            // Unsafe updates a narrow field through the whole word round it.
            primitive => owner.allocate(primitive.size().max(4), primitive.size().max(4)) as u32,
        };
    }
    let inherited = superclass.map(|class| &class.header.shape);
    let (kind, special_offset) = special_kind(boot_name, &fields, inherited);
    let own = fields.iter().filter(|field| !field.is_static() && field.basic_type == BasicType::Object);
    let own: Vec<u32> = own.map(|field| field.offset).filter(|&offset| offset != special_offset).collect();
    let references = inherited.map_or(&[][..], |shape| shape.references);
    let references = if own.is_empty() { references } else { owner.copy(&[references, &own].concat()) };
    let shape = Shape::instance(fields_end, references, kind, special_offset, owner.id);
    Layout { fields: owner.keep_all(fields.into_iter()), fields_end, shape }
}

/// At each step takes the largest field that is aligned there, so that small ones fill the gaps.
fn place_instance_fields<'a>(fields: impl DoubleEndedIterator<Item = &'a mut Field>, mut offset: u32) -> u32 {
    let mut by_size: [Vec<&mut Field>; 4] = Default::default();
    for field in fields.rev().filter(|field| !field.is_static()) {
        by_size[field.basic_type.size().ilog2() as usize].push(field);
    }
    while by_size.iter().any(|waiting| !waiting.is_empty()) {
        let aligned = by_size.iter_mut().take(offset.trailing_zeros() as usize + 1);
        match aligned.rev().find_map(Vec::pop) {
            Some(field) => {
                field.offset = offset;
                offset += field.basic_type.size() as u32;
            }
            None => offset += 1,
        }
    }
    offset
}

/// How the collector must treat instances, and the offset of the field that this is about.
fn special_kind(boot_name: &[u8], fields: &[Field], inherited: Option<&Shape>) -> (ShapeKind, u32) {
    let offset_of = |name: &[u8]| fields.iter().find(|field| field.name() == name).map_or(0, |field| field.offset);
    let (kind, offset) = inherited.map_or((ShapeKind::Instance, 0), |shape| (shape.kind, shape.special_offset));
    match boot_name {
        b"java/lang/Class" | b"java/lang/ClassLoader" | b"jdk/internal/vm/Continuation" => {
            (ShapeKind::OwnerHolder, offset_of(b"vmOwner"))
        }
        b"java/lang/ref/Reference" => (ShapeKind::Weak, offset_of(b"referent")),
        b"java/lang/ref/SoftReference" => (ShapeKind::Soft, offset),
        b"java/lang/ref/FinalReference" => (ShapeKind::Final, offset),
        b"java/lang/ref/PhantomReference" => (ShapeKind::Phantom, offset),
        _ => (kind, offset),
    }
}
