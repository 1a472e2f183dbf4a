/** A field's load is merged into its conversion to double, which must then serve as the null check. */
public class NullInConversion {
    int count = 3;

    static double scaled(double factor, NullInConversion holder) {
        return holder == null ? -factor : holder.count * factor;
    }

    public static void main(String[] args) {
        NullInConversion[] holders = {new NullInConversion(), null};
        double total = 0;
        for (int i = 0; i <= 2_000_000; i++) total += scaled(i, holders[i / 2_000_000]);
        System.out.println(total);
    }
}
