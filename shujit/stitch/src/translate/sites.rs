//! Instructions that name a constant. One that is not ready becomes a site:
//!
//! ```text
//! call guard      ; resolves and initialises; turns into `test eax, imm32` when both are done for good
//! ...             ; room for the instruction's largest form, which the guard writes once
//! ```

use std::sync::atomic::AtomicBool;

use jvm_abi::{ClassHeader, DISPLAY_DEPTH};
use jvm_classfile::{BasicType, Comparison, Instruction, Kind, version};
use jvm_runtime::resolve::Loadable;
use jvm_runtime::{Class, Field};

use super::operand::Operand;
use super::{CacheFull, Translator};
use crate::assembly::Part;
use crate::guards::Guards;
use crate::journal::Role;
use crate::link::Link;
use crate::stitched::Site;
use crate::table::{Flags, Op};

impl Translator<'_> {
    /// Translates an instruction that names a constant.
    pub(super) fn link(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        let is_ready = |link: &Link| link.awaited_class(self.method, instruction).is_none();
        if let Some(link) = Link::known(self.method, self.bci, instruction).filter(is_ready) {
            return self.linked(instruction, Some(link));
        }
        let (first_bci, entry) = (self.first_fused_bci(), self.draft.code.state);
        self.draft.code.add_with(Op::CallAddress, [self.tools.guards.entry(entry) as i64, 0, 0]);
        let starts = self.draft.code.lengths();
        self.draft.code.mark(starts[Part::Hot as usize] - Guards::BYTES, Role::Guard);
        self.linked(instruction, None)?;
        self.settle();
        let ends = self.draft.code.lengths();
        self.draft.sites.push(Site {
            offsets: starts.map(|start| start as u32),
            room: [0, 1].map(|part| (ends[part] - starts[part]) as u16),
            first_bci,
            bci: self.bci as u16,
            entry,
            exit: self.draft.code.state,
            is_written: AtomicBool::new(false),
        });
        Ok(())
    }

    /// With no link, it gives the largest code that any link can take without specialising.
    pub(super) fn linked(&mut self, instruction: Instruction<'static>, link: Option<Link>) -> Result<(), CacheFull> {
        use Instruction::*;
        let (field, class, callee, constant) = match link {
            Some(Link::Field(field)) => (Some(field), None, None, None),
            Some(Link::Class(class)) => (None, Some(class), None, None),
            Some(Link::Call(callee)) => (None, None, Some(callee), None),
            Some(Link::Constant(constant)) => (None, None, None, Some(constant)),
            None => (None, None, None, None),
        };
        let class_id = class.map_or(0, |class| class.id().into());
        match instruction {
            LoadConstant(index) => self.load_constant(index, constant),
            GetField(index) | PutField(index) if field.is_some() => {
                self.assuming_plain(|translator| translator.access_field(instruction, index, field))
            }
            GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => {
                self.access_field(instruction, index, field)
            }
            Invoke(kind, index) => self.call(Some(kind), index, callee)?,
            InvokeDynamic(index) => self.call(None, index, callee)?,
            New(_) => {
                self.settle();
                self.draft
                    .code
                    .add_with(Op::New, [class_id, class.map_or(0, |class| class.header.shape.size.into()), 0]);
            }
            NewObjectArray(_) => self.fuse(|source| Op::NewArray(BasicType::Object, source), class_id),
            NewMultiArray(_, dimensions) => {
                self.settle();
                self.draft.code.add_with(Op::NewMultiArray, [class_id, dimensions.into(), 0]);
            }
            CheckCast(_) => {
                self.test_subtype(class);
                self.draft.code.add_with(Op::ConfirmCast, [class_id, 0, 0]);
            }
            _ => self.test_subtype(class),
        }
        Ok(())
    }

    fn load_constant(&mut self, index: u16, constant: Option<Loadable>) {
        let kind = || self.method.pool().loadable_kind(index).expect("the code was verified");
        self.defer(match constant {
            Some(Loadable::Root(root)) => Operand::root(root),
            Some(Loadable::Bits(bits)) => Operand::constant(kind(), bits),
            None => Operand::largest(kind()),
        });
    }

    fn access_field(&mut self, instruction: Instruction<'_>, index: u16, field: Option<&'static Field>) {
        let content =
            field.map_or_else(|| BasicType::of(self.method.pool().descriptor(index)), |field| field.basic_type);
        let offset = field.map_or(0, |field| field.offset.into());
        match instruction {
            Instruction::GetField(_) => return self.fuse(|source| Op::GetField(content, source), offset),
            Instruction::PutField(_) => self.fuse(|source| Op::PutField(content, source), offset),
            Instruction::PutStatic(_) => self.fuse(|source| Op::PutStatic(content, source), offset),
            _ => {
                if let Some(value) = field.filter(|_| self.may_specialize).and_then(settled_value) {
                    return self.defer(value);
                }
                self.settle();
                return self.draft.code.add_with(Op::GetStatic(content), [offset, 0, 0]);
            }
        }
        if field.is_none_or(Field::is_volatile) {
            self.add(Op::Fence);
        }
    }

    /// `checkcast` and `instanceof`, which resolve nothing for null (JVMS 6.5).
    pub(super) fn test_class(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        self.apply(Op::TestNull);
        let is_null = self.draft.code.skip(Flags::Below);
        self.link(instruction)?;
        self.draft.code.land(is_null);
        if let Instruction::InstanceOf(_) = instruction {
            self.add(Op::Drop);
            let flags_for = |comparison| match comparison {
                Comparison::Eq => Some(Flags::NotEqual),
                Comparison::Ne => Some(Flags::Equal),
                _ => None,
            };
            if !self.fuse_branch(flags_for) {
                self.add(Op::PushEqual);
            }
        }
        Ok(())
    }

    fn test_subtype(&mut self, class: Option<&Class>) {
        let (id, depth) = class.map_or((0, DISPLAY_DEPTH), |class| (class.id(), class.header.depth as usize));
        let place = i64::from(ClassHeader::DISPLAY) + (depth * size_of::<u32>()) as i64;
        self.draft.code.add_with(Op::TestClass(depth < DISPLAY_DEPTH), [id.into(), place, 0]);
    }
}

/// The value of a static field that can no longer change.
fn settled_value(field: &Field) -> Option<Operand> {
    let class = field.class();
    // Older classes may assign their final fields in any method, and `System`'s streams change (JLS 17.5.4).
    let is_sealed = class.version.0 >= version::JAVA_9 && class.name != b"java/lang/System";
    let kind = field.basic_type.kind().filter(|_| field.is_final() && is_sealed && class.is_initialized())?;
    Some(match kind {
        Kind::Ref => Operand::root_at(field.offset),
        _ => Operand::constant(kind, field.static_bits()),
    })
}
