/**
 * Reads plan files from Git objects with JGit, never from a checkout. {@code GitPlanSource} follows
 * the branch for the leader, and {@code TrialMerge} merges a pull request in memory for a review.
 */
@NullMarked
package io.fenceline.plans.git;

import org.jspecify.annotations.NullMarked;
