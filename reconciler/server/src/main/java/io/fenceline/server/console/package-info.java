/** The web console: its static files, and the overview of all plans that it asks the API for. */
@NullMarked
package io.fenceline.server.console;

import org.jspecify.annotations.NullMarked;
