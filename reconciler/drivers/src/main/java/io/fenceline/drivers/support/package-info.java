/** What several drivers share: running programs, waiting, and quoting what devices say. */
@NullMarked
package io.fenceline.drivers.support;

import org.jspecify.annotations.NullMarked;
