package jitdo;

import java.util.Objects;

/** Where a node listens. Two addresses are equal if their hosts are spelled alike and their ports are the same. */
public final class VMAddress implements ByValue {
    private static final int MAX_PORT = 65535;

    private final String host;
    private final int port;

    /** The node at a host name or IP address, and a TCP port. Nothing is looked up or connected yet. */
    public VMAddress(String host, int port) {
        if (Objects.requireNonNull(host, "host").isEmpty()) throw new IllegalArgumentException("the host is empty");
        if (port < 0 || port > MAX_PORT) throw new IllegalArgumentException("port out of range: " + port);
        this.host = host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
        this.port = port;
    }

    /** Reads {@code HOST:PORT}, as {@link #toString} writes it. An IPv6 address goes in brackets. */
    public static VMAddress parse(String text) {
        int colon = text.lastIndexOf(':');
        try {
            if (colon > 0) return new VMAddress(text.substring(0, colon), Integer.parseInt(text.substring(colon + 1)));
        } catch (NumberFormatException notANumber) {
            // Refused below.
        }
        throw new IllegalArgumentException("expected HOST:PORT, not \"" + text + "\"");
    }

    /** The host name or IP address. */
    public String host() {
        return host;
    }

    /** The TCP port. */
    public int port() {
        return port;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof VMAddress address && host.equals(address.host) && port == address.port;
    }

    @Override
    public int hashCode() {
        return Objects.hash(host, port);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
