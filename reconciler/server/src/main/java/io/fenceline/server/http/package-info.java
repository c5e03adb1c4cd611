/**
 * The HTTP API, on Jetty and Javalin. {@code HttpApiServer} lists the classes that add routes.
 *
 * <p>A request passes {@code Router}, which has {@code AccessControl} check its token. Its route
 * then checks the URL with {@code UrlParameters} and the body with {@code RequestBodies}, and calls
 * the engine's {@code NodeApi}. {@code ErrorResponses} turns any exception into a problem document.
 * A permitted lease request skips all of this: {@code LeaseFastPath} answers it.
 */
@NullMarked
package io.fenceline.server.http;

import org.jspecify.annotations.NullMarked;
