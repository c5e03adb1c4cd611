/**
 * The server side of the web console: its static files, and the overview of all plans. The
 * JavaScript is in this package's resources, and {@code main.js} is its entry point.
 */
@NullMarked
package io.fenceline.server.console;

import org.jspecify.annotations.NullMarked;
