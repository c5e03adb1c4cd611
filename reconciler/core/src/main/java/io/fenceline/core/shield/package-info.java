@NullMarked
package io.fenceline.core.shield;

import org.jspecify.annotations.NullMarked;
