//! Seeded programs of random methods, on which every engine must agree with the stock JDK.
//!
//! `Harness.java` gives the methods their arguments: tame ones until they are hot, and then edge values, so that
//! whatever a compiler has speculated on fails.

mod expressions;
mod statements;

use fastrand::Rng;

/// The classes that the methods use, and the loop that runs them.
const HARNESS: &str = include_str!("Harness.java");
const PARAMETERS: &str = "int i0, int i1, long l0, float f0, double d0, Node n0, Shape s0";

/// A Java type that the methods compute with. Its variables are its letter and a digit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Int,
    Long,
    Float,
    Double,
}

impl Type {
    fn name(self) -> &'static str {
        ["int", "long", "float", "double"][self as usize]
    }

    fn letter(self) -> &'static str {
        &self.name()[..1]
    }

    fn is_integer(self) -> bool {
        matches!(self, Type::Int | Type::Long)
    }
}

struct Generator {
    rng: Rng,
    /// How many loops enclose the place at hand. Their counters are `k0`, `k1` and so on.
    loops: usize,
    /// The methods that it may call: those so far that have no loop and no such call.
    callees: Vec<usize>,
    /// Whether the method at hand must be one of those.
    is_leaf: bool,
    /// For names that must be unique within a method.
    names: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn any_type(&mut self) -> Type {
        self.pick(&[Type::Int, Type::Int, Type::Int, Type::Long, Type::Long, Type::Float, Type::Double])
    }

    fn method(&mut self, number: usize) -> String {
        self.is_leaf = number.is_multiple_of(3);
        let early_return = if self.rng.usize(..6) == 0 { "if (i0 < 30) return i1 + l0;" } else { "" };
        let body = self.block(if self.is_leaf { 1 } else { 3 });
        self.callees.extend(self.is_leaf.then_some(number));
        format!(
            "static long m{number}({PARAMETERS}) {{\n{early_return}\n\
             final int p = fixed[0], q = fixed[1]; final Node n3 = shared.next;\n\
             int i2 = 3; long l1 = i1, l2 = 5; float f1 = i0, f2 = 0.5f; double d1 = l0, d2 = 1.5;\n\
             Node n1 = new Node(i0, l0), n2 = n0; Shape s1 = SHAPES[0];\n\
             int[] ia = ints, ib = aliasInts; long[] la = longs, lb = la; float[] fa = floats, fb = fa;\n\
             double[] da = doubles, db = aliasDoubles; byte[] ba = bytes; char[] ca = chars;\n\
             short[] sa = shorts; Object[] oa = objects; boolean z0 = i0 > 50, z1 = true, z2 = (i1 & 1) == 0;\n\
             {body}\n\
             return mix(mix(mix(i0 + 31 * i1 + 961 * i2 + (z0 ? 1 : 0) + (z1 ^ z2 ? 2 : 0), l0 ^ l1 * 3 ^ l2 * 5), f0, f1, f2), d0, d1, d2) + Node.sum(n1) + Node.sum(n2);\n}}\n"
        )
    }
}

/// The source of the class `Random`, whose `main` prints two lines for each of its methods.
///
/// With `-Dcalls=0` it prints only those that start with `brief`.
pub fn program(seed: u64, method_count: usize) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), loops: 0, callees: Vec::new(), is_leaf: true, names: 0 };
    let methods: String = (0..method_count).map(|number| generator.method(number)).collect();
    let runs: String = (0..method_count).map(|number| format!("run({number}, Random::m{number});\n")).collect();
    format!(
        "{HARNESS}\npublic class Random extends Harness {{\n{methods}\npublic static void main(String[] args) {{\n{runs}}}\n}}\n"
    )
}
