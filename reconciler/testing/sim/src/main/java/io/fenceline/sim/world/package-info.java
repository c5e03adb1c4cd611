/**
 * Ground truth: hosts, BMCs, databases, shields and a repository, as they are and not as they are
 * read.
 */
@NullMarked
package io.fenceline.sim.world;

import org.jspecify.annotations.NullMarked;
