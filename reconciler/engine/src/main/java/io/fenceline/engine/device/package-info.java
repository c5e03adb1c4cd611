@NullMarked
package io.fenceline.engine.device;

import org.jspecify.annotations.NullMarked;
