/** Real Fenceline processes for tests: nodes, their API, a repository, and waits that explain. */
@NullMarked
package io.fenceline.lab.support;

import org.jspecify.annotations.NullMarked;
