@NullMarked
package io.fenceline.core.startgate;

import org.jspecify.annotations.NullMarked;
