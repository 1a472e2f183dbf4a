//! The constant pool (JVMS 4.4), read in place through a table of offsets.

use super::error::FormatError;
use super::read::{self, Parsed, u2_at};
use super::tag;

/// The offset of an unusable entry. No real entry starts there: the magic number does.
const UNUSABLE: u32 = 0;
const MAJOR_VERSION_OFFSET: usize = 6;

/// A reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// The index of a Class constant.
    pub class: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_interface: bool,
}

/// A dynamic constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into the `BootstrapMethods` attribute.
    pub bootstrap: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// An entry, with its references to text followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(&'a [u8]),
    String(&'a [u8]),
    Field(MemberRef<'a>),
    Method(MemberRef<'a>),
    InterfaceMethod(MemberRef<'a>),
    NameAndType { name: &'a [u8], descriptor: &'a [u8] },
    MethodHandle { kind: u8, reference: u16 },
    MethodType(&'a [u8]),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(&'a [u8]),
    Package(&'a [u8]),
}

/// A view of a class's constants.
///
/// Accessors that return no `Option` trust the index to name an entry of the right tag, as the format check and
/// the verifier ensure; otherwise they panic or return nonsense.
#[derive(Clone, Copy)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    offsets: &'a [u32],
}

impl<'a> ConstantPool<'a> {
    /// Joins a class's bytes to the `pool_offsets` that parsing them gave.
    #[inline]
    pub fn new(bytes: &'a [u8], offsets: &'a [u32]) -> ConstantPool<'a> {
        ConstantPool { bytes, offsets }
    }

    /// One more than the highest index.
    #[inline]
    pub fn len(self) -> usize {
        self.offsets.len()
    }

    /// One more than the highest index of an entry that stands for anything but text. Compilers put much text last.
    pub fn resolvable_len(self) -> usize {
        (0..self.len()).rfind(|&index| self.tag(index as u16) != tag::UTF8).map_or(0, |last| last + 1)
    }

    /// Whether no index is usable.
    pub fn is_empty(self) -> bool {
        self.len() <= 1
    }

    /// The major version of the class that it belongs to.
    #[inline]
    pub fn major_version(self) -> u16 {
        u2_at(self.bytes, MAJOR_VERSION_OFFSET)
    }

    /// The entry's [`tag`], for any index.
    #[inline]
    pub fn tag(self, index: u16) -> u8 {
        match self.offsets.get(usize::from(index)) {
            None | Some(&UNUSABLE) => tag::UNUSABLE,
            Some(&offset) => self.bytes[offset as usize],
        }
    }

    /// The entry at any index; `None` if it is unusable or refers to an entry of the wrong tag.
    #[inline]
    pub fn get(self, index: u16) -> Option<Constant<'a>> {
        let text = || self.get_utf8(self.operand(index, 0));
        let has_name_and_type = || self.get_name_and_type(self.operand(index, 1)).is_some();
        let member =
            || (self.tag(self.operand(index, 0)) == tag::CLASS && has_name_and_type()).then(|| self.member(index));
        let dynamic = || has_name_and_type().then(|| self.dynamic(index));
        Some(match self.tag(index) {
            tag::UTF8 => Constant::Utf8(self.utf8(index)),
            tag::INTEGER => Constant::Integer(i32::from_be_bytes(self.payload(index))),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(self.payload(index))),
            tag::LONG => Constant::Long(i64::from_be_bytes(self.payload(index))),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(self.payload(index))),
            tag::CLASS => Constant::Class(text()?),
            tag::STRING => Constant::String(text()?),
            tag::FIELD => Constant::Field(member()?),
            tag::METHOD => Constant::Method(member()?),
            tag::INTERFACE_METHOD => Constant::InterfaceMethod(member()?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.get_name_and_type(index)?;
                Constant::NameAndType { name, descriptor }
            }
            tag::METHOD_HANDLE => {
                let [kind] = self.payload(index);
                Constant::MethodHandle { kind, reference: self.handle_reference(index) }
            }
            tag::METHOD_TYPE => Constant::MethodType(text()?),
            tag::DYNAMIC => Constant::Dynamic(dynamic()?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(dynamic()?),
            tag::MODULE => Constant::Module(text()?),
            tag::PACKAGE => Constant::Package(text()?),
            _ => return None,
        })
    }

    /// The text at any index, if it is a Utf8 entry.
    #[inline]
    pub fn get_utf8(self, index: u16) -> Option<&'a [u8]> {
        (self.tag(index) == tag::UTF8).then(|| self.utf8(index))
    }

    /// The name at any index, if it is a sound Class entry.
    #[inline]
    pub fn get_class_name(self, index: u16) -> Option<&'a [u8]> {
        if self.tag(index) == tag::CLASS { self.get_utf8(self.operand(index, 0)) } else { None }
    }

    /// The text of a Utf8 entry.
    #[inline]
    pub fn utf8(self, index: u16) -> &'a [u8] {
        let start = self.payload_offset(index);
        &self.bytes[start + 2..][..u2_at(self.bytes, start).into()]
    }

    /// The name in a Class entry.
    #[inline]
    pub fn class_name(self, index: u16) -> &'a [u8] {
        self.utf8(self.operand(index, 0))
    }

    /// The name and descriptor in a NameAndType entry.
    #[inline]
    pub fn name_and_type(self, index: u16) -> (&'a [u8], &'a [u8]) {
        (self.utf8(self.operand(index, 0)), self.utf8(self.operand(index, 1)))
    }

    /// A Field, Method or InterfaceMethod entry.
    #[inline]
    pub fn member(self, index: u16) -> MemberRef<'a> {
        let (name, descriptor) = self.name_and_type(self.operand(index, 1));
        let is_interface = self.tag(index) == tag::INTERFACE_METHOD;
        MemberRef { class: self.member_class(index), name, descriptor, is_interface }
    }

    /// The class constant that a Field, Method or InterfaceMethod entry names.
    #[inline]
    pub fn member_class(self, index: u16) -> u16 {
        self.operand(index, 0)
    }

    /// The NameAndType constant that a member's or a dynamic entry names.
    pub fn name_and_type_index(self, index: u16) -> u16 {
        self.operand(index, 1)
    }

    /// A Dynamic or InvokeDynamic entry.
    #[inline]
    pub fn dynamic(self, index: u16) -> DynamicRef<'a> {
        let (name, descriptor) = self.name_and_type(self.operand(index, 1));
        DynamicRef { bootstrap: self.operand(index, 0), name, descriptor }
    }

    /// The descriptor of a member, dynamic constant or call site.
    #[inline]
    pub fn descriptor(self, index: u16) -> &'a [u8] {
        self.utf8(self.descriptor_index(index))
    }

    /// The index of the text of [`ConstantPool::descriptor`].
    #[inline]
    pub(crate) fn descriptor_index(self, index: u16) -> u16 {
        self.operand(self.operand(index, 1), 1)
    }

    /// The entry's first or second two-byte operand.
    #[inline]
    pub(crate) fn operand(self, index: u16, position: usize) -> u16 {
        u2_at(self.bytes, self.payload_offset(index) + 2 * position)
    }

    /// The member that a MethodHandle entry names.
    pub(crate) fn handle_reference(self, index: u16) -> u16 {
        u2_at(self.bytes, self.payload_offset(index) + 1)
    }

    /// The bytes of the entry at any index, from its tag on.
    pub(crate) fn entry(self, index: u16) -> Option<&'a [u8]> {
        let length = payload_length(self.tag(index), self.bytes.get(self.payload_offset(index)..)?)?;
        Some(&self.bytes[self.payload_offset(index) - 1..][..=length])
    }

    fn get_name_and_type(self, index: u16) -> Option<(&'a [u8], &'a [u8])> {
        if self.tag(index) != tag::NAME_AND_TYPE {
            return None;
        }
        Some((self.get_utf8(self.operand(index, 0))?, self.get_utf8(self.operand(index, 1))?))
    }

    #[inline]
    fn payload_offset(self, index: u16) -> usize {
        self.offsets[usize::from(index)] as usize + 1
    }

    fn payload<const LENGTH: usize>(self, index: u16) -> [u8; LENGTH] {
        *self.bytes[self.payload_offset(index)..].first_chunk().expect("parsing measured the entry")
    }
}

