//! Random expressions. Each is a primary or in parentheses.

use super::{Generator, Type};

const INTS: [&str; 14] =
    ["0", "1", "2", "3", "7", "8", "31", "32", "255", "1000", "(-1)", "(-7)", "0x7fffffff", "0x80000000"];
const LONGS: [&str; 9] =
    ["0L", "1L", "10L", "64L", "(-1L)", "1000000007L", "0x100000000L", "Long.MAX_VALUE", "Long.MIN_VALUE"];
const REALS: [&str; 8] = ["0.0", "(-0.0)", "1.0", "2.0", "0.1", "(-3.5)", "1e30", "(0.0 / 0.0)"];

impl Generator {
    pub(super) fn variable(&mut self, kind: Type) -> String {
        format!("{}{}", kind.letter(), self.rng.usize(..3))
    }

    pub(super) fn node(&mut self, depth: usize) -> String {
        match self.rng.usize(..if depth == 0 { 6 } else { 10 }) {
            6 => format!(
                "new Node({}, {})",
                self.expression(Type::Int, depth - 1),
                self.expression(Type::Long, depth - 1)
            ),
            7 => format!("({} ? {} : {})", self.condition(depth - 1), self.node(depth - 1), self.node(depth - 1)),
            8 => format!("{}.next", self.node(0)),
            5 => "n3".into(),
            9 => "shared".into(),
            choice => format!("n{}", choice % 3),
        }
    }

    /// Mostly in bounds, and often one that range checks can be hoisted for.
    pub(super) fn index(&mut self, depth: usize) -> String {
        let counter = format!("k{}", self.rng.usize(..self.loops.max(1)));
        match self.rng.usize(..if self.loops == 0 { 4 } else { 16 }) {
            0..3 => format!("{} & 31", self.expression(Type::Int, depth.saturating_sub(1))),
            3 => self.pick(&["0", "5", "i1"]).into(),
            4..8 => format!("{counter} + {}", self.pick(&["1", "2", "i1", "8"])),
            8 => format!("{} - {counter}", self.pick(&["39", "ia.length - 1"])),
            _ => counter,
        }
    }

    /// Something that can be assigned to.
    pub(super) fn place(&mut self, kind: Type, depth: usize) -> String {
        match self.rng.usize(..10) {
            0..3 => format!("{}{}[{}]", kind.letter(), self.pick(&["a", "b"]), self.index(depth)),
            3 if kind == Type::Int => format!("{}[{}]", self.pick(&["ba", "ca", "sa"]), self.index(depth)),
            4 | 5 => format!("{}.{}", self.node(depth.min(1)), kind.letter()),
            6 if kind == Type::Int && self.rng.usize(..6) == 0 => "intVolatile".into(),
            6 => format!("{}Static", kind.name()),
            _ => self.variable(kind),
        }
    }

    fn constant(&mut self, kind: Type) -> String {
        match kind {
            Type::Int => self.pick(&INTS).into(),
            Type::Long => self.pick(&LONGS).into(),
            _ => format!("(({}) {})", kind.name(), self.pick(&REALS)),
        }
    }

