/**
 * Answers "what would happen if", by running the real decider on assumed devices and committing
 * nothing.
 *
 * <p>{@code WhatIf} is the loop. It lets the decider decide, has {@code AssumedDevices} answer the
 * calls, moves a make-believe clock, and records a trace. It has three users:
 *
 * <ul>
 *   <li>{@code DryRuns} runs the command behind a {@code --dry-run}, and {@code DryRunSteps} words
 *       the trace as steps;
 *   <li>{@code Previews} runs a proposed commit, for pull request reviews;
 *   <li>the engine's {@code WarmUp} runs failovers at a node's start, to load the code.
 * </ul>
 *
 * <p>Nothing here knows the order of an operation's steps. A step that is added to the decider
 * appears in dry runs by itself, if it changes a device. A new action needs a wording in {@code
 * DryRunSteps}, which the compiler demands, and a result in {@code AssumedDevices} if later steps
 * read one.
 *
 * <p>The promise is that, with no fault in between, the real run makes the changes that the dry run
 * listed. A step that the readings cannot settle is listed with its condition. The simulator checks
 * this in {@code DryRunPromise}.
 *
 * <p>This package uses the decider, so no rule may use it. A rule that needs to know whether a
 * failover would be refused asks {@code FailoverAssessment}.
 */
@NullMarked
package io.fenceline.core.whatif;

import org.jspecify.annotations.NullMarked;