/// Finds where each entry starts. `input` is the tail of a file of `file_length` bytes.
pub(super) fn scan(input: &[u8], file_length: usize) -> Parsed<'_, Vec<u32>> {
    let fail = |message: String| Err(nom::Err::Failure(FormatError::new(message)));
    let (mut input, count) = read::u2(input)?;
    if count == 0 {
        return fail("Illegal constant pool size 0".to_owned());
    }
    let mut offsets = vec![UNUSABLE; count.into()];
    let mut index = 1;
    while index < offsets.len() {
        offsets[index] = (file_length - input.len()) as u32;
        let (payload, entry_tag) = read::u1(input)?;
        let Some(length) = payload_length(entry_tag, payload) else {
            return fail(format!("Unknown constant tag {entry_tag}"));
        };
        (input, _) = read::bytes(payload, length)?;
        index += tag::slots(entry_tag);
    }
    if index > offsets.len() {
        return fail(format!("Invalid constant pool entry {}", count - 1));
    }
    Ok((input, offsets))
}

/// How many bytes follow an entry's tag, which may be more than `payload` has; `None` if the tag is unknown.
#[inline]
pub(crate) fn payload_length(entry_tag: u8, payload: &[u8]) -> Option<usize> {
    Some(match entry_tag {
        tag::UTF8 => 2 + read::u2(payload).map_or(0, |(_, length)| length.into()),
        tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => 2,
        tag::METHOD_HANDLE => 3,
        tag::INTEGER | tag::FLOAT | tag::FIELD..=tag::NAME_AND_TYPE | tag::DYNAMIC | tag::INVOKE_DYNAMIC => 4,
        tag::LONG | tag::DOUBLE => 8,
        _ => return None,
    })
}
