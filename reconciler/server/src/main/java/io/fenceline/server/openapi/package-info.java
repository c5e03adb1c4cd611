/**
 * The API's OpenAPI document: its routes are written out, and its answers read from the records.
 */
@NullMarked
package io.fenceline.server.openapi;

import org.jspecify.annotations.NullMarked;
