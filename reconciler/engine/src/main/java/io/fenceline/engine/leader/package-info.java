/**
 * The leader's duties: deciding for each plan, and reading the repository. Every write is guarded
 * by the term.
 */
@NullMarked
package io.fenceline.engine.leader;

import org.jspecify.annotations.NullMarked;
