// test: flags --add-modules jdk.incubator.vector
// test: javac --add-modules jdk.incubator.vector
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;

/** The incubating vector API, which asks the VM what the processor has. */
public class VectorLanes {
    public static void main(String[] args) {
        DoubleVector zeros = DoubleVector.zero(DoubleVector.SPECIES_128);
        System.out.println(zeros.lanewise(VectorOperators.COS) + " " + zeros.add(2).pow(3));
        IntVector ones = IntVector.broadcast(IntVector.SPECIES_PREFERRED, 1);
        System.out.println(ones.reduceLanes(VectorOperators.ADD) == ones.length());
    }
}
