/** The plan source on JGit: a branch's head, read from Git objects and never from a checkout. */
@NullMarked
package io.fenceline.plans.git;

import org.jspecify.annotations.NullMarked;
