//! Both verifiers against HotSpot's, on small methods: the verdicts, and the classes that are loaded to reach them.

use jvm_classfile::builder::{CodeBuilder, PoolBuilder};
use jvm_classfile::opcode::*;
use jvm_classfile::{Kind, VerifyFailure, known, version};

use crate::library::{Library, class_with_method};
use crate::stock::{Program, judge};

const VERSIONS: [u16; 3] = [version::JAVA_5, version::JAVA_6, version::JAVA_8];
const TYPES: [&str; 10] =
    ["I", "J", "F", "D", "Ljava/lang/Object;", "Ljava/lang/Error;", "[I", "[Z", "[[B", "[Ljava/lang/Error;"];

/// A method that pushes its arguments and then runs `code`.
fn method(
    major: u16,
    parameters: &[&str],
    result: &str,
    code: impl FnOnce(&mut CodeBuilder, &mut PoolBuilder),
) -> Vec<u8> {
    class_with_method(major, format!("({}){result}", parameters.concat()).as_bytes(), |pool| {
        let (mut builder, mut slot) = (CodeBuilder::new(), 0);
        for kind in parameters.iter().filter_map(|parameter| Kind::of(parameter.as_bytes())) {
            builder.load(kind, slot);
            slot += kind.slots() as u16;
        }
        code(&mut builder, pool);
        builder.finish(6, 6).unwrap()
    })
}

