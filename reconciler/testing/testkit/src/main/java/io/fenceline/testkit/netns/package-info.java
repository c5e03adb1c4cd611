/** Machines made of Linux namespaces, and a simulated BMC. */
@NullMarked
package io.fenceline.testkit.netns;

import org.jspecify.annotations.NullMarked;
