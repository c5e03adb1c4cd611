/**
 * Power devices that several plans share, such as the BMC of a host with forty databases. One
 * plan's fence must not stop the others' owners, and one plan's power-on must not start the others'
 * old primaries unnoticed. {@code docs/guides/shared-hosts.md} is the operator's view.
 *
 * <p>Each plan is still decided and committed by itself. It sees the others as a {@code
 * SharedDeviceUsage} each, which the mirror's {@code SharedDeviceIndex} derives from their states.
 * {@code SharedPower} answers "may this plan switch the device now?", and {@code
 * SharedPowerFindings} names the plans in the way. Those are in {@code kernel}, because every
 * verdict on a site uses them.
 *
 * <h2>States</h2>
 *
 * <p>A plan's part in a device is its {@code SharedDeviceState}. To power a host on, all its plans
 * go through these states, which {@link io.fenceline.core.sharedpower.SharedPowerRule} drives:
 *
 * <pre>{@code
 *             some plan wants                the owner's shields are up,
 *             the host on                    and the site's debt is recorded
 * off guard ------------------> preparing ---------------------------------> on guard
 *     ^       the site's readings   |                                           |
 *     |       stop being proof      |                                           |
 *     +-----------------------------+-------------------------------------------+
 *                no plan wants the host on any more, and no power-on is in flight
 * }</pre>
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>The host is powered off only while no other plan <i>holds</i> its site. A plan holds a site
 *       that owns it or that it is moving to, and every site while it is frozen or only observed.
 *   <li>The host is powered on only while every plan on it is on guard.
 *   <li>One plan's call is open at a time. After it, no reading is proof for another plan unless it
 *       began after that plan learned of the call.
 * </ol>
 *
 * <h2>A race: a power-off against a failover to the same host</h2>
 *
 * <p>Plan A decides to power off a host that no plan holds. At the same time plan B decides to fail
 * over to that host. Each decision is right on what it saw, and they write different plans'
 * records. So {@code SharedDeviceInterlock} in {@code engine.leader} adds two records for each
 * device: A writes {@code firing} and is guarded by {@code veto}, and B writes {@code veto} and is
 * guarded by {@code firing}. The later commit fails and is decided again. Either A finds that B
 * holds the site and does not fire, or B finds A's call open and waits for it.
 *
 * <h2>Also here</h2>
 *
 * <p>{@link io.fenceline.core.sharedpower.PowerOnRequests} shows a plan's wish for power to the
 * others. {@link io.fenceline.core.sharedpower.MiswiringRule} finds a power device that controls
 * the wrong host. A node that fences itself has no store to ask, so it keeps {@link
 * io.fenceline.core.sharedpower.SharedPowerInUse} in its journal.
 */
@NullMarked
package io.fenceline.core.sharedpower;

import org.jspecify.annotations.NullMarked;
