/**
 * Reads a repository's YAML files into validated plans. Start at {@code PlanReader}, which checks
 * the size limits, reads each file with the {@code document} package, and then runs the checks
 * across files in the {@code validation} package. {@code PlanDirectory} does the same for a
 * checkout, and the {@code git} package for a commit.
 */
@NullMarked
package io.fenceline.plans;

import org.jspecify.annotations.NullMarked;
