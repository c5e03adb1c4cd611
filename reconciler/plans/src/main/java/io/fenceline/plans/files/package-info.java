/** The list of a repository's plan files, wherever they come from, and the limits on its size. */
@NullMarked
package io.fenceline.plans.files;

import org.jspecify.annotations.NullMarked;
