/**
 * The OpenAPI document. Its routes are written in {@code openapi.yaml}, and its schemas are
 * generated from the request and response records.
 */
@NullMarked
package io.fenceline.server.openapi;

import org.jspecify.annotations.NullMarked;
