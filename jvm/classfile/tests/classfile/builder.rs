//! What the builder writes, read back; and the readers of attributes.

use jvm_classfile::attribute::{self, BootstrapMethod};
use jvm_classfile::builder::{ClassBuilder, CodeBuilder};
use jvm_classfile::{
    ClassFile, Code, Constant, Instruction, Kind, check_format, instructions, known, opcode, reference_kind,
};

#[test]
fn instructions_read_back() {
    let mut code = CodeBuilder::new();
    let (start, end) = (code.label(), code.label());
    code.bind(start).push_int(-1).push_int(-128).push_int(300).load(Kind::Double, 7).store(Kind::Ref, 1000);
    code.switch(&[(i32::MAX - 1, start), (i32::MAX, end)], start).switch(&[(i32::MIN, end), (5, start)], end).bind(end);
    let end = code.position();
    code.return_value(Some(Kind::Float));
    let body = code.finish(0, 0).unwrap();
    let decoded: Vec<_> =
        instructions(Code::parse(&body).unwrap().bytecode).map(|(_, instruction)| instruction).collect();

    use Instruction::*;
    let [simple @ .., Switch(table), Switch(lookup), Return(Some(Kind::Float))] = decoded.as_slice() else {
        panic!("{decoded:?}")
    };
    assert_eq!(simple, [PushInt(-1), PushInt(-128), PushInt(300), Load(Kind::Double, 7), Store(Kind::Ref, 1000)]);
    assert!(table.is_table() && !lookup.is_table());
    let keys = [i32::MIN, 5, i32::MAX - 1, i32::MAX];
    assert_eq!(keys.map(|key| table.target_of(key)), [0, 0, 0, end]);
    assert_eq!(keys.map(|key| lookup.target_of(key)), [end, 0, end, end]);
    assert_eq!([opcode::DUP2_X1, u8::MAX].map(opcode::name), ["dup2_x1", "illegal"]);
}

#[test]
fn constants_and_bootstrap_methods_read_back() {
    let mut class = ClassBuilder::new(0, b"T", known::OBJECT);
    let (long, text) = (class.pool.long(-5), class.pool.string(b"text"));
    assert_eq!(class.pool.long(-5), long);
    let method = class.pool.method(b"T", b"link", b"()V", false);
    let handle = class.pool.method_handle(reference_kind::INVOKE_STATIC, method);
    class.bootstrap_method(handle, &[text]);
    let second = class.bootstrap_method(handle, &[long, text]);
    let site = class.pool.dynamic(second, b"site", b"()I");
    let bytes = class.finish().unwrap();

    let class = ClassFile::parse(&bytes).unwrap();
    let pool = class.pool();
    assert_eq!(check_format(&class), Ok(()));
    assert_eq!(
        [long, long + 1, text].map(|index| pool.get(index)),
        [Some(Constant::Long(-5)), None, Some(Constant::String(b"text"))]
    );
    let table = class.attributes.find(pool, b"BootstrapMethods").unwrap();
    assert_eq!(
        attribute::bootstrap_method(table, pool.dynamic(site).bootstrap),
        BootstrapMethod { handle, arguments: vec![long, text] }
    );
}

#[test]
fn annotations_are_listed_however_deep_their_values_nest() {
    let mut class = ClassBuilder::new(0, b"T", known::OBJECT);
    let [first, second] = [b"LFirst;".as_slice(), b"LSecond;"].map(|text| class.pool.utf8(text) as u8);
    let bytes = class.finish().unwrap();
    let array_of_one_annotation = [b'[', 0, 1, b'@', 0, second, 0, 1, 0, 0];
    let body = [
        &[0, 2, 0, first, 0, 1, 0, 0],
        &array_of_one_annotation.repeat(100_000)[..],
        &[b'e', 0, 0, 0, 0],
        &[0, second, 0, 0],
    ]
    .concat();
    let class = ClassFile::parse(&bytes).unwrap();
    assert!(attribute::annotation_types(class.pool(), &body).eq([b"LFirst;".as_slice(), b"LSecond;"]));
}

#[test]
fn overflowing_the_format_is_an_error() {
    let mut class = ClassBuilder::new(0, b"T", known::OBJECT);
    (0..1 << 16).for_each(|value| _ = class.pool.integer(value));
    assert_eq!(class.finish().unwrap_err().to_string(), "Too many constants");
    let mut code = CodeBuilder::new();
    let start = code.label();
    code.bind(start).bytes(&[opcode::NOP; 40_000]).jump(opcode::GOTO, start);
    assert_eq!(code.finish(0, 0).unwrap_err().to_string(), "Jump too far");
}
