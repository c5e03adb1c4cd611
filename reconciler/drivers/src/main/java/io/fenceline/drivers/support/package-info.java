/** What several drivers share: running programs, HTTPS, waiting, and quoting what devices say. */
@NullMarked
package io.fenceline.drivers.support;

import org.jspecify.annotations.NullMarked;
