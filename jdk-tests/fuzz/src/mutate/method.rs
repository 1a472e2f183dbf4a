//! A method as a list of steps, which name each other by number and not by offset.

use std::ops::Range;

use jvm_classfile::builder::CodeBuilder;
use jvm_classfile::opcode::*;
use jvm_classfile::{Code, ConstantPool, Instruction};

use super::frames::{self, Frame, Item};

const STACK_MAP: &[u8] = b"StackMapTable";
/// Metered code makes arrays shorter than this.
const ARRAY_LIMIT: i16 = 41;

/// An instruction.
#[derive(Clone, Default)]
pub struct Step {
    /// Only the opcode, if it has targets.
    pub bytes: Vec<u8>,
    /// A switch's default comes first.
    pub targets: Vec<usize>,
    pub keys: Vec<i32>,
    pub frame: Option<Frame>,
}

impl Step {
    pub fn plain(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), ..Self::default() }
    }

    pub fn jump(opcode: u8, target: usize) -> Self {
        Self { targets: vec![target], ..Self::plain(&[opcode]) }
    }
}

/// A row of the exception table.
#[derive(Clone)]
pub struct Guard {
    pub steps: Range<usize>,
    pub target: usize,
    pub catch_type: u16,
}

/// A method's body. It has at least one step.
#[derive(Clone)]
pub struct Method {
    pub max_stack: u16,
    pub max_locals: u16,
    pub steps: Vec<Step>,
    pub guards: Vec<Guard>,
}

impl Method {
    pub(super) fn read(pool: ConstantPool<'_>, code: Code<'_>) -> Option<Self> {
        let (mut starts, mut decoded) = (vec![0], Vec::new());
        while let Some(&bci) = starts.last().filter(|&&bci| bci < code.bytecode.len()) {
            let (instruction, next) = Instruction::try_decode(code.bytecode, bci)?;
            decoded.push((instruction, &code.bytecode[bci..next]));
            starts.push(next);
        }
        let step_at = |bci: usize| starts.binary_search(&bci).ok();
        let mut steps = Vec::new();
        for (instruction, bytes) in decoded {
            let (keys, targets): (Vec<i32>, Vec<usize>) = match instruction {
                Instruction::Switch(switch) => {
                    let (keys, targets): (_, Vec<_>) = switch.cases().unzip();
                    (keys, [vec![switch.default()], targets].concat())
                }
                _ => (Vec::new(), instruction.targets().collect()),
            };
            let bytes = match bytes[0] {
                _ if targets.is_empty() => bytes.to_vec(),
                far @ (GOTO_W | JSR_W) => vec![GOTO + (far - GOTO_W)],
                opcode => vec![opcode],
            };
            let targets = targets.into_iter().map(step_at).collect::<Option<_>>()?;
            steps.push(Step { bytes, targets, keys, frame: None });
        }
        let table = code.attributes.find(pool, STACK_MAP);
        for (step, frame) in table.map_or(Some(Vec::new()), |table| frames::read(table, step_at))? {
            steps.get_mut(step)?.frame = Some(frame);
        }
        let guards = code.handlers().map(|handler| {
            let [start, end, target] = [handler.start, handler.end, handler.target].map(|bci| step_at(bci.into()));
            Some(Guard { steps: start?..end?, target: target?, catch_type: handler.catch_type })
        });
        Some(Self {
            max_stack: code.max_stack,
            max_locals: code.max_locals,
            guards: guards.collect::<Option<_>>()?,
            steps,
        })
    }

