//! Tests, branches, merges and loops.

use jvm_classfile::Kind;
use smallvec::smallvec;

use super::builder::{Builder, Path};
use super::test::Test;
use crate::ir::{Block, Blocks, Cond, Op, Reason, Type, Value, Writes};

impl Builder<'_, '_> {
    /// `value cond number`, where 0 also serves as null.
    pub fn test_with(&mut self, cond: Cond, value: Value, number: i64) -> Test {
        Test::new(cond, value, self.integer(self.kind(value), number))
    }

    /// The test that holds when `test` does not.
    pub fn negated(&self, test: Test) -> Test {
        Test { cond: test.cond.negated(self.kind(test.left)), ..test }
    }

    /// `test ? if_true : if_false`.
    pub fn select(&mut self, test: Test, if_true: Value, if_false: Value) -> Value {
        self.pure(Op::Select(test.cond), self.kind(if_true), &[test.left, test.right, if_true, if_false])
    }

    /// Ends the path with a node, and returns the path as it was.
    pub fn end(&mut self, op: Op, inputs: &[Value], state: Value) -> Option<Path> {
        let (path, end) = (self.take()?, self.floating(op, Kind::Int, inputs));
        (self.graph[end].state, self.graph[end].block) = (state, path.block);
        self.graph[path.block].end = end;
        Some(path)
    }

    /// Adds a successor to a path that has ended, which takes this share of it.
    pub fn fork(&mut self, ended: &Path, share: f32) -> Path {
        let block = self.graph.add_block(smallvec![ended.block], self.graph[ended.block].frequency * share);
        Path { block, ..ended.clone() }
    }

    /// Goes on only if `test` holds, and otherwise deoptimises to `state`.
    pub fn guard(&mut self, test: Test, reason: Reason, state: Value) {
        match self.simplify(test) {
            Err(true) => {}
            Err(false) => drop(self.end(Op::Deoptimize(reason), &[], state)),
            Ok(test) => {
                self.append(Op::Guard(test.cond, reason), Kind::Int, &[test.left, test.right], state);
                self.assume(test);
            }
        }
    }

    /// As [`Builder::guard`], for a block that must not end here even if the test is sure to fail.
    pub fn guard_within(&mut self, test: Test, reason: Reason, state: Value) {
        match self.simplify(test) {
            Err(false) => drop(self.append(Op::Guard(test.cond, reason), Kind::Int, &[test.left, test.right], state)),
            _ => self.guard(test, reason, state),
        }
    }

    /// Splits the path: where `test` holds, which it does with this probability, and where it does not.
    pub fn branch(&mut self, test: Test, probability: f32) -> [Option<Path>; 2] {
        let test = match self.simplify(test) {
            Ok(test) => test,
            Err(true) => return [self.take(), None],
            Err(false) => return [None, self.take()],
        };
        let Some(ended) = self.end(Op::Branch(test.cond), &[test.left, test.right], Value::NONE) else {
            return [None, None];
        };
        [(test, probability), (self.negated(test), 1.0 - probability)].map(|(holding, share)| {
            self.path = Some(self.fork(&ended, share));
            self.assume(holding);
            self.take()
        })
    }

    /// Goes on where all of `paths` meet. Returns whether there are any.
    pub fn merge(&mut self, mut paths: Vec<Path>) -> bool {
        if paths.len() <= 1 {
            return self.resume(paths.pop());
        }
        let predecessors: Blocks = paths.iter().map(|path| path.block).collect();
        let frequency = predecessors.iter().map(|&block| self.graph[block].frequency).sum();
        let block = self.graph.add_block(predecessors, frequency);
        let jumps = paths.into_iter().filter_map(|path| {
            self.resume(path);
            self.end(Op::Jump, &[], Value::NONE)
        });
        let shared = jumps.reduce(|mut shared, other| {
            shared.memory.intersect(&other.memory);
            Path {
                checkpoint: if shared.checkpoint == other.checkpoint { other.checkpoint } else { Value::NONE },
                ..shared
            }
        });
        self.resume(shared.map(|shared| Path { block, ..shared }))
    }

    /// Just after [`Builder::merge`], the value that is each of `inputs` on its path.
    pub fn phi(&mut self, inputs: &[Value]) -> Value {
        if inputs.iter().all(|&input| input == inputs[0]) {
            return inputs[0];
        }
        let (graph, block) = (&self.graph, self.block());
        let edges = || inputs.iter().zip(&graph[block].predecessors);
        let is_null = |input: Value| graph[input].kind == Kind::Ref && graph.bits(input).is_some();
        let types = edges().filter(|(input, _)| !is_null(**input)).map(|(&input, &from)| self.type_in(from, input));
        let mut known = types.reduce(Type::or).unwrap_or(Type::any(Kind::Ref));
        known.is_non_null &= !inputs.iter().any(|&input| is_null(input));
        let phi = self.add_phi(inputs);
        self.graph.declare(phi, known);
        phi
    }

    fn add_phi(&mut self, inputs: &[Value]) -> Value {
        let (phi, block) = (self.floating(Op::Phi, self.kind(inputs[0]), inputs), self.block());
        self.graph[phi].block = block;
        self.graph[block].phis.push(phi);
        phi
    }

    /// Merges the paths, and gives the value that each of them brings.
    pub fn merge_values(&mut self, arms: Vec<(Path, Value)>) -> Value {
        let (paths, values): (Vec<Path>, Vec<Value>) = arms.into_iter().unzip();
        if self.merge(paths) { self.phi(&values) } else { Value::NONE }
    }

    /// Starts a loop that runs this often and changes only `writes`, and returns its header.
    pub fn open_loop(&mut self, frequency: f32, writes: &Writes) -> Block {
        let mut path = self.end(Op::Jump, &[], Value::NONE).expect("the loop is reachable");
        let block = self.graph.add_block(smallvec![path.block], frequency);
        path.memory.forget_all(writes);
        self.resume(Path { block, checkpoint: Value::NONE, ..path });
        block
    }

    /// Just after [`Builder::open_loop`], a value that starts as `first`. Its second input is for the back edge.
    pub fn loop_phi(&mut self, first: Value) -> Value {
        let phi = self.add_phi(&[first, first]);
        self.graph.inputs_mut(phi)[1] = phi;
        phi
    }

    /// Jumps back to `header`. Without a path, there is no loop after all.
    pub fn close_loop(&mut self, header: Block) {
        if let Some(latch) = self.end(Op::Jump, &[], Value::NONE) {
            self.graph[latch.block].successors.push(header);
            self.graph[header].predecessors.push(latch.block);
            self.graph[header].is_loop_header = true;
        } else {
            for phi in std::mem::take(&mut self.graph[header].phis) {
                self.graph.replace(phi, self.graph.inputs(phi)[0]);
            }
        }
    }
}
