/** The decision being written, and the one class that changes ownership and debts. */
@NullMarked
package io.fenceline.core.kernel;

import org.jspecify.annotations.NullMarked;
