package benchmarks.threads;

import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.stream.Stream;

/** That many threads hand messages down a chain of queues, each of which holds one. */
final class QueueChain extends VirtualThreads {
    private static final int HANDOVERS = 100_000;

    QueueChain(int threads) {
        super("Queue chain", threads, "messages", HANDOVERS);
    }

    @Override
    protected long run(int threads) throws InterruptedException {
        List<BlockingQueue<Integer>> links =
                Stream.<BlockingQueue<Integer>>generate(() -> new ArrayBlockingQueue<>(1)).limit(threads).toList();
        return sumOnThreads(threads, place -> {
            long handed = 0;
            try {
                for (int i = 0; i < HANDOVERS / threads; i++) {
                    Integer message = place == 0 ? Integer.valueOf(1) : links.get(place - 1).take();
                    if (place < threads - 1) {
                        links.get(place).put(message);
                    }
                    handed += message;
                }
            } catch (InterruptedException error) {
                throw new AssertionError(error);
            }
            return handed;
        });
    }
}
