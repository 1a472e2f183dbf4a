package shujit.hooks;

import java.util.Objects;
import java.util.function.Supplier;

/**
 * Decides what {@code new} and the array creations give.
 *
 * <p>It hears only of application code, and never during class loading, class initialisation or
 * the run of a hook. It hears nothing of classes that cannot be hooked, or of lambdas.
 */
@FunctionalInterface
public interface CreationHook {
    /**
     * Gives a hooked object of that very class, such as {@link Hook#create} makes, or null for a
     * plain one. After a {@code new}, the constructor is called on it.
     */
    Object create(Creation creation);

    /** Runs {@code body} with this hook deciding for the current thread, and gives its result. */
    default <T> T during(Supplier<T> body) {
        return Vm.during(this, Objects.requireNonNull(body));
    }
}
