/** A stand-in site: a real workload process on a host that a stand-in BMC switches. */
@NullMarked
package io.fenceline.standins.site;

import org.jspecify.annotations.NullMarked;
