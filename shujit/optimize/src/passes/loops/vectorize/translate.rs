//! From a loop's nodes to a kernel's lines. What is the same in every turn is computed in the preheader.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::candidate::Candidate;
use super::overlap::FixedLoad;
use crate::build::Builder;
use crate::ir::{Access, Action, Combine, Cond, Isa, Kernel, Line, Math, Op, Stream, Value};

/// Each needs a general register.
const MOST_POINTERS: usize = 7;
/// Indices that differ by a constant of at most this share a pointer.
const LARGEST_DISTANCE: i64 = 1 << 16;
/// How deep a sum is searched for its phi.
const DEEPEST_TERM: usize = 4;

/// A kernel, with what it needs.
pub struct Translation {
    pub kernel: Kernel,
    pub inputs: Vec<Value>,
    pub fixed_loads: Vec<FixedLoad>,
    pub reduction: Option<Combine>,
}

/// An input that is where `array` would have element `index + distance` of the first turn, without its header.
struct Pointer {
    array: Value,
    index: Value,
    distance: i64,
    input: usize,
}

/// One attempt at a loop.
pub struct Translator<'b, 'a, 't> {
    build: &'b mut Builder<'a, 't>,
    candidate: &'b Candidate<'b>,
    /// The lanes for ints, if only their low bits are computed.
    narrow: Option<BasicType>,
    /// By how many elements each stream moves in a turn, once one has been met.
    slope: Option<i64>,
    lines: Vec<Line>,
    /// The line of each value that has one.
    known: Vec<(Value, usize)>,
    inputs: Vec<Value>,
    pointers: Vec<Pointer>,
    fixed_loads: Vec<FixedLoad>,
}

impl<'b, 'a, 't> Translator<'b, 'a, 't> {
    pub(super) fn new(build: &'b mut Builder<'a, 't>, candidate: &'b Candidate<'b>, narrow: Option<BasicType>) -> Self {
        let (lines, known, inputs, pointers, fixed_loads) = Default::default();
        Self { build, candidate, narrow, slope: None, lines, known, inputs, pointers, fixed_loads }
    }

    /// `None` if some node has no vector form.
    pub fn translate(mut self, isa: Isa) -> Option<Translation> {
        self.candidate.accesses.iter().try_for_each(|&(node, access)| self.access(node, access))?;
        let reduction = match self.candidate.total {
            Some(phi) => Some(self.reduce(phi)?),
            None => None,
        };
        let kernel = Kernel::new(isa, self.lines, self.slope == Some(-1))
            .filter(|_| (1..=MOST_POINTERS).contains(&self.pointers.len()))?;
        Some(Translation { kernel, inputs: self.inputs, fixed_loads: self.fixed_loads, reduction })
    }

    fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        self.build.graph.operands(value).map(|operand| self.build.graph.resolved(operand))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.candidate.region.is_invariant(&self.build.graph, value)
    }

    fn lane_of(&self, value: Value) -> Option<BasicType> {
        match (self.build.kind(value), self.narrow) {
            (Kind::Int, narrow) => narrow.or(Some(BasicType::Int)),
            (Kind::Long, None) => Some(BasicType::Long),
            (Kind::Float, None) => Some(BasicType::Float),
            (Kind::Double, None) => Some(BasicType::Double),
            _ => None,
        }
    }

    fn push(&mut self, action: Action, lane: BasicType, operands: &[usize]) -> usize {
        self.lines.push(Line { action, lane, operands: operands.to_vec() });
        self.lines.len() - 1
    }

    fn binary(&mut self, op: BinaryOp, lane: BasicType, operands: [usize; 2]) -> usize {
        self.push(Action::Combine(Combine::Binary(op)), lane, &operands)
    }

    fn broadcast(&mut self, value: Value) -> Option<usize> {
        let (action, lane) = (Action::Broadcast(self.inputs.len()), self.lane_of(value)?);
        self.inputs.push(self.build.passed(value));
        Some(self.push(action, lane, &[]))
    }

    fn constant(&mut self, kind: Kind, number: i64) -> Option<usize> {
        let value = self.build.integer(Builder::passed_as(kind), number);
        self.line_of(value)
    }

    fn access(&mut self, node: Value, access: Access) -> Option<()> {
        let ([array, index], Candidate { region, counted, .. }) = (self.operands(node), self.candidate);
        let is_load = matches!(self.build.graph[node].op, Op::Load(_));
        let line = match region.slope(&self.build.graph, counted, index)? {
            0 if is_load => {
                let index = region.at_first_turn(self.build, index);
                let element = self.address(array, index, access);
                let address = self.build.binary_with(BinaryOp::Add, element, access.offset.into());
                self.fixed_loads.push(FixedLoad { address, stored: access.stored });
                let value = self.build.load(access, array, index);
                self.line_of(value)?
            }
            slope if *self.slope.get_or_insert(slope) != slope => return None,
            1 | -1 if is_load => {
                let stream = self.stream(array, index, access);
                self.push(Action::Load(stream), self.lane_of(node)?, &[])
            }
            1 | -1 => {
                let [_, _, value] = self.operands(node);
                let value = self.without_narrowing(value, access.stored);
                let (line, stream) = (self.line_of(value)?, self.stream(array, index, access));
                self.push(Action::Store(stream), self.lane_of(value)?, &[line])
            }
            _ => return None,
        };
        self.known.push((node, line));
        Some(())
    }

    /// A value that has the same bits as far as `kept` has any.
    fn without_narrowing(&self, value: Value, kept: BasicType) -> Value {
        match self.build.graph[value].op {
            Op::Convert(to @ (BasicType::Byte | BasicType::Char | BasicType::Short)) if to.size() >= kept.size() => {
                self.without_narrowing(self.operands::<1>(value)[0], kept)
            }
            _ => value,
        }
    }

    fn address(&mut self, array: Value, index: Value, access: Access) -> Value {
        let start = self.build.append(Op::Address, Kind::Long, &[array], Value::NONE);
        if !index.exists() {
            return start;
        }
        let index = self.build.convert(BasicType::Long, index);
        let bytes = self.build.binary_with(BinaryOp::Shl, index, access.shift.into());
        self.build.binary(BinaryOp::Add, start, bytes)
    }

    fn stream(&mut self, array: Value, whole_index: Value, access: Access) -> Stream {
        let split = self.build.graph.with_constant(whole_index, BinaryOp::Add);
        let (index, distance) =
            split.filter(|(_, number)| number.abs() <= LARGEST_DISTANCE).unwrap_or((whole_index, 0));
        let known = self.pointers.iter().position(|pointer| (pointer.array, pointer.index) == (array, index));
        let position = known.unwrap_or_else(|| {
            let first = self.candidate.region.at_first_turn(self.build, whole_index);
            let address = self.address(array, first, access);
            self.pointers.push(Pointer { array, index, distance, input: self.inputs.len() });
            self.inputs.push(address);
            self.pointers.len() - 1
        });
        let pointer = &self.pointers[position];
        let offset = access.offset + ((distance - pointer.distance) << access.shift) as i32;
        Stream { pointer: pointer.input, offset, stored: access.stored }
    }

    fn line_of(&mut self, value: Value) -> Option<usize> {
        let value = self.narrow.map_or(value, |lane| self.without_narrowing(value, lane));
        if let Some(&(_, line)) = self.known.iter().find(|&&(known, _)| known == value) {
            return Some(line);
        }
        let line = if self.is_invariant(value) { self.broadcast(value) } else { self.compute(value) }?;
        self.known.push((value, line));
        Some(line)
    }

    fn compute(&mut self, value: Value) -> Option<usize> {
        let (op, kind, lane) = (self.build.graph[value].op, self.build.kind(value), self.lane_of(value)?);
        if let Some((how, [left, right])) = self.as_combination(value) {
            let operands = [self.line_of(left)?, self.line_of(right)?];
            return Some(self.push(Action::Combine(how), lane, &operands));
        }
        if let Op::Select(_) = op {
            let [_, _, if_true, if_false] = self.operands(value);
            let arms = [self.line_of(if_true)?, self.line_of(if_false)?];
            return self.choose(value, arms);
        }
        let [input] = op.is_pure().then(|| self.operands(value))?;
        let (line, sign) = (self.line_of(input)?, 1i64 << (lane.size() as u32 * u8::BITS - 1));
        let is_integer = matches!(kind, Kind::Int | Kind::Long);
        Some(match op {
            Op::Binary(op) => self.shift(op, kind, line, self.operands::<2>(value)[1])?,
            Op::Math(Math::RotateRight) => {
                let [_, down] = self.operands(value);
                let low = self.shift(BinaryOp::Ushr, kind, line, down)?;
                let up = self.build.pure(Op::Math(Math::Negate), Kind::Int, &[down]);
                let high = self.shift(BinaryOp::Shl, kind, line, up)?;
                self.binary(BinaryOp::Or, lane, [low, high])
            }
            Op::Math(Math::Negate) if is_integer => {
                let zero = self.constant(kind, 0)?;
                self.binary(BinaryOp::Sub, lane, [zero, line])
            }
            Op::Math(Math::Negate) => self.with_number(BinaryOp::Xor, kind, line, sign)?,
            Op::Math(Math::Abs) => self.with_number(BinaryOp::And, kind, line, !sign)?,
            Op::Math(Math::Sqrt) => self.push(Action::Sqrt, lane, &[line]),
            Op::Math(Math::Reinterpret) => line,
            Op::Convert(BasicType::Char) => self.with_number(BinaryOp::And, kind, line, u16::MAX.into())?,
            Op::Convert(to @ (BasicType::Byte | BasicType::Short)) => {
                let dropped = i64::from(i32::BITS - to.size() as u32 * u8::BITS);
                let high = self.with_number(BinaryOp::Shl, kind, line, dropped)?;
                self.with_number(BinaryOp::Shr, kind, high, dropped)?
            }
            Op::Convert(_) => {
                let from = self.lane_of(input).filter(|&from| from != lane)?;
                self.push(Action::Convert(from), lane, &[line])
            }
            _ => return None,
        })
    }

    /// In each lane, the first of `arms` if the test of `select` holds, and else the second.
    fn choose(&mut self, select: Value, [mut if_true, mut if_false]: [usize; 2]) -> Option<usize> {
        let (Op::Select(cond), [left, right]) = (self.build.graph[select].op, self.operands(select)) else {
            return None;
        };
        let lane = self.lane_of(select).filter(|&lane| self.lane_of(left) == Some(lane) && !cond.is_unsigned())?;
        let (how, operands) = match cond {
            Cond::Eq | Cond::Ne => (Combine::Equal, [left, right]),
            Cond::Gt | Cond::Le => (Combine::Greater, [left, right]),
            _ => (Combine::Greater, [right, left]),
        };
        if matches!(cond, Cond::Ne | Cond::Le | Cond::Ge) {
            (if_true, if_false) = (if_false, if_true);
        }
        let operands = [self.line_of(operands[0])?, self.line_of(operands[1])?];
        let holds = self.push(Action::Combine(how), lane, &operands);
        let difference = self.binary(BinaryOp::Xor, lane, [if_true, if_false]);
        let change = self.binary(BinaryOp::And, lane, [difference, holds]);
        Some(self.binary(BinaryOp::Xor, lane, [if_false, change]))
    }

    fn with_number(&mut self, op: BinaryOp, kind: Kind, line: usize, number: i64) -> Option<usize> {
        let number = self.constant(kind, number)?;
        Some(self.binary(op, self.lines[number].lane, [line, number]))
    }

    /// Java uses only the count's low bits (JVMS 6.5, `ishl`).
    fn shift(&mut self, op: BinaryOp, kind: Kind, line: usize, count: Value) -> Option<usize> {
        let (wide, bits) = if kind.is_wide() { (BasicType::Long, i64::BITS) } else { (BasicType::Int, i32::BITS) };
        let count =
            self.is_invariant(count).then(|| self.build.binary_with(BinaryOp::And, count, (bits - 1).into()))?;
        let count = self.build.convert(wide, count);
        let count = self.line_of(count)?;
        Some(self.binary(op, self.lines[count].lane, [line, count]))
    }

    /// The operation and its operands, if a node of the loop combines two values of its own kind.
    fn as_combination(&self, value: Value) -> Option<(Combine, [Value; 2])> {
        match self.build.graph[value].op {
            _ if self.is_invariant(value) => None,
            Op::Binary(op) if !op.is_shift() => Some((Combine::Binary(op), self.operands(value))),
            Op::Select(cond @ (Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge)) => {
                let [left, right, if_true, if_false] = self.operands(value);
                let is_straight = [if_true, if_false] == [left, right];
                let how = if is_straight == matches!(cond, Cond::Lt | Cond::Le) { Combine::Min } else { Combine::Max };
                (is_straight || [if_false, if_true] == [left, right]).then_some((how, [left, right]))
            }
            _ => None,
        }
    }

    /// Only integers may be combined in another order.
    fn reduce(&mut self, phi: Value) -> Option<Combine> {
        let ([first, next], kind) = (self.operands(phi), self.build.kind(phi));
        // A selection between the old total and a new one selects between nothing and what is added.
        let condition = Some(next)
            .filter(|&next| matches!(self.build.graph[next].op, Op::Select(_)) && self.as_combination(next).is_none());
        let arms =
            condition.map_or([next, phi], |select| *self.operands::<4>(select).last_chunk().expect("it has arms"));
        let next = arms.into_iter().find(|&arm| arm != phi).filter(|_| arms.contains(&phi))?;
        let (how, _) = self.as_combination(next).filter(|_| matches!(kind, Kind::Int | Kind::Long))?;
        let start = match how {
            Combine::Binary(BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor) => self.build.integer(kind, 0),
            Combine::Binary(BinaryOp::And) => self.build.integer(kind, -1),
            Combine::Binary(BinaryOp::Mul) => self.build.integer(kind, 1),
            Combine::Min | Combine::Max => first,
            _ => return None,
        };
        let (mut terms, lane) = (self.terms(how, next, DEEPEST_TERM), self.lane_of(phi)?);
        terms.remove(terms.iter().position(|&term| term == phi)?);
        let lines: Vec<usize> = terms.into_iter().map(|term| self.line_of(term)).collect::<Option<_>>()?;
        let mut amount =
            lines.into_iter().reduce(|left, right| self.push(Action::Combine(how), lane, &[left, right]))?;
        if let Some(select) = condition {
            let nothing = self.line_of(start)?;
            amount = self.choose(select, arms.map(|arm| if arm == phi { nothing } else { amount }))?;
        }
        let total = self.broadcast(start)?;
        self.push(Action::Accumulate(how), lane, &[total, amount]);
        Some(how)
    }

    fn terms(&self, how: Combine, value: Value, depth: usize) -> Vec<Value> {
        match self.as_combination(value).filter(|&(own, _)| own == how && depth > 0) {
            Some((_, operands)) => operands.map(|operand| self.terms(how, operand, depth - 1)).concat(),
            None => vec![value],
        }
    }
}
