/** Brings the plan in force into step with Git's, as far as that is safe. */
@NullMarked
package io.fenceline.core.planchange;

import org.jspecify.annotations.NullMarked;
