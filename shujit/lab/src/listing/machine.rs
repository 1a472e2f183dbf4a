//! Machine code as text, with names in place of the addresses that we know.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, SymbolResolver, SymbolResult};
use jvm_abi::Stub;
use jvm_runtime::Class;
use shujit_x64::Service;

use super::bytecode::{member_name, simple_name};

/// The stubs that compiled code calls.
const STUBS: [Stub; 5] = [Stub::CallRuntime, Stub::SelectInterface, Stub::IsSubtype, Stub::TryLock, Stub::TryUnlock];

/// By address, the names of classes, methods, static fields and slow paths.
pub struct Symbols(Rc<HashMap<usize, String>>);

impl Symbols {
    pub fn of(classes: &[&Class]) -> Self {
        let mut names = HashMap::new();
        names.extend(Service::ALL.iter().map(|service| (service.address(), format!("{service:?}"))));
        names.extend(STUBS.map(|stub| (stub.address(), format!("{stub:?}"))));
        for class in classes {
            let methods = class.methods.iter().map(|method| (method.address(), method.name()));
            let statics =
                class.fields.iter().filter(|field| field.is_static()).map(|field| (field.offset, field.name()));
            names.extend(
                methods.chain(statics).map(|(address, name)| (address as usize, member_name(class.name, name))),
            );
            names.insert(class.id() as usize, simple_name(class.name));
        }
        Self(Rc::new(names))
    }
}

struct Resolver {
    names: Rc<HashMap<usize, String>>,
    code: Range<usize>,
    own_names: HashMap<usize, &'static str>,
}

impl SymbolResolver for Resolver {
    fn symbol(&mut self, _: &Instruction, _: u32, _: Option<u32>, address: u64, _: u32) -> Option<SymbolResult<'_>> {
        let name = match address as usize {
            address if self.code.contains(&address) => offset_label(address - self.code.start),
            address if let Some(&name) = self.own_names.get(&address) => name.to_owned(),
            address => self.names.get(&address)?.clone(),
        };
        Some(SymbolResult::with_string(address, name))
    }
}

/// How a place in the method's code is written.
pub fn offset_label(offset: usize) -> String {
    format!("+{offset:02x}")
}

/// Reads the code of one method.
pub struct Disassembler {
    start: usize,
    bytes: Vec<u8>,
    formatter: IntelFormatter,
}

impl Disassembler {
    /// For `bytes` that run at `start`, and that know some addresses by `own_names`.
    pub fn new(start: usize, bytes: Vec<u8>, symbols: &Symbols, own_names: Vec<(usize, &'static str)>) -> Self {
        let (code, own_names) = (start..start + bytes.len(), own_names.into_iter().collect());
        let resolver = Resolver { names: symbols.0.clone(), code, own_names };
        let mut formatter = IntelFormatter::with_options(Some(Box::new(resolver)), None);
        let options = formatter.options_mut();
        options.set_space_after_operand_separator(true);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_uppercase_hex(false);
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        Self { start, bytes, formatter }
    }

    /// The instructions at these addresses, each with its offset in the method.
    pub fn read(&mut self, addresses: Range<usize>) -> Vec<(usize, String)> {
        let bytes = &self.bytes[addresses.start - self.start..addresses.end - self.start];
        let decoder = Decoder::with_ip(u64::BITS, bytes, addresses.start as u64, DecoderOptions::NONE);
        let line = |instruction: Instruction| {
            let mut text = String::new();
            self.formatter.format(&instruction, &mut text);
            (instruction.ip() as usize - self.start, text)
        };
        decoder.into_iter().map(line).collect()
    }

    /// [`Disassembler::read`], for words of data.
    pub fn read_data(&self, addresses: Range<usize>) -> Vec<(usize, String)> {
        let offsets = addresses.start - self.start..addresses.end - self.start;
        let words = self.bytes[offsets.clone()].as_chunks().0.iter().map(|&word| usize::from_le_bytes(word));
        let text = |word: usize| match word.checked_sub(self.start).filter(|&offset| offset < self.bytes.len()) {
            Some(offset) => format!("dq {}", offset_label(offset)),
            None => format!("dq {word:#x}"),
        };
        offsets.step_by(size_of::<usize>()).zip(words.map(text)).collect()
    }
}
