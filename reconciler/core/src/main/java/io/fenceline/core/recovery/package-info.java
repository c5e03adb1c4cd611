@NullMarked
package io.fenceline.core.recovery;

import org.jspecify.annotations.NullMarked;
