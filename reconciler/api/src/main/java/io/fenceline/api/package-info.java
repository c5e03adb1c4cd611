/**
 * The HTTP API as the server and the command line both see it.
 *
 * <p>{@link io.fenceline.api.ApiRequest} has a record for each request body. The command line
 * builds one and sends it with {@link io.fenceline.api.ApiClient}. The server reads it with {@link
 * io.fenceline.api.RequestReader}, and generates its OpenAPI schema with {@link
 * io.fenceline.api.RequestField}.
 *
 * <p>Most responses are the records that a node produces, such as {@code PlanStatus} and those of
 * {@code engine.api}. This package has the ones that exist only in HTTP.
 */
@NullMarked
package io.fenceline.api;

import org.jspecify.annotations.NullMarked;
