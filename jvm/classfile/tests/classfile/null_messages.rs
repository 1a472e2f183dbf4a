//! The messages of `NullPointerException`s, against the stock `java`'s.

use jvm_classfile::{ClassFile, instructions, null_pointer_message};

use crate::library::bodies;
use crate::stock::Program;

#[test]
fn messages_match_with_and_without_local_names() {
    for debug_option in ["-g", "-g:lines"] {
        let program = Program::compile("Nulls", &[debug_option]);
        let bytes = program.main_class();
        let class = ClassFile::parse(&bytes).unwrap();
        let pool = class.pool();
        let (method, code) = bodies(&class).find(|(method, _)| pool.utf8(method.name) == b"fail").unwrap();
        let reports = program.run(&[], &[]);
        assert_eq!(reports.len(), 32);
        for report in reports {
            // A stack trace gives the line but not the instruction.
            let (line, expected) = report.split_once(' ').unwrap();
            let on_line = instructions(code.bytecode).filter(|&(bci, _)| code.line_at(pool, bci) == line.parse().ok());
            let messages =
                on_line.map(|(bci, _)| null_pointer_message(pool, code, pool.utf8(method.descriptor), false, bci));
            let messages: Vec<String> = messages.flatten().collect();
            assert!(expected == "null" || messages.iter().any(|ours| ours == expected), "{report}: {messages:#?}");
        }
    }
}
