/** A plan as Git states it: validated, with policies resolved and defaults filled in. */
@NullMarked
package io.fenceline.model.plan;

import org.jspecify.annotations.NullMarked;
