package io.fenceline.server.http;

import io.fenceline.api.InvalidRequestException;
import io.fenceline.engine.api.BadBackupException;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.store.UnreadableRecordException;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns every exception of a route, and every refusal of Jetty's, into a problem document. */
final class ErrorResponses {
  private static final Logger LOG = LoggerFactory.getLogger(ErrorResponses.class);

  private ErrorResponses() {}

  static void send(Throwable thrown, Context context) {
    problem(thrown, context).send(context);
  }

  /** For requests that Jetty refuses before any route sees them, or ends before one answers. */
  static boolean sendUnrouted(Request request, Response response, Callback done) {
    write(fromJetty(request, response.getStatus()), response, done);
    return true;
  }

  static void write(ProblemException problem, Response response, Callback done) {
    response.setStatus(problem.status());
    response.getHeaders().put("Content-Type", ProblemException.MEDIA_TYPE);
    response.write(true, ByteBuffer.wrap(problem.bytes()), done);
  }

  private static ProblemException fromJetty(Request request, int status) {
    if (!request.getConnectionMetaData().getConnector().isRunning()) {
      return new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE,
          "the node is stopping; ask another. A command may have been carried out; see: fenceline"
              + " history");
    } else if (status != HttpStatus.INTERNAL_SERVER_ERROR.getCode()) {
      return new ProblemException(status, "the request's address or headers cannot be accepted");
    }
    Throwable thrown = (Throwable) request.getAttribute(ErrorHandler.ERROR_EXCEPTION);
    if (!LimitedConnector.clientOf(request).isOpen()) {
      // Nobody reads this, and logging it would let clients flood the log.
      return new ProblemException(HttpStatus.BAD_REQUEST, "the connection is closed");
    }
    return failed("a request", thrown);
  }

  private static ProblemException failed(String what, @Nullable Throwable thrown) {
    LOG.error("{} failed", what, thrown);
    return new ProblemException(
        HttpStatus.INTERNAL_SERVER_ERROR, "the node failed; its log has the cause");
  }

  private static ProblemException problem(Throwable thrown, Context context) {
    if (thrown instanceof CompletionException && thrown.getCause() != null) {
      return problem(thrown.getCause(), context);
    } else if (thrown instanceof ProblemException problem) {
      return problem;
    } else if (thrown instanceof InvalidRequestException invalid) {
      HttpStatus status = HttpStatus.forStatus(invalid.status());
      String fault = String.valueOf(invalid.getMessage());
      return invalid.path() == null
          ? new ProblemException(status, fault)
          : ProblemException.field(status, invalid.path(), fault);
    } else if (thrown instanceof StoreUnavailableException
        || thrown instanceof UnreadableRecordException) {
      return new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, String.valueOf(thrown.getMessage()));
    } else if (thrown instanceof BadBackupException) {
      return new ProblemException(
          HttpStatus.UNPROCESSABLE_CONTENT, String.valueOf(thrown.getMessage()));
    } else if (thrown instanceof TimeoutException) {
      return new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, "the node gave no answer in time");
    } else if (thrown instanceof HttpResponseException unrouted) {
      return unrouted(unrouted, context);
    }
    return failed(Router.routeOf(context), thrown);
  }

  private static ProblemException unrouted(HttpResponseException thrown, Context context) {
    if (thrown.getStatus() == HttpStatus.METHOD_NOT_ALLOWED.getCode()) {
      String allowed = String.join(", ", thrown.getDetails().values());
      context.header("Allow", allowed);
      return new ProblemException(thrown.getStatus(), "this address takes only " + allowed);
    }
    return new ProblemException(
        thrown.getStatus(),
        thrown.getStatus() == HttpStatus.NOT_FOUND.getCode()
            ? "there is no such route; plans are under " + Router.PLANS
            : "the request cannot be accepted");
  }
}
