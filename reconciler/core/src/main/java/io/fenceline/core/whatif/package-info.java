/** What a commit would do to a plan, and how far an accepted one has got. */
@NullMarked
package io.fenceline.core.whatif;

import org.jspecify.annotations.NullMarked;