    pub(super) fn operator(&mut self, kind: Type) -> &'static str {
        let operators = ["+", "+", "-", "*", "&", "|", "^", "<<", ">>", ">>>"];
        self.pick(&operators[..if kind.is_integer() { operators.len() } else { 4 }])
    }

    pub(super) fn expression(&mut self, kind: Type, depth: usize) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match self.rng.usize(..8) {
                0 | 1 => self.constant(kind),
                2 if kind == Type::Int && self.loops > 0 => format!("k{}", self.rng.usize(..self.loops)),
                3 if kind.is_integer() => format!("(({}) {})", kind.name(), self.pick(&["p", "q"])),
                _ => self.variable(kind),
            };
        };
        let (name, operand) = (kind.name(), self.expression(kind, below));
        match self.rng.usize(..20) {
            0..6 => format!("({operand} {} {})", self.operator(kind), self.expression(kind, below)),
            6 => format!(
                "({operand} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&["2", "3", "7", "-8", "10", "1000", "-1", "i1"])
            ),
            7 => format!("({} ? {operand} : {})", self.condition(below), self.expression(kind, below)),
            8 | 9 => {
                let from = self.any_type();
                format!(
                    "(({name}) {}{})",
                    self.pick(&["", "", "", "(byte) ", "(char) ", "(short) "]),
                    self.expression(from, below)
                )
            }
            10 => format!("Math.{}({operand}, {})", self.pick(&["min", "max"]), self.expression(kind, below)),
            11 => format!("({}({operand}))", self.pick(&["-", "Math.abs", if kind.is_integer() { "~" } else { "-" }])),
            12 => format!("(({name}) {})", self.call(below)),
            13 => format!("(({name}) {}++)", self.place(kind, below)),
            14..18 => format!("(({name}) {})", self.place(kind, below)),
            18 if kind.is_integer() => format!("({operand} & ~{})", self.expression(kind, below)),
            _ => operand,
        }
    }

    fn call(&mut self, depth: usize) -> String {
        let [int, long, real] = [Type::Int, Type::Long, Type::Double].map(|kind| self.expression(kind, depth));
        match self.rng.usize(..26) {
            0 | 1 => format!("s{}.apply({int})", self.rng.usize(..2)),
            2 => format!("{}.bump({int})", self.node(depth)),
            3 => format!("((Square) s{}).side", self.rng.usize(..2)),
            4 => format!(
                "Integer.{}({int})",
                self.pick(&["bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "reverseBytes"])
            ),
            5 => format!(
                "Long.{}({long}, {int})",
                self.pick(&["rotateLeft", "rotateRight", "compare", "compareUnsigned"])
            ),
            6 => format!("Math.{}({real})", self.pick(&["sqrt", "floor", "ceil", "rint", "round"])),
            7 => format!("Integer.valueOf({int}).intValue()"),
            8 => format!("(new long[] {{{int}, {long}}})[{} & 1]", self.variable(Type::Int)),
            9 => format!("Math.{}Exact({long}, {int})", self.pick(&["add", "subtract", "multiply"])),
            10 => format!("(new int[{}][{int} % 5])[{}].length", self.pick(&["2", "i1 % 4"]), self.pick(&["0", "1"])),
            11 => format!("WORDS[{int} & 7].{}(WORDS[i1 & 7])", self.pick(&["compareTo", "indexOf"])),
            12 => format!("Math.pow({real}, 2)"),
            13 => format!("adder({int}).applyAsInt(i1)"),
            14 => format!("descend({int} & 3, i0, {})", self.node(0)),
            15 => format!("weigh(oa[{}])", self.index(depth)),
            16 => format!("buffer.get{}({})", self.pick(&["", "Short", "Int", "Long"]), self.index(depth)),
            17 => format!("atomic.{}({long})", self.pick(&["addAndGet", "getAndSet"])),
            18 => format!("(WORDS[i1 & 7] + {int}).{}", self.pick(&["length()", "hashCode()", "charAt(i1)"])),
            19 => format!("(Long.valueOf({long}) {} ? 1 : 0)", self.pick(&["== (Long) 1L", "> 9"])),
            20 => format!(
                "(switch (WORDS[{int} & 7]) {{ case \"s\" -> 1; case \"stack\", \"tack\" -> i1; default -> i2; }})"
            ),
            21 => format!("Arrays.copyOf({}, {int} & 63).length", self.pick(&["ia", "oa", "ba"])),
            22 => format!("Integer.{}({int}, i1)", self.pick(&["divideUnsigned", "remainderUnsigned", "compare"])),
            _ if self.is_leaf || self.callees.is_empty() => {
                format!("Math.{}({int}, i1)", self.pick(&["addExact", "multiplyExact", "floorMod"]))
            }
            _ => {
                let callee = self.callees[self.rng.usize(..self.callees.len())];
                format!("m{callee}({int}, i1, {long}, f0, {real}, {}, s0)", self.node(depth))
            }
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        let kind = self.any_type();
        match self.rng.usize(..if depth == 0 { 9 } else { 12 }) {
            0 => format!("({} {} {})", self.node(0), self.pick(&["==", "!="]), self.pick(&["null", "n0", "shared"])),
            1 => format!("(s{} instanceof {})", self.rng.usize(..2), self.pick(&["Square", "Cube", "Line"])),
            2 => "rare".into(),
            4 => {
                format!("({} {} {})", self.pick(&["p", "q"]), self.pick(&["<", ">", "!="]), self.pick(&["0", "5", "q"]))
            }
            3 if self.rng.bool() => format!("WORDS[{} & 7].equals(\"stack\")", self.variable(Type::Int)),
            8 => format!("z{}", self.rng.usize(..3)),
            9.. => format!(
                "({} {} !{})",
                self.condition(depth - 1),
                self.pick(&["&&", "||", "^", "&", "|", "!="]),
                self.condition(depth - 1)
            ),
            _ => {
                let comparison = self.pick(&["<", "<=", "==", "!=", ">", ">="]);
                format!("({} {comparison} {})", self.variable(kind), self.expression(kind, depth))
            }
        }
    }
}
