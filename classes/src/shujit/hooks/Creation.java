package shujit.hooks;

import java.util.List;

/**
 * An object that a {@code new} or an array creation is about to make.
 *
 * @param type its class
 * @param lengths an array's lengths, the outermost first; empty for an instance
 * @param creator the class whose code makes it
 * @param method the name of the method that makes it
 */
public record Creation(Class<?> type, List<Integer> lengths, Class<?> creator, String method) {}
