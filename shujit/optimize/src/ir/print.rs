//! A graph as text.

use std::fmt::{self, Display, Formatter};

use super::graph::{Graph, Value};
use super::op::{Op, Target};
use super::order::Order;

impl Display for Op {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Nothing => write!(out, "_"),
            Op::Alias => write!(out, "alias"),
            Op::Constant(bits) => write!(out, "{bits:#x}"),
            Op::Object(root) => write!(out, "object@{:x}", root.address),
            Op::Class(class) => write!(out, "{class}"),
            Op::State { resume, .. } => write!(out, "{resume:?}"),
            Op::Virtual(object) => write!(out, "virtual#{} {}", object.id, object.class.get()),
            Op::SameVirtual(id) => write!(out, "virtual#{id}"),
            Op::Sum(amount) => write!(out, "{amount} plus"),
            Op::Parameter(index) => write!(out, "parameter {index}"),
            Op::Phi => write!(out, "phi"),
            Op::Caught => write!(out, "caught"),
            Op::Binary(op) => write!(out, "{op:?}"),
            Op::Exact(op) => write!(out, "{op:?} exactly"),
            Op::Math(op) => write!(out, "{op:?}"),
            Op::Convert(to) => write!(out, "to {}", to.name()),
            Op::Compare(if_nan) => write!(out, "compare {if_nan}"),
            Op::Select(cond) => write!(out, "select {cond:?}"),
            Op::ClassOf => write!(out, "class of"),
            Op::Mirror => write!(out, "mirror"),
            Op::Mirrored => write!(out, "mirrored"),
            Op::Component => write!(out, "component"),
            Op::IsSubtype => write!(out, "is subtype"),
            Op::ArrayLength => write!(out, "length"),
            Op::Address => write!(out, "address"),
            Op::HasCreationHook => write!(out, "has creation hook"),
            Op::ThreadRoot(offset) => write!(out, "thread's root +{offset}"),
            Op::SetThreadRoot(offset) => write!(out, "set thread's root +{offset}"),
            Op::Load(access) => write!(out, "load {} +{}", access.stored.name(), access.offset),
            Op::Store(access) => write!(out, "store {} +{}", access.stored.name(), access.offset),
            Op::Atomic(atomic, access) => write!(out, "{atomic:?} +{}", access.offset),
            Op::Vector(kernel) => write!(out, "vector kernel {kernel}"),
            Op::Fence { is_full } => write!(out, "{}fence", if is_full { "full " } else { "" }),
            Op::New(class) | Op::NewArray(class) => write!(out, "new {class}"),
            Op::Box(cache) => write!(out, "box {}", cache.field.get().class()),
            Op::Lock => write!(out, "lock"),
            Op::Unlock => write!(out, "unlock"),
            Op::KeepAlive => write!(out, "keep alive"),
            Op::Call { target: Target::Direct(method), .. } => write!(out, "call {method}"),
            Op::Call { target: Target::Virtual(method) | Target::Interface(method), .. } => {
                write!(out, "dispatch {method}")
            }
            Op::Call { .. } => write!(out, "call the VM"),
            Op::Guard(cond, reason) => write!(out, "guard {reason:?} {cond:?}"),
            Op::MayFault => write!(out, "may fault"),
            Op::Poll => write!(out, "poll"),
            Op::LoopEntry { .. } => write!(out, "loop entry"),
            Op::Jump => write!(out, "jump"),
            Op::Branch(cond) => write!(out, "branch {cond:?}"),
            Op::Switch(_) => write!(out, "switch"),
            Op::Catch => write!(out, "catch"),
            Op::Return => write!(out, "return"),
            Op::Deoptimize(reason) => write!(out, "deoptimize {reason:?}"),
            Op::Unreachable => write!(out, "unreachable"),
        }
    }
}

impl Graph {
    /// A node with its inputs.
    pub fn describe(&self, value: Value) -> impl Display {
        fmt::from_fn(move |out| {
            write!(out, "v{} = {}", value.0, self[value].op)?;
            self.write_inputs(out, value)
        })
    }

    fn write_inputs(&self, out: &mut Formatter<'_>, value: Value) -> fmt::Result {
        for &input in self.inputs(value) {
            match self[input].op {
                op @ (Op::State { .. } | Op::Virtual(_) | Op::Sum(_)) => {
                    write!(out, " ({op}")?;
                    self.write_inputs(out, input)?;
                    write!(out, ")")?;
                }
                op if op.floats() => write!(out, " {op}")?,
                _ => write!(out, " v{}", input.0)?,
            }
        }
        Ok(())
    }
}

impl Display for Graph {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for &block in &Order::of(self).blocks {
            let names = |word: &str, blocks: &[super::Block]| {
                let list: String = blocks.iter().map(|block| format!(" b{}", block.0)).collect();
                if list.is_empty() { list } else { format!(" {word}{list}") }
            };
            let data = &self[block];
            let (before, after) = (names("from", &data.predecessors), names("to", &data.successors));
            writeln!(out, "b{} x{:.3}{before}{after}", block.0, data.frequency)?;
            for value in self.all_nodes(block) {
                let node = &self[value];
                write!(out, "  {}", self.describe(value))?;
                if node.state.exists() {
                    let name = jvm_classfile::mutf8::to_string(self.method_at(node.site).name());
                    write!(out, "  ; {name}@{}", node.site.bci)?;
                    self.write_inputs(out, node.state)?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}
