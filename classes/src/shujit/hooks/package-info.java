/**
 * Gives the bytecodes another meaning for chosen objects.
 *
 * <p>A {@link shujit.hooks.Hook} makes objects and decides what using them means. A {@link
 * shujit.hooks.CreationHook} has {@code new} give such objects.
 */
package shujit.hooks;
