/** What tests need in order to run real services: their programs, privileges and ports. */
@NullMarked
package io.fenceline.testkit;

import org.jspecify.annotations.NullMarked;
