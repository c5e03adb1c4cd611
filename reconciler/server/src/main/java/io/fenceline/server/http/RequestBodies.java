package io.fenceline.server.http;

import io.fenceline.api.ApiRequest;
import io.fenceline.api.RequestReader;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;

/**
 * Receives request bodies within a size limit. The limit is checked against Content-Length and
 * again while reading, since a chunked request announces no length.
 */
final class RequestBodies {
  static final int MAX_JSON_BYTES = 64 * 1024;

  private RequestBodies() {}

  static <T extends ApiRequest> T json(Context context, Class<T> type) {
    return RequestReader.read(bytes(context, MAX_JSON_BYTES), type);
  }

  static byte[] bytes(Context context, int maxBytes) {
    String tooLarge = "the body must be at most " + maxBytes + " bytes";
    requireAtMost(maxBytes, context.req().getContentLengthLong(), tooLarge);
    byte[] bytes = RouteDispatcher.bodyOf(context);
    if (bytes == null) {
      throw new ProblemException(HttpStatus.BAD_REQUEST, "the body did not arrive whole");
    }
    requireAtMost(maxBytes, bytes.length, tooLarge);
    return bytes;
  }

  /** Saves a body that is too large to hold in memory. */
  static void save(Context context, FileChannel file, long maxBytes, String tooLarge)
      throws IOException {
    requireAtMost(maxBytes, context.req().getContentLengthLong(), tooLarge);
    file.transferFrom(Channels.newChannel(context.req().getInputStream()), 0, maxBytes + 1);
    requireAtMost(maxBytes, file.size(), tooLarge);
  }

  private static void requireAtMost(long maxBytes, long bytes, String tooLarge) {
    if (bytes > maxBytes) {
      throw new ProblemException(HttpStatus.CONTENT_TOO_LARGE, tooLarge);
    }
  }
}
