/**
 * Reviews a change to the plans before it is merged. {@code Reviewer} builds a {@code Review}: the
 * fields that change, the dangers that the reconciler's own {@code PlanDiff} shows, and a node's
 * dry run if there is one. {@code ReviewText} words it, and {@code ReviewPublisher} posts it on a
 * pull request.
 */
@NullMarked
package io.fenceline.review;

import org.jspecify.annotations.NullMarked;
