/** The command line: arguments in, exit codes out. */
@NullMarked
package io.fenceline.app.cli;

import org.jspecify.annotations.NullMarked;
