@NullMarked
package io.fenceline.engine.lease;

import org.jspecify.annotations.NullMarked;
