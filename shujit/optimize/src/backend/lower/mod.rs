//! Choosing instructions for the graph's nodes.
//!
//! A load whose one user follows it becomes that user's memory operand, and a null check before an access is left
//! to the processor.

mod allocation;
mod arithmetic;
mod calls;
mod comparisons;
mod draft;
mod floating;
mod memory;
mod operands;
mod states;
mod vectors;

use jvm_abi::memory_map::NULL_ZONE;
use jvm_classfile::{BinaryOp, Kind};
use regalloc2::{Operand, VReg};

use self::draft::Draft;
use self::states::States;
use super::assembler::{Address, Label, Rm};
use super::layout;
use super::lir::{Ending, Lir, LirBlock, Step};
use super::opcodes::*;
use super::points::Role;
use crate::call_outs::Thunks;
use crate::ir::{Block, Cond, Graph, Op, Order, Reason, Target, Value};

/// What sort of code is wanted.
#[derive(Clone, Copy)]
pub struct Options {
    /// Whether it is the method's entry, so that the method's calls to itself may go straight to it.
    pub is_entry: bool,
    /// Under `-Xstress:deopt`, the address of a count of the guards and polls that are to pass before one fails.
    pub stress_countdown: Option<u32>,
    /// Whether a tool will ask where each instruction came from.
    pub keeps_marks: bool,
}

struct Lowering<'a> {
    graph: &'a Graph,
    order: &'a Order,
    thunks: &'a Thunks,
    options: Options,
    lir: Lir,
    /// The node at hand.
    node: Value,
    /// The instruction that is being put together, and a spare for one that must go before it.
    draft: Draft,
    spare: Vec<Draft>,
    /// By value.
    registers: Vec<Option<VReg>>,
    use_counts: Vec<u8>,
    /// A node that is left to the next one, its only user.
    deferred: Option<Value>,
    /// A check that is left to the next access.
    fault_check: Option<Value>,
    /// An object that was allocated since the last safepoint, so that stores into it need no barrier.
    fresh: Option<Value>,
    /// Whether the code has an atomic update or a full fence, and so is likely to share objects between threads.
    is_concurrent: bool,
    states: States,
}

/// `None` if its states are too many to describe.
pub fn lower(graph: &Graph, order: &Order, thunks: &Thunks, options: Options) -> Option<Lir> {
    let mut nodes = order.blocks.iter().flat_map(|&block| graph.all_nodes(block));
    let mut lowering = Lowering {
        graph,
        order,
        thunks,
        options,
        lir: Lir::with_room(order.blocks.len(), graph.node_count()),
        node: Value::NONE,
        draft: Draft::default(),
        spare: Vec::new(),
        registers: vec![None; graph.node_count()],
        use_counts: count_uses(graph, order),
        deferred: None,
        fault_check: None,
        fresh: None,
        is_concurrent: nodes.any(|node| matches!(graph[node].op, Op::Atomic(..) | Op::Fence { is_full: true })),
        states: States::new(graph),
    };
    for (&block, is_cold) in order.blocks.iter().zip(layout::find_cold(graph, order)) {
        lowering.lower_block(block, is_cold);
    }
    order.loops.iter().for_each(|cycle| lowering.bypass_latch(cycle.latch));
    lowering.states.fits(&lowering.lir.points).then_some(lowering.lir)
}

/// A use by a state counts as several.
fn count_uses(graph: &Graph, order: &Order) -> Vec<u8> {
    let mut counts = vec![0u8; graph.node_count()];
    let mut work: Vec<Value> = order.blocks.iter().flat_map(|&block| graph.all_nodes(block)).collect();
    while let Some(user) = work.pop() {
        for used in graph.uses(user) {
            if counts[used.index()] == 0 && graph[used].op.floats() {
                work.push(used);
            }
            counts[used.index()] = counts[used.index()].saturating_add(1 + u8::from(graph[user].op.floats()));
        }
    }
    counts
}

