/** What follows from a plan's state and the facts around it. Nothing here changes either. */
@NullMarked
package io.fenceline.core.evidence;

import org.jspecify.annotations.NullMarked;