pub fn assert_verdicts_agree(cases: Vec<(String, Vec<u8>)>) {
    let (labels, classes): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let mut library = Library::default();
    let verdicts = labels.iter().zip(&classes).zip(judge("link", &classes));
    let differences = verdicts.filter_map(|((label, class), theirs)| {
        // After verifying them, HotSpot fails to map the frames of some subroutines.
        let (ours, theirs) = (library.verdict(class), if theirs == "LinkageError" { "linked" } else { &theirs });
        (!theirs.starts_with(ours)).then(|| format!("{label}: {:?}, but {theirs}", library.link(class)))
    });
    let differences: Vec<String> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn operands_are_judged_alike() {
    let mut cases = Vec::new();
    let opcodes = [
        ILOAD_1,
        DLOAD_0,
        IALOAD,
        AALOAD,
        BALOAD,
        LSTORE_0,
        ASTORE_0,
        IADD,
        LSHL,
        FNEG,
        D2F,
        I2B,
        DCMPL,
        IRETURN,
        ARRAYLENGTH,
        ATHROW,
        MONITORENTER,
    ];
    for major in [version::JAVA_5, version::JAVA_8] {
        for opcode in opcodes.into_iter().chain(POP..=SWAP) {
            for operands in TYPES.iter().flat_map(|&first| TYPES.map(|second| [first, second])) {
                let class = method(major, &operands, "V", |code, _| {
                    _ = code.bytes(&[opcode, RETURN][..if matches!(opcode, ATHROW | IRETURN) { 1 } else { 2 }])
                });
                cases.push((format!("{} of {operands:?} in {major}", name(opcode)), class));
            }
        }
    }
    assert_verdicts_agree(cases);
}

#[test]
fn assignments_are_judged_alike() {
    let classes = [
        "Ljava/lang/Object;",
        "Ljava/lang/Number;",
        "Ljava/lang/Long;",
        "Ljava/lang/Runnable;",
        "Ljava/io/Serializable;",
        "LAbsent;",
    ];
    let types: Vec<String> =
        classes.iter().chain(&["[I", "[J"]).flat_map(|&name| [name.to_owned(), format!("[{name}")]).collect();
    let mut library = Library::default();
    let pairs: Vec<_> = types.iter().flat_map(|from| types.iter().map(move |to| (from, to))).collect();
    let cases: Vec<_> =
        pairs.iter().map(|(from, to)| method(version::JAVA_8, &[from], to, |code, _| _ = code.op(ARETURN))).collect();
    for ((pair, class), theirs) in pairs.iter().zip(&cases).zip(judge("link", &cases)) {
        assert_eq!(library.link(class).is_ok(), theirs.starts_with("linked"), "{pair:?}");
        assert!(
            !theirs.starts_with("linked") || library.requested.iter().all(|name| theirs.contains(name)),
            "{pair:?}"
        );
    }
}

#[test]
fn structure_and_initialisation_are_judged_alike() {
    const OBJECT: &str = "Ljava/lang/Object;";
    let mut cases = Vec::new();
    let mut case =
        |label: &str, parameters: &[&str], result: &str, code: &dyn Fn(&mut CodeBuilder, &mut PoolBuilder)| {
            cases
                .extend(VERSIONS.map(|major| (format!("{label} in {major}"), method(major, parameters, result, code))));
        };
    let plain: [(&str, &[u8]); 14] = [
        ("underflow", &[POP, POP, RETURN]),
        ("overflow", &[LCONST_0, DUP2, DUP2, RETURN]),
        ("local out of range", &[LCONST_0, LSTORE, 5, RETURN]),
        ("half a long", &[LCONST_0, LSTORE_0, ISTORE_1, LLOAD_0, RETURN]),
        ("falls off the end", &[NOP]),
        ("jump outside", &[GOTO, 0x7f, 0xff]),
        ("jump into an instruction", &[SIPUSH, 0, RETURN, GOTO, 0xff, 0xff]),
        ("branch without a stack map", &[IFEQ, 0, 3, RETURN]),
        ("stack heights differ", &[IFEQ, 0, 4, ICONST_0, RETURN]),
        ("subroutine", &[JSR, 0, 4, RETURN, ASTORE_0, RET, 0]),
        ("return address loaded", &[JSR, 0, 4, RETURN, ASTORE_0, ALOAD_0, POP, RET, 0]),
        ("ret to an int", &[RET, 0]),
        ("cut-off instruction", &[SIPUSH, 0]),
        ("bad array type", &[NEWARRAY, 3, RETURN]),
    ];
    for (label, bytecode) in plain {
        case(label, &["I"], "V", &|code, _| _ = code.bytes(bytecode));
    }
    for (created, constructions) in [(known::OBJECT, 0), (known::OBJECT, 1), (known::OBJECT, 2), (known::STRING, 1)] {
        case(&format!("constructed {constructions} times"), &[], OBJECT, &|code, pool| {
            code.op_index(NEW, pool.class(created));
            for _ in 0..constructions {
                code.op(DUP).op_index(INVOKESPECIAL, pool.method(known::OBJECT, known::CONSTRUCTOR, b"()V", false));
            }
            code.op(ARETURN);
        });
    }
    case("constructed again after the constructor threw", &[], "V", &|code, pool| {
        let (constructor, again) = (pool.method(known::OBJECT, known::CONSTRUCTOR, b"()V", false), code.label());
        code.op_index(NEW, pool.class(known::OBJECT)).op(DUP).op(ASTORE_0);
        let start = code.position();
        let end = code.op_index(INVOKESPECIAL, constructor).position();
        code.op(RETURN).bind(again).op(ALOAD_0).op_index(INVOKESPECIAL, constructor).op(RETURN);
        code.handler(start..end, again, 0);
    });
    case("unreached invokespecial of a stranger", &[], "V", &|code, pool| {
        code.op(RETURN).op_index(INVOKESPECIAL, pool.method(known::STRING, b"length", b"()I", false)).op(RETURN);
    });
    for receiver in [OBJECT, "Ljava/lang/String;", "LT;", "[I"] {
        for opcode in [INVOKEVIRTUAL, INVOKESPECIAL] {
            case(&format!("{} of clone on {receiver}", name(opcode)), &[receiver], OBJECT, &|code, pool| {
                code.op_index(opcode, pool.method(known::OBJECT, b"clone", b"()Ljava/lang/Object;", false)).op(ARETURN);
            });
        }
    }
    for result in ["Ljava/lang/Number;", "Ljava/lang/Long;", "Ljava/lang/Comparable;"] {
        case(
            &format!("Long or Integer as {result}"),
            &["Ljava/lang/Long;", "Ljava/lang/Integer;", "I"],
            result,
            &|code, _| {
                let join = code.label();
                code.jump(IFEQ, join).op(SWAP).bind(join).op(ARETURN);
            },
        );
    }
    assert_verdicts_agree(cases);
}

#[test]
fn old_code_has_no_handler_at_its_start() {
    let class = method(version::JAVA_5, &[], "V", |code, _| {
        let start = code.label();
        code.bind(start).bytes(&[RETURN, RETURN]).handler(1..2, start, 0);
    });
    assert_verdicts_agree(vec![("unreached handler".into(), class)]);
}

#[test]
fn javac_output_loads_what_hotspot_loads() {
    let class = Program::compile("Victim", &[]).main_class();
    let mut library = Library::default();
    assert_eq!(library.link(&class), Ok(()));
    assert_eq!(judge("link", &[class]), [format!("linked {}", Vec::from_iter(library.requested).join(" "))]);
}

#[test]
fn a_rejection_names_the_types_and_the_place() {
    let class = method(version::JAVA_8, &["[[I"], "Ljava/lang/String;", |code, _| _ = code.op(ARETURN));
    let message = "Bad return type: 'int[][]' is not assignable to 'java/lang/String' in T.run([[I)Ljava/lang/String; at offset 2";
    assert_eq!(Library::default().link(&class), Err(VerifyFailure::Rejected(message.to_owned())));
}
