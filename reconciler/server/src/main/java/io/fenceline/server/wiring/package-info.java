/** Assembles a running node from its settings: the engine, its adapters and the HTTP API. */
@NullMarked
package io.fenceline.server.wiring;

import org.jspecify.annotations.NullMarked;
