/** A real Kubernetes control plane, with no node. */
@NullMarked
package io.fenceline.testkit.kubernetes;

import org.jspecify.annotations.NullMarked;
