//! Random statements. Every loop ends, and none is unreachable.

use super::{Generator, Type};

const MAX_LOOPS: usize = 3;

impl Generator {
    pub(super) fn block(&mut self, depth: usize) -> String {
        (0..self.rng.usize(1..=3 + depth)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn assignment(&mut self) -> String {
        let kind = self.any_type();
        let (place, depth) = (self.place(kind, 1), self.rng.usize(1..=3));
        let operator = if place.starts_with(['b', 'c']) || place.starts_with("sa") || self.rng.bool() {
            self.operator(kind)
        } else {
            ""
        };
        format!("{place} {operator}= {};", self.expression(kind, depth))
    }

    fn statement(&mut self, depth: usize) -> String {
        let may_loop = !self.is_leaf && self.loops < MAX_LOOPS;
        self.names += 1;
        let (name, below) = (self.names, depth.saturating_sub(1));
        match self.rng.usize(..if depth == 0 { 14 } else { 28 }) {
            0 => format!("n{} = {};", self.rng.usize(1..3), self.node(2)),
            1 => format!("{} = {};", self.pick(&["n1.next", "n2.next", "shared"]), self.node(1)),
            2 => format!("s1 = {} ? s0 : new Square({});", self.condition(0), self.expression(Type::Int, 1)),
            3 if self.loops > 0 => {
                let (test, jump) = (self.condition(1), self.pick(&["break", "continue"]));
                format!("if ({test}) {jump} loop{};", self.rng.usize(..self.loops))
            }
            4 => format!(
                "if (rare && {}) {};",
                self.condition(0),
                self.pick(&["throw new IllegalStateException()", "return l1"])
            ),
            5 if self.rng.bool() => {
                let [source, target] = [(); 2].map(|()| self.pick(&["ia", "ib", "PAIR.clone()", "new int[3]"]));
                let [from, to] = [(); 2].map(|()| self.pick(&["0", "1", "i1"]));
                format!("System.arraycopy({source}, {from}, {target}, {to}, {});", self.pick(&["1", "2", "count"]))
            }
            6 | 7 if self.loops > 0 => self.protected_use(),
            8 => format!("z{} {} !{};", self.rng.usize(..3), self.pick(&["=", "&=", "^="]), self.condition(1)),
            9 if self.rng.bool() => self.library_store(),
            14..17 => format!("if ({}) {{\n{}}} else {{\n{}}}", self.condition(2), self.block(below), self.block(0)),
            17 => {
                let (key, step) = (self.expression(Type::Int, 1), self.pick(&[1, 1, 100]));
                let case = |number: i32| {
                    format!("case {}: {} {}\n", number * step, self.assignment(), self.pick(&["break;", ""]))
                };
                format!(
                    "switch ({key} % 4 * {step}) {{\n{}default: {}\n}}",
                    (-1..3).map(case).collect::<String>(),
                    self.assignment()
                )
            }
            18 | 19 => {
                let caught = self.pick(&[
                    "RuntimeException",
                    "ArithmeticException",
                    "IndexOutOfBoundsException",
                    "NullPointerException",
                ]);
                let (body, handler) = (self.block(below), self.assignment());
                let ending =
                    if self.rng.bool() { format!("finally {{ {} }}", self.assignment()) } else { String::new() };
                format!("try {{\n{body}}} catch ({caught} e{name}) {{ {handler} }} {ending}")
            }
            20 => format!("synchronized ({}) {{\n{}}}", self.node(1), self.block(below)),
            21..24 if may_loop => self.counted_loop(|generator| generator.block(below)),
            24 | 25 if may_loop => self.counted_loop(Self::elementwise),
            26.. if may_loop => self.irregular_loop(below),
            _ => self.assignment(),
        }
    }

    fn library_store(&mut self) -> String {
        let (index, node) = (self.index(0), self.node(1));
        match self.rng.usize(..5) {
            0 => format!("oa[{index}] = {};", self.pick(&["WORDS[i1 & 7]", "(Object) i0"])),
            1 => format!(
                "System.arraycopy({}, 0, oa, {index}, i1);",
                self.pick(&["oa", "WORDS", "new Node[] {n0, n1, n2}"])
            ),
            2 => format!("buffer.putInt({index}, {});", self.expression(Type::Int, 1)),
            3 => format!("Arrays.fill(ia, {index}, count, i0);"),
            _ => format!("oa[{index}] = {node};"),
        }
    }

    /// Something that could leave its loop, but is safe only behind the test in front of it.
    fn protected_use(&mut self) -> String {
        let (test, protected) = self.pick(&[
            ("p > 0", "l0 / p"),
            ("p > 0 && p < 9", "1000 / (p * 4)"),
            ("p >= 0 && p < 16", "TABLE[p * 4]"),
            ("p >= 0 && q < 16 && p < q", "TABLE[p]"),
            ("q >= 1 && p > q", "1000 % p"),
            ("p >= 0 && p < ia.length", "ia[p]"),
            ("ia.length > 0", "ia[p & (ia.length - 1)]"),
            ("n0 != null", "n0.l"),
            ("s0 instanceof Square", "((Square) s0).side"),
        ]);
        let (more, total) = (self.condition(0), self.variable(Type::Long));
        match self.rng.usize(..4) {
            0 => format!("if (!({test})) {}; {total} += {protected};", self.pick(&["break", "continue"])),
            1 => format!("if ({more} && {test}) {total} += {protected};"),
            _ => format!("{total} += {test} ? {protected} : 1;"),
        }
    }

    fn counted_loop(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let counter = format!("k{}", self.loops);
        let end = if self.loops > 0 {
            self.pick(&["3", "3", "(k0 & 7)", "PAIR.length"])
        } else {
            self.pick(&["4", "PAIR.length", "20", "31", "ia.length", "count", "count", "ba.length - 8"])
        };
        let (start, step) = (self.pick(&["0", "0", "1", "first"]), self.pick(&[1, 1, 1, 2, 3]));
        let header = match self.rng.usize(..5) {
            0 => format!("int {counter} = {end} - 1; {counter} >= {start}; {counter} -= {step}"),
            1 => format!("int {counter} = {start}; {counter} <= {end} - 2; {counter} += {step}"),
            _ => format!("int {counter} = {start}; {counter} < {end}; {counter} += {step}"),
        };
        self.labelled_loop(&format!("for ({header}) {{"), body, "}")
    }

    /// A loop with a long counter, a stride that is not constant, or a test that depends on the data.
    fn irregular_loop(&mut self, depth: usize) -> String {
        let (counter, end) = (format!("k{}", self.loops), if self.loops > 0 { "5" } else { "count" });
        let (wide, test) = (format!("w{}", self.loops), self.condition(0));
        let opening = match self.rng.usize(..5) {
            0 => format!("for (long {wide} = first; {wide} < {end}; {wide}++) {{ int {counter} = (int) {wide};"),
            1 => format!("for (int {counter} = 0, {wide} = (i0 & 7) + 1; {counter} < {end}; {counter} += {wide}) {{"),
            2 => format!("for (int {counter} = {end}; {counter} > 0 && {test}; {counter}--) {{"),
            3 => format!("for (int {counter} = 1; {counter} < {end}; {counter} <<= 1) {{"),
            _ => {
                let body = self.labelled_loop(
                    "do {",
                    |generator| generator.block(depth),
                    &format!("}} while (++{counter} < {end});"),
                );
                return format!("{{ int {counter} = first;\n{body} }}");
            }
        };
        self.labelled_loop(&opening, |generator| generator.block(depth), "}")
    }

    fn labelled_loop(&mut self, opening: &str, body: impl FnOnce(&mut Self) -> String, closing: &str) -> String {
        self.loops += 1;
        let body = body(self);
        self.loops -= 1;
        format!("loop{}: {opening}\n{body}{closing}", self.loops)
    }

    /// The body of a loop that could be vectorised, if its arrays do not overlap.
    fn elementwise(&mut self) -> String {
        let kind = self.any_type();
        let mut element = || format!("{}{}[{}]", kind.letter(), self.pick(&["a", "b"]), self.index(0));
        let (target, left, right) = (element(), element(), element());
        let target = if self.rng.usize(..4) == 0 { self.variable(kind) } else { target };
        let [outer, inner, last] = [(); 3].map(|()| self.operator(kind));
        let (variable, comparison) = (self.variable(kind), self.pick(&["<", "<=", "==", "!=", ">", ">="]));
        match self.rng.usize(..6) {
            0 => format!("if ({left} {comparison} {right}) {target} {outer}= {variable};\n"),
            1 => format!("{target} {outer}= {left} {comparison} {right} ? {variable} : 7;\n"),
            _ => format!("{target} {outer}= ({left} {inner} {variable}) {last} {right};\n"),
        }
    }
}
