/**
 * Runs self-fencing on the owner's node. <b>The protocol is described in {@link
 * io.fenceline.core.selffence}</b>, whose controllers make every decision. The classes here do the
 * I/O, on the site loop.
 *
 * <p>Start at {@link io.fenceline.engine.selffence.SelfFenceManager}. Its runner for each owned
 * site wakes on every heartbeat, change of the plan and timer, and carries out what the controller
 * decides:
 *
 * <ul>
 *   <li>it fences the site with a {@code SelfFenceEscalation}, which goes through {@code
 *       SharedPowerOff} for a power device that plans share;
 *   <li>it writes the journal, and then passes its demand through its {@code DeadmanRegistration}
 *       to the switch's {@code DeadmanRunner};
 *   <li>it writes the arming record to the store.
 * </ul>
 */
@NullMarked
package io.fenceline.engine.selffence;

import org.jspecify.annotations.NullMarked;
