/**
 * Objects on other VMs that behave like local ones. Start with {@link jitdo.JitdoController}.
 */
package jitdo;
