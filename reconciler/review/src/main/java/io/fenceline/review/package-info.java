/** The dry run of a merge: what it means, what it would do, and how that is told. */
@NullMarked
package io.fenceline.review;

import org.jspecify.annotations.NullMarked;
