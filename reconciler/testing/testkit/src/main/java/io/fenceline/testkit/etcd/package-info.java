/** A real etcd cluster for a test, with members that can be killed and frozen. */
@NullMarked
package io.fenceline.testkit.etcd;

import org.jspecify.annotations.NullMarked;
