// test: min-jdk 22
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** A shared arena is unmapped under a loop so tight that an optimiser checks only once that the arena is open. */
public class SharedArenas {
    static final int BYTES = 1 << 12;

    static long readForEver(MemorySegment segment) {
        for (long turn = 0, sum = 0; ; turn++) {
            sum += segment.get(JAVA_INT, turn << 2 & BYTES - 1);
            if (sum != 0) return sum;
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        StandardOpenOption[] options = {StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE};
        try (FileChannel file = FileChannel.open(Path.of("mapped"), options)) {
            for (int round = 0; round < 3; round++) {
                Arena arena = Arena.ofShared();
                MemorySegment segment = file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES, arena);
                Thread reader = (round == 1 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
                    try {
                        System.out.println(readForEver(segment));
                    } catch (IllegalStateException closed) {
                        System.out.println(closed.getMessage());
                    }
                });
                Thread.sleep(round < 2 ? 300 : 10);
                arena.close();
                reader.join();
            }
        }
    }
}
