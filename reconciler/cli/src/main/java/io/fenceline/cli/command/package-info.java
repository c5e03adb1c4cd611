/** The command line: arguments in, exit codes out. */
@NullMarked
package io.fenceline.cli.command;

import org.jspecify.annotations.NullMarked;
