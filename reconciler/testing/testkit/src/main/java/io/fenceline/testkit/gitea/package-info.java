/** A real Gitea for a test, and what its users would do on it. */
@NullMarked
package io.fenceline.testkit.gitea;

import org.jspecify.annotations.NullMarked;
