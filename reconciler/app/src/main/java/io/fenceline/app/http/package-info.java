/** The HTTP API over one node. It checks requests and words answers; it decides nothing. */
@NullMarked
package io.fenceline.app.http;

import org.jspecify.annotations.NullMarked;
