package jitdo;

/**
 * Marks a class whose instances are copied when they pass to another node, and that {@code new} always makes locally.
 *
 * <p>The copy takes along the arrays and the other by-value objects in its fields, with any sharing and cycles among
 * them. Every other object in a field passes by reference. No constructor runs.
 */
public interface ByValue {}
