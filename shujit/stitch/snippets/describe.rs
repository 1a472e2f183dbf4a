//! Which description each snippet has. A snippet's own arguments follow its source's, if it has a source.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use crate::op::{Function, Op, Source};
use crate::operands::is_floating;
use crate::snippet::{RCX, Snippet};
use crate::{arithmetic, control, counting, hooked, moves, objects, shortcuts};

/// Assembles `op`, unless it is a combination that means nothing.
pub fn describe(snippet: &mut Snippet, op: Op) -> bool {
    if !has_meaning(op) {
        return false;
    }
    match op {
        Op::Become(state) => snippet.change_state(state),
        Op::Push(kind, source) => moves::push(snippet, kind, source),
        Op::Store(kind, source, local) => moves::store(snippet, kind, source, local),
        Op::Increment(local, amount) => moves::increment(snippet, local, amount),
        Op::Drop => moves::drop(snippet),
        Op::Duplicate(false) => moves::duplicate(snippet),
        Op::Duplicate(true) => moves::tuck(snippet, 2, 0),
        Op::Tuck(is_pair, under_pair) => moves::tuck(snippet, 1 + usize::from(is_pair), 1 + usize::from(under_pair)),
        Op::Swap => moves::swap(snippet),

        Op::Binary(kind, operator, source) => arithmetic::binary(snippet, kind, operator, source),
        Op::Negate(kind) => arithmetic::negate(snippet, kind),
        Op::Convert(from, to) => arithmetic::convert(snippet, from, to),
        Op::Apply(Function::Identity, _) => {}
        Op::Apply(Function::ClassOf, _) => objects::class_of(snippet),
        Op::Apply(Function::CurrentThread, _) => objects::current_thread(snippet),
        Op::Apply(function, kind) => arithmetic::apply(snippet, function, kind),
        Op::Compare(kind, is_reversed, source) => arithmetic::compare(snippet, kind, is_reversed, source),
        Op::Test(source) => arithmetic::test(snippet, source),
        Op::Order(kind, is_reversed) => arithmetic::order(snippet, kind, is_reversed),
        Op::PushEqual => arithmetic::push_equal(snippet),

        Op::GetField(content, source) => objects::get_field(snippet, content, source),
        Op::PutField(content, source) => objects::put_field(snippet, content, source),
        Op::GetStatic(content) => objects::get_static(snippet, content),
        Op::PutStatic(content, source) => objects::put_static(snippet, content, source),
        Op::Fence => objects::fence(snippet),
        Op::ArrayLength(source) => objects::array_length(snippet, source),
        Op::ArrayLoad(element, source) => objects::array_load(snippet, element, source),
        Op::ArrayStore(element, source) => objects::array_store(snippet, element, source),
        Op::TestHooked => hooked::test_hooked(snippet),
        Op::AskHook(access) => hooked::ask_hook(snippet, access),
        Op::New => objects::new_instance(snippet),
        Op::NewArray(element, source) => objects::new_array(snippet, element, source),
        Op::NewMultiArray => objects::new_multi_array(snippet),
        Op::TestNull => objects::test_null(snippet),
        Op::TestClass(is_in_display) => objects::test_class(snippet, is_in_display),
        Op::ConfirmCast => objects::confirm_cast(snippet),
        Op::MonitorEnter(source) => objects::monitor_enter(snippet, source),
        Op::MonitorExit(source) => objects::monitor_exit(snippet, source),
        Op::FinishConstruction(source) => objects::finish_construction(snippet, source),

        Op::Throw(source) => control::throw(snippet, source),
        Op::Enter => control::enter(snippet),
        Op::Parameter(passing) => control::parameter(snippet, passing),
        Op::Reserve(bytes) => control::reserve(snippet, bytes),
        Op::ResetStack => control::reset_stack(snippet),
        Op::Poll => control::poll(snippet),
        Op::PollFor => control::poll_for(snippet),
        Op::TestLimit => control::test_limit(snippet),
        Op::CopyLocals => control::copy_locals(snippet),
        Op::CopyOperands => control::copy_operands(snippet),
        Op::Argument(passing, kind, source) => control::argument(snippet, passing, kind, source),
        Op::CheckReceiver => control::check_receiver(snippet),
        Op::CallMethod(has_result) => control::call_method(snippet, has_result),
        Op::CallCached(has_result) => control::call_cached(snippet, has_result),
        Op::Shortcut(shortcut) => shortcuts::shortcut(snippet, shortcut),
        Op::Return(result, source) => control::leave(snippet, result, source),
        Op::CallAddress => control::call_address(snippet),
        Op::JumpAddress => control::jump_address(snippet),
        Op::Branch(flags, distance) => snippet.branch(flags, distance),
        Op::TakeKey(source) => snippet.take_into(RCX, Kind::Int, source),
        Op::CompareKey(key) => control::compare_key(snippet, key),
        Op::ShiftKey => control::shift_key(snippet),
        Op::JumpByKey => control::jump_by_key(snippet),
        Op::SpillUnderReturn => control::spill_under_return(snippet),
        Op::Resume => control::resume(snippet),

        Op::Count => counting::count(snippet),
        Op::Tick => counting::tick(snippet),
        Op::NoteClass(is_third) => counting::note_class(snippet, is_third),
        Op::DropFrame => counting::drop_frame(snippet),
    }
    true
}

