/** The HTTP API over one node. It checks requests and words answers; it decides nothing. */
@NullMarked
package io.fenceline.server.http;

import org.jspecify.annotations.NullMarked;
