/** Turns a repository's files into validated plans, or into every problem that they have. */
@NullMarked
package io.fenceline.plans;

import org.jspecify.annotations.NullMarked;