/// Whether an operand of this kind, or `None` for void, can come from `source`.
fn supplies(source: Source, kind: Option<Kind>) -> bool {
    kind.is_some_and(|kind| match source {
        Source::Wide => kind.is_wide(),
        Source::Root => kind == Kind::Ref,
        Source::Constant => kind != Kind::Ref,
        _ => true,
    })
}

fn has_meaning(op: Op) -> bool {
    use BinaryOp::{Add, Div, Mul, Rem, Sub};
    let is_integral = |kind| matches!(kind, Kind::Int | Kind::Long);
    match op {
        Op::Push(_, Source::Stack) | Op::Negate(Kind::Ref) => false,
        Op::Push(kind, source) | Op::Store(kind, source, _) | Op::Argument(_, kind, source) => {
            supplies(source, Some(kind))
        }
        Op::Binary(kind, operator, source) => {
            (is_integral(kind) || (is_floating(kind) && matches!(operator, Add | Sub | Mul | Div | Rem)))
                && supplies(source, Some(if operator.is_shift() { Kind::Int } else { kind }))
        }
        Op::Convert(from, BasicType::Byte | BasicType::Char | BasicType::Short) => from == Kind::Int,
        Op::Convert(_, BasicType::Boolean | BasicType::Object | BasicType::Void) => false,
        Op::Convert(from, to) => from != Kind::Ref && to.kind() != Some(from),
        Op::Apply(Function::SquareRoot, kind) => kind == Kind::Double,
        Op::Apply(Function::Identity | Function::Absolute, kind) => kind != Kind::Ref,
        Op::Apply(Function::ClassOf | Function::CurrentThread, kind) => kind == Kind::Ref,
        Op::Apply(_, kind) => is_integral(kind),
        Op::Compare(kind, is_reversed, source) => (is_floating(kind) || !is_reversed) && supplies(source, Some(kind)),
        Op::Order(kind, is_reversed) => is_floating(kind) || (kind == Kind::Long && !is_reversed),
        Op::Return(BasicType::Void, source) => source == Source::Stack,
        Op::GetStatic(content) => content != BasicType::Void,
        Op::GetField(content, source) => content != BasicType::Void && supplies(source, Some(Kind::Ref)),
        Op::ArrayLoad(element, source) | Op::NewArray(element, source) => {
            element != BasicType::Void && supplies(source, Some(Kind::Int))
        }
        Op::PutField(content, source)
        | Op::PutStatic(content, source)
        | Op::ArrayStore(content, source)
        | Op::Return(content, source) => supplies(source, content.kind()),
        _ => true,
    }
}
