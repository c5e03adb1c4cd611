@NullMarked
package io.fenceline.core.standby;

import org.jspecify.annotations.NullMarked;
