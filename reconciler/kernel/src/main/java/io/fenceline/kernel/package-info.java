/**
 * What every feature of the decider is built from.
 *
 * <ul>
 *   <li>{@code Facts} is what a node has observed besides the plan's state: heartbeats, open calls
 *       and the ages of timers.
 *   <li>{@code PlanContext} and {@code SiteEvidence} answer questions, and change nothing.
 *   <li>{@code Draft} is the decision being made. A {@code Rule} changes the state through it, and
 *       asks it for device calls.
 *   <li>{@code Ledger} makes every change to the owner, the generation and the debts.
 * </ul>
 *
 * <p>A method whose name starts with {@code await} asks for the readings that are missing, and
 * returns whether all of them are in. A method that is named as a question asks for nothing.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A reading is proof only if it began after the last event that could have undone the fence.
 *   <li>Silence and errors read as UNKNOWN, never as FENCED.
 * </ul>
 *
 * <h2>A race: a slow reading</h2>
 *
 * <p>At tick 7 a node starts to read dc2's BMC, which is off. At tick 8 the leader has dc2 powered
 * on. At tick 9 the power-on ends, which sets dc2's {@code proofFloor} to 9. Then the slow reading
 * arrives and says "off". It began at tick 7, so it is not proof, and {@code ExposureRule} has the
 * BMC read again.
 */
@NullMarked
package io.fenceline.kernel;

import org.jspecify.annotations.NullMarked;
