package jitdo;

/**
 * A node is dead, silent or out of reach, or a value cannot pass between nodes.
 *
 * <p>If a call ends in it, the call has run once or not at all. It is never repeated.
 */
public class JitdoException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** One with this message. */
    public JitdoException(String message) {
        super(message);
    }
}
