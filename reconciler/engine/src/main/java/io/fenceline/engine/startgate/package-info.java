@NullMarked
package io.fenceline.engine.startgate;

import org.jspecify.annotations.NullMarked;
