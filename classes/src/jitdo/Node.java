package jitdo;

import java.util.concurrent.locks.LockSupport;

/** Makes a VM take connections. As a program, it holds objects for whoever has the user's secret. */
public final class Node {
    private static final String USAGE = "usage: shujit jitdo.Node [--listen [HOST:]PORT]";
    private static final String LOOPBACK = "127.0.0.1";

    private Node() {}

    /**
     * Lets other VMs reach this one, which can listen at one address. It does not keep the VM from ending.
     *
     * @return {@code address}, with the port that the system chose if it was 0
     */
    public static VMAddress listen(VMAddress address) {
        Engine.start();
        return new VMAddress(address.host(), Engine.listen(address.host(), address.port()));
    }

    /** Listens until the process is ended: on loopback and a free port, unless told otherwise. */
    public static void main(String[] arguments) {
        if (arguments.length == 1 && arguments[0].equals("--help")) {
            System.out.println(USAGE);
            return;
        }
        try {
            System.out.println("listening on " + listen(chosenAddress(arguments)));
        } catch (IllegalArgumentException | JitdoException failure) {
            System.err.println("error: " + failure.getMessage());
            System.exit(1);
        }
        while (true) LockSupport.park();
    }

    private static VMAddress chosenAddress(String[] arguments) {
        if (arguments.length == 0) return new VMAddress(LOOPBACK, 0);
        if (arguments.length != 2 || !arguments[0].equals("--listen")) throw new IllegalArgumentException(USAGE);
        String text = arguments[1];
        boolean isPortAlone = !text.isEmpty() && text.chars().allMatch(Character::isDigit);
        return VMAddress.parse(isPortAlone ? LOOPBACK + ":" + text : text);
    }
}
