/**
 * The entry point of the core. {@code Decider.decide} takes a plan's state, the facts and a
 * request, and returns everything to commit. It does no I/O and reads no clock.
 *
 * <p>One decision has four steps:
 *
 * <ol>
 *   <li>{@code CallResults} copies the results of device calls into the state.
 *   <li>The rules, Git's changes and the request are applied until the state stops changing.
 *   <li>{@code Arbiter} turns what the rules want into device calls.
 *   <li>{@code Invariants} checks the promises.
 * </ol>
 *
 * <h2>A race: a late fence</h2>
 *
 * <p>A failover from dc1 sends a power-off to dc1's BMC, which is slow. An operator aborts, so dc1
 * is to be the owner again. If dc1 were promoted now, the power-off could still land on the new
 * owner. The call is claimed, so the arbiter cannot withdraw it. It stays open until its node
 * reports a result or it expires. Until then dc1 is not granted the plan and nothing there is
 * unfenced.
 */
@NullMarked
package io.fenceline.core.decider;

import org.jspecify.annotations.NullMarked;
