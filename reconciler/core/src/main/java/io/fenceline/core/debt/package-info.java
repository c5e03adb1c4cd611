@NullMarked
package io.fenceline.core.debt;

import org.jspecify.annotations.NullMarked;
