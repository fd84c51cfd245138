import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.function.IntSupplier;
import java.util.function.LongFunction;

/** Builds a Guava filter, saves it, and times lookups. Arguments: FILE, int or text, KEYS. */
public final class GuavaLookups {
    private static final int PROBES = 1_000_000;
    private static final int ROUNDS = 12;

    public static void main(String[] args) throws IOException {
        long keys = Long.parseLong(args[2]);
        // Members are the even numbers, so a step of 1 asks about half members, and a step of 2 about none.
        if (args[1].equals("int")) {
            BloomFilter<Long> filter = fill(BloomFilter.create(Funnels.longFunnel(), keys, 0.01), keys, n -> n, args[0]);
            for (int step = 1; step <= 2; step++) {
                long[] probes = new long[PROBES];
                for (int i = 0; i < PROBES; i++) probes[i] = 1 + (long) i * step;
                time(() -> {
                    int hits = 0;
                    for (long probe : probes) hits += filter.mightContain(probe) ? 1 : 0;
                    return hits;
                });
            }
        } else {
            // Bytes that are already encoded spare Guava the work that its string funnel would do.
            BloomFilter<byte[]> filter =
                fill(BloomFilter.create(Funnels.byteArrayFunnel(), keys, 0.01), keys, GuavaLookups::text, args[0]);
            for (int step = 1; step <= 2; step++) {
                byte[][] probes = new byte[PROBES][];
                for (int i = 0; i < PROBES; i++) probes[i] = text(1 + (long) i * step);
                time(() -> {
                    int hits = 0;
                    for (byte[] probe : probes) hits += filter.mightContain(probe) ? 1 : 0;
                    return hits;
                });
            }
        }
    }

    private static byte[] text(long number) {
        return ("user-" + number + "@example.com").getBytes(StandardCharsets.UTF_8);
    }

    private static <T> BloomFilter<T> fill(BloomFilter<T> filter, long keys, LongFunction<T> key, String file)
            throws IOException {
        for (long i = 0; i < keys; i++) filter.put(key.apply(2 * i));
        try (OutputStream out = new BufferedOutputStream(new FileOutputStream(file))) {
            filter.writeTo(out);
        }
        return filter;
    }

    /** Prints the hits and the best round's nanoseconds per key. The early rounds warm up the compiler. */
    private static void time(IntSupplier round) {
        long best = Long.MAX_VALUE;
        int hits = 0;
        for (int i = 0; i < ROUNDS; i++) {
            long start = System.nanoTime();
            hits = round.getAsInt();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.printf(Locale.ROOT, "%d %.1f%n", hits, (double) best / PROBES);
    }
}
