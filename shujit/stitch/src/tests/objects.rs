//! The snippets that touch objects, against the runtime's accessors.

use jvm_abi::ClassHeader;
use jvm_classfile::{BasicType, Kind};
use jvm_heap::Ref;
use jvm_heap::layout::{ARRAY_BASE, CARD_DIRTY, CARD_SHIFT, CARD_TABLE};
use jvm_runtime::{Class, Obj, Thread, arithmetic, element_address, known, load_bits, store_bits};

use super::bare_vm::with_vm;
use super::bench::{Trial, Typed, expect, expect_fused};
use super::values::edge_values;
use crate::assembly::Assembly;
use crate::table::{Finite, Function, Op, Source};

const LENGTH: u64 = 5;
const INDEX: u64 = 3;

fn array_class(thread: &mut Thread, element: BasicType) -> &'static Class {
    let component = if element == BasicType::Object { known::CLONEABLE.loaded() } else { Class::primitive(element) };
    thread.array_class(component).unwrap()
}

fn new_array(thread: &mut Thread, element: BasicType) -> Typed {
    let class = array_class(thread, element);
    (Kind::Ref, Obj::bits(thread.allocate_array(class, LENGTH as i32).unwrap()))
}

fn element_types() -> impl Iterator<Item = BasicType> {
    BasicType::PRIMITIVES.into_iter().chain([BasicType::Object])
}

/// The card of an address in the heap.
fn card(address: usize) -> *mut u8 {
    (CARD_TABLE + (address >> CARD_SHIFT)) as *mut u8
}

/// Checks a snippet that stores the last operand at `address`, as `content`.
fn expect_store(
    thread: &mut Thread,
    choose: impl Fn(Source) -> Op,
    extra: i64,
    operands: &[Typed],
    content: BasicType,
    address: usize,
) {
    let (value, is_in_heap) = (operands[operands.len() - 1].1, operands.len() > 1);
    let add = |code: &mut Assembly, source, argument| {
        // SAFETY: the place is for this type, and no other thread uses it or its card.
        unsafe {
            store_bits(address, content, if content == BasicType::Object { 0 } else { !value });
            is_in_heap.then(|| card(address).write(0));
        }
        code.add_with(choose(source), [argument, extra, 0]);
    };
    // SAFETY: as above.
    Trial { operands, sources: Source::ALL, results: 0 }.run(thread, add, |_, _, way| unsafe {
        assert_eq!(load_bits(address, content), arithmetic::narrow(content, value), "{:?} {way:?}", choose(way.1));
        assert!(!(is_in_heap && content == BasicType::Object && value != 0) || card(address).read() == CARD_DIRTY);
    });
}

#[test]
fn fields_and_elements_keep_what_is_stored() {
    with_vm(|thread, _| {
        let booleans = Class::primitive_array(BasicType::Boolean).id().into();
        let fixed = known::OBJECT.loaded().owner.allocate(size_of::<u64>(), size_of::<u64>());
        for content in element_types() {
            let (array, index) = (new_array(thread, content), (Kind::Int, INDEX));
            let address = element_address(Ref(array.1 as u32), content, INDEX as usize);
            let offset = (ARRAY_BASE + INDEX as usize * content.size()) as i64;
            let values = if content == BasicType::Object {
                vec![(Kind::Ref, 0), array]
            } else {
                edge_values(content.kind().unwrap())
            };
            for value in values {
                let stored = [arithmetic::narrow(content, value.1)];
                expect_store(thread, |source| Op::PutField(content, source), offset, &[array, value], content, address);
                expect_fused(thread, |source| Op::GetField(content, source), offset, &[array], &stored);
                expect_store(thread, |source| Op::PutStatic(content, source), fixed as i64, &[value], content, fixed);
                expect(thread, &[Op::Fence, Op::GetStatic(content)], [fixed as i64, 0, 0], &[], &stored);
                // `Boolean` stands for either sort of array.
                for element in [content].into_iter().chain((content == BasicType::Byte).then_some(BasicType::Boolean)) {
                    expect_store(
                        thread,
                        |source| Op::ArrayStore(element, source),
                        booleans,
                        &[array, index, value],
                        content,
                        address,
                    );
                }
                expect_fused(thread, |source| Op::ArrayLoad(content, source), 0, &[array, index], &stored);
            }
            expect_fused(thread, Op::ArrayLength, 0, &[array], &[LENGTH]);
        }
    });
}

#[test]
fn allocation_takes_what_the_collector_counts() {
    with_vm(|thread, _| {
        let check = |class: &'static Class, length| {
            move |thread: &Thread, results: &[u64], way| {
                // SAFETY: allocated just now.
                let object = unsafe { thread.assume(Ref(results[0] as u32)) };
                assert!(object.class() == class && (!class.is_array() || object.length() as u64 == length), "{way:?}");
                assert_eq!(object.raw().address() + object.size(), thread.context.tlab.top.get(), "{class} {way:?}");
            }
        };
        for (element, length) in element_types().flat_map(|element| [0, 1, LENGTH].map(|length| (element, length))) {
            let class = array_class(thread, element);
            Trial { operands: &[(Kind::Int, length)], sources: Source::ALL, results: 1 }.run(
                thread,
                |code, source, argument| code.add_with(Op::NewArray(element, source), [argument, class.id().into(), 0]),
                check(class, length),
            );
        }
        let class = known::STRING.loaded();
        Trial { operands: &[], sources: &[Source::Stack], results: 1 }.run(
            thread,
            |code, _, _| code.add_with(Op::New, [class.id().into(), class.header.shape.size.into(), 0]),
            check(class, 0),
        );
    });
}

#[test]
fn class_tests_agree_with_the_runtime() {
    with_vm(|thread, _| {
        let (array, class) = (new_array(thread, BasicType::Int), Class::primitive_array(BasicType::Int));
        for other in [
            known::OBJECT.loaded(),
            known::STRING.loaded(),
            known::CLONEABLE.loaded(),
            array_class(thread, BasicType::Long),
        ] {
            let depth = other.header.depth as usize;
            let arguments = [other.id().into(), i64::from(ClassHeader::DISPLAY) + 4 * depth as i64, 0];
            let ops = [Op::TestNull, Op::TestClass(depth < other.header.display.len()), Op::Drop, Op::PushEqual];
            expect(thread, &ops, arguments, &[array], &[class.is_subtype_of(other).into()]);
        }
        let mirror = Obj::bits(class.mirror().obj(thread));
        expect(thread, &[Op::Apply(Function::ClassOf, Kind::Ref)], [0; 3], &[array], &[mirror]);
    });
}

#[test]
fn monitors_are_taken_and_released() {
    with_vm(|thread, _| {
        let lock = new_array(thread, BasicType::Int);
        expect_fused(thread, Op::MonitorEnter, 0, &[lock], &[]);
        // SAFETY: nothing has collected.
        assert!(thread.holds_monitor(unsafe { thread.assume(Ref(lock.1 as u32)) }));
        expect_fused(thread, Op::MonitorExit, 0, &[lock], &[]);
        assert!(thread.lock_entries().is_empty());
    });
}
