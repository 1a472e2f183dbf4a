import java.time.Instant;

/** The precise clock is a native method that booting registers, so a VM from an image has to register it again. */
public class WallClock {
    public static void main(String[] args) {
        long before = System.currentTimeMillis();
        System.out.println(Instant.now().toEpochMilli() >= before - 60_000);
    }
}
