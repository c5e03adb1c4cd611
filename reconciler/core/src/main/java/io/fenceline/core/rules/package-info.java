/**
 * The rules that compete for a plan's targets. Each changes the draft and states its wants; none
 * calls another.
 */
@NullMarked
package io.fenceline.core.rules;

import org.jspecify.annotations.NullMarked;
