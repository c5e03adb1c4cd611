/**
 * {@code fenceline run}: keeps a command's processes alive only while its site holds the lease.
 *
 * <p>{@code LeaseSupervisor} starts the command on an active lease, and polls. Each active response
 * at the same generation lets the command run until {@code --grace} after that request was sent.
 * When the lease is lost or that time passes, the command gets TERM and then KILL.
 *
 * <p>The JVM itself may be killed or frozen while the command goes on writing. So every extension
 * is also sent to a {@code KeeperProcess}, which stops the command by itself when extensions stop
 * coming.
 */
@NullMarked
package io.fenceline.cli.run;

import org.jspecify.annotations.NullMarked;