impl Lowering<'_> {
    fn label_of(&self, block: Block) -> Label {
        Label(self.order.position(block) as u32)
    }

    fn lower_block(&mut self, block: Block, is_cold: bool) {
        let (graph, first) = (self.graph, self.lir.insts.len());
        let data = &graph[block];
        let parameters = data.phis.iter().map(|&phi| self.register_of(phi)).collect();
        self.fresh = None;
        if block == Block::ENTRY {
            self.receive_parameters();
        }
        for (position, &node) in data.nodes.iter().enumerate() {
            self.node = node;
            self.stress(node);
            let later = &data.nodes[position + 1..];
            if self.is_left_to_processor(node, later) {
                self.fault_check = Some(node);
            } else if self.suits_deferring(node, later.first().copied().unwrap_or(data.end)) {
                self.deferred = Some(node);
            } else if later.is_empty() && graph[data.end].op == Op::Catch {
                self.lower_call(node, Some([0, 1].map(|side| self.label_of(data.successors[side]))));
            } else {
                self.lower_node(node);
            }
        }
        self.node = data.end;
        let arguments = self.lower_end(block);
        let numbered =
            |blocks: &[Block]| blocks.iter().map(|&block| regalloc2::Block::new(self.order.position(block))).collect();
        let (predecessors, successors) = (numbered(&data.predecessors), numbered(&data.successors));
        let alignment = if is_cold { 1 } else { layout::alignment(graph, self.order, block) };
        self.lir.blocks.push(LirBlock {
            insts: first..self.lir.insts.len(),
            predecessors,
            successors,
            parameters,
            arguments,
            frequency: data.frequency,
            is_cold,
            alignment,
        });
    }

    /// Whether the fault of the next access can stand for a check.
    fn is_left_to_processor(&self, check: Value, later: &[Value]) -> bool {
        let graph = self.graph;
        let is_tested = matches!(graph[check].op, Op::Guard(Cond::Ne, _) | Op::MayFault) && self.deferred.is_none();
        let mut accesses = later.iter().filter(|&&node| !graph[node].op.is_pure() || graph[node].op.can_fault());
        let Some(&next) = is_tested.then(|| accesses.next()).flatten() else { return false };
        let &[object, null] = graph.inputs(check) else {
            return matches!(graph[next].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
        };
        let faults_on_null = match graph[next].op {
            Op::Load(access) | Op::Store(access) => {
                !graph.inputs(next)[1].exists() && (0..NULL_ZONE as i32).contains(&access.offset)
            }
            op => matches!(op, Op::ClassOf | Op::ArrayLength),
        };
        faults_on_null && graph[null].kind == Kind::Ref && graph.bits(null).is_some() && graph.inputs(next)[0] == object
    }

    fn suits_deferring(&self, value: Value, user: Value) -> bool {
        let (node, next) = (&self.graph[value], &self.graph[user]);
        let is_test = matches!(next.op, Op::Guard(..) | Op::Branch(_) | Op::Select(_));
        let can_merge = match node.op {
            Op::Load(_) | Op::ClassOf | Op::ArrayLength => is_test || matches!(next.op, Op::Binary(_) | Op::Convert(_)),
            op => is_test && matches!(op, Op::IsSubtype | Op::Binary(BinaryOp::And)),
        };
        // An instruction has one state, and one that ends a block has none.
        let shares_state = |check: Value| next.op.is_pure() || self.graph[check].state == next.state;
        can_merge
            && self.deferred.is_none()
            && self.use_counts[value.index()] == 1
            && self.graph.inputs(user).iter().take(2).any(|&input| input == value)
            && self.fault_check.is_none_or(|check| node.op.can_fault() && shares_state(check))
    }

    fn lower_node(&mut self, value: Value) {
        let (node, inputs) = (&self.graph[value], self.graph.inputs(value));
        let is_floating = |value: Value| matches!(self.graph[value].kind, Kind::Float | Kind::Double);
        match node.op {
            Op::Parameter(_) | Op::LoopEntry { .. } | Op::MayFault => return,
            Op::Compare(if_nan) => self.lower_compare(value, if_nan),
            Op::Binary(_) | Op::Math(_) | Op::Convert(_) if is_floating(value) || is_floating(inputs[0]) => {
                self.lower_floating(value)
            }
            Op::Binary(op) => self.lower_binary(value, op),
            Op::Exact(op) => self.lower_exact(value, op),
            Op::Math(op) => self.lower_math(value, op),
            Op::Convert(to) => self.lower_conversion(value, to),
            Op::Select(cond) => self.lower_select(value, cond),
            Op::IsSubtype => self.lower_subtype(value),
            Op::Guard(cond, reason) => self.lower_guard(value, cond, reason),
            Op::Load(_)
            | Op::ClassOf
            | Op::ArrayLength
            | Op::Component
            | Op::Mirror
            | Op::Mirrored
            | Op::ThreadRoot(_)
            | Op::HasCreationHook => self.lower_load(value),
            Op::SetThreadRoot(offset) => self.lower_thread_store(inputs[0], offset),
            Op::Address => self.lower_address(value),
            Op::Store(access) => self.lower_store(value, access),
            Op::Atomic(atomic, access) => self.lower_atomic(value, atomic, access),
            Op::Vector(kernel) => self.lower_vector(value, &self.graph.kernels[kernel as usize]),
            Op::Fence { is_full } => self.lower_fence(is_full),
            Op::New(_) | Op::NewArray(_) | Op::Box(_) => return self.lower_allocation(value),
            Op::Lock | Op::Unlock => self.lower_monitor(value),
            Op::Poll => self.lower_poll(value),
            Op::Call { .. } => return self.lower_call(value, None),
            Op::Caught => self.lower_caught(value),
            Op::KeepAlive => _ = self.use_with(inputs[0], Operand::any_use),
            op => unreachable!("{op} is in a block"),
        }
        self.finish(None);
    }

    /// Returns the arguments for the successor.
    fn lower_end(&mut self, block: Block) -> Vec<VReg> {
        let (graph, data) = (self.graph, &self.graph[block]);
        let (node, inputs, mut arguments) = (&graph[data.end], graph.inputs(data.end), Vec::new());
        match node.op {
            Op::Catch => return arguments,
            Op::Jump => {
                let (successor, position) = (data.successors[0], graph.edge_position(block));
                arguments
                    .extend(graph[successor].phis.iter().map(|&phi| self.register_for(graph.inputs(phi)[position])));
                self.step(Step::Continue(self.label_of(successor)));
            }
            Op::Branch(cond) => {
                self.lower_branch(data.end, cond, [0, 1].map(|side| self.label_of(data.successors[side])))
            }
            Op::Switch(table) => {
                let (index, entries) = (self.read(inputs[0]), self.new_label());
                self.op(LEA.wide(true), SCRATCH, Rm::At(entries));
                self.unary(
                    JUMP_INDIRECT,
                    Rm::Memory(Address { index: Some(index), shift: 3, ..Address::at(SCRATCH, 0) }),
                );
                self.out_of_line(entries, |this| {
                    for &entry in &graph.tables[table as usize] {
                        this.step(Step::Address(this.label_of(data.successors[usize::from(entry)])));
                    }
                });
            }
            Op::Return => {
                inputs.iter().for_each(|&result| _ = self.read_in(result, RAX));
                self.step(Step::Return);
            }
            Op::Deoptimize(reason) => self.exit(data.end, reason),
            Op::Unreachable => self.step(Step::Trap),
            op => unreachable!("{op} ends a block"),
        }
        self.finish(Some(if data.successors.is_empty() { Ending::Exit } else { Ending::Branch }));
        arguments
    }

    /// Lets the paths that meet only to jump back do so each on its own. That saves them a jump, and often moves.
    fn bypass_latch(&mut self, latch: Block) {
        let (position, lir) = (self.order.position(latch), &mut self.lir);
        let LirBlock { insts, predecessors, successors, parameters, arguments, .. } = lir.blocks[position].clone();
        if insts.len() > 1 || predecessors.len() < 2 || self.graph[latch].is_loop_header {
            return;
        }
        lir.blocks[position].predecessors.truncate(1);
        for &before in &predecessors[1..] {
            let block = &mut lir.blocks[before.index()];
            let brought = |argument: &VReg| {
                parameters.iter().position(|own| own == argument).map_or(*argument, |at| block.arguments[at])
            };
            (block.arguments, block.successors) = (arguments.iter().map(brought).collect(), successors.clone());
            lir.steps[lir.insts[block.insts.end - 1].steps.start as usize] =
                Step::Continue(Label(successors[0].raw_u32()));
            lir.blocks[successors[0].index()].predecessors.push(before);
        }
    }

    /// Deoptimises to a node's state.
    fn exit(&mut self, node: Value, reason: Reason) {
        self.step(Step::Call(self.thunks.deoptimize));
        self.point(node, Role::Exit(reason), None);
    }

    /// Under `-Xstress:deopt`, makes a guard or a poll deoptimise now and then.
    fn stress(&mut self, node: Value) {
        let is_sound = matches!(self.graph[self.graph[node].state].op, Op::State { is_one_way: false, .. });
        let can_leave =
            matches!(self.graph[node].op, Op::Guard(..) | Op::Poll) && is_sound && self.fault_check.is_none();
        if let Some(countdown) = self.options.stress_countdown.filter(|_| can_leave) {
            let due = self.new_label();
            self.alu_with(Alu::Sub, false, Rm::Memory(Address::absolute(countdown as i32)), 1);
            self.step(Step::Jump(Some(Flag::BELOW), due));
            self.out_of_line(due, |this| this.exit(node, Reason::Stress));
            self.finish(None);
        }
    }

    /// Whether the code calls Java, so that its stack must be checked.
    fn makes_calls(&self) -> bool {
        let mut nodes = self.order.blocks.iter().flat_map(|&block| &self.graph[block].nodes);
        nodes.any(|&node| matches!(self.graph[node].op, Op::Call { target, .. } if !matches!(target, Target::Leaf(..))))
    }
}
