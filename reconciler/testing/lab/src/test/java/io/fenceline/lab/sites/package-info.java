/** Whole sites in Linux namespaces, with real networks, power cuts and partitions. */
@NullMarked
package io.fenceline.lab.sites;

import org.jspecify.annotations.NullMarked;
