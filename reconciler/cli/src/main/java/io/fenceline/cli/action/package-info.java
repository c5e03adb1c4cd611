/**
 * What the client commands do once their flags are parsed: call the API, wait, and print.
 *
 * <p>{@link io.fenceline.cli.action.CommandSender} sends a command to one plan, and {@link
 * io.fenceline.cli.action.OperationFollower} prints its steps. {@link
 * io.fenceline.cli.action.Batch} does the same for many plans. Operations run on the leader, so
 * ending a command never stops one.
 */
@NullMarked
package io.fenceline.cli.action;

import org.jspecify.annotations.NullMarked;