    /// Puts `new` in place of the steps in `old`. What led to the first of those leads to the first new one.
    pub fn splice(&mut self, old: Range<usize>, new: Vec<Step>) {
        let (added, frame) = (new.len(), self.steps[old.start].frame.take());
        self.steps.splice(old.clone(), new);
        if self.steps.is_empty() {
            self.steps.push(Step::plain(&[NOP]));
        }
        if let Some(first) = self.steps.get_mut(old.start) {
            first.frame = frame.or(first.frame.take());
        }
        let moved = |step: usize| if step < old.end { step.min(old.start) } else { step - old.len() + added };
        let follow = |step: &mut usize| *step = if *step == old.start { *step } else { moved(*step) };
        for step in &mut self.steps {
            step.targets.iter_mut().for_each(follow);
            for item in step.frame.iter_mut().flat_map(Frame::items) {
                if let Item::Uninitialized(new) = item {
                    *new = moved(*new);
                }
            }
        }
        for guard in &mut self.guards {
            [&mut guard.steps.start, &mut guard.steps.end, &mut guard.target].into_iter().for_each(follow);
        }
        self.guards.retain(|guard| !guard.steps.is_empty());
    }

    /// Whether each step has to burn fuel, so that every cycle does.
    fn meters(&self) -> Vec<bool> {
        let mut meters: Vec<bool> =
            self.steps.iter().map(|step| matches!(step.bytes[..], [RET, _] | [WIDE, RET, ..])).collect();
        meters.push(false);
        meters[0] = true;
        let jumps =
            self.steps.iter().enumerate().flat_map(|(from, step)| step.targets.iter().map(move |&to| (from, to)));
        let throws = self.guards.iter().map(|guard| (guard.steps.end.saturating_sub(1), guard.target));
        jumps.chain(throws).filter(|(from, to)| to <= from).for_each(|(_, to)| meters[to] = true);
        meters
    }

    /// The body of a `Code` attribute. Given a `burn` method, it is *metered*: it calls that on entry and in each
    /// cycle, outside all handlers, and makes only short arrays.
    pub fn write(&self, pool: ConstantPool<'_>, burn: Option<u16>) -> Option<Vec<u8>> {
        let (mut code, meters) = (CodeBuilder::new(), self.meters());
        let labels: Vec<_> = meters.iter().map(|_| code.label()).collect();
        // Where each step starts, and where it does after the call that meters it.
        let (mut starts, mut bcis) = (Vec::new(), Vec::new());
        for (number, step) in self.steps.iter().enumerate() {
            starts.push(code.bind(labels[number]).position());
            if let Some(burn) = burn.filter(|_| meters[number]) {
                code.op_index(INVOKESTATIC, burn);
            }
            bcis.push(code.position());
            match (step.bytes[0], &step.targets[..]) {
                (NEWARRAY | ANEWARRAY | MULTIANEWARRAY, _) if burn.is_some() => {
                    code.push_int(ARRAY_LIMIT).op(IREM).bytes(&step.bytes)
                }
                (_, []) => code.bytes(&step.bytes),
                (TABLESWITCH | LOOKUPSWITCH, [default, targets @ ..]) => {
                    let cases: Vec<_> = step.keys.iter().zip(targets).map(|(&key, &to)| (key, labels[to])).collect();
                    code.switch(&cases, labels[*default])
                }
                (opcode, [target, ..]) => code.jump(opcode, labels[*target]),
            };
        }
        starts.push(code.bind(labels[self.steps.len()]).position());
        bcis.push(code.position());
        for guard in &self.guards {
            let steps: Vec<usize> = guard.steps.clone().collect();
            for run in steps.chunk_by(|_, &next| starts[next] == bcis[next]) {
                code.handler(bcis[run[0]]..starts[run[0] + run.len()], labels[guard.target], guard.catch_type);
            }
        }
        let mut body = code.finish(self.max_stack.saturating_add(burn.is_some().into()), self.max_locals).ok()?;
        let frames: Vec<_> =
            self.steps.iter().zip(starts).filter_map(|(step, bci)| Some((bci, step.frame.as_ref()?))).collect();
        if let Some(name) = (0..pool.len() as u16).find(|&index| pool.get_utf8(index) == Some(STACK_MAP)) {
            let table = frames::write(&frames, |step| bcis[step]);
            // The body ended with its number of attributes.
            *body.last_mut()? = 1;
            body.extend([&name.to_be_bytes()[..], &(table.len() as u32).to_be_bytes(), &table].concat());
        }
        Some(body)
    }
}
