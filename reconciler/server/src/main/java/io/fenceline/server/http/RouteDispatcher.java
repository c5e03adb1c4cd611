package io.fenceline.server.http;

import com.google.common.collect.Maps;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Runs the routes so that no thread waits for a client. It receives the body first, runs the route
 * in the request's {@link RequestLane}, and sends the response after the route has ended. Only
 * transfers are streamed, since they are too large to hold.
 *
 * <p>Jetty's {@code QoSHandler} would not do: a client that does not read keeps its place there.
 */
final class RouteDispatcher extends Handler.Wrapper {
  private static final String LANE = "fenceline.lane";
  private static final String BODY = "fenceline.body";
  private static final long MAX_BUFFERED_BYTES = 32 << 20;

  /** A command must not start long after its sender has given up. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(10);

  private final BufferBudget budget = new BufferBudget(MAX_BUFFERED_BYTES);
  private final Map<RequestLane.Kind, RequestLane> lanes =
      Maps.toMap(List.of(RequestLane.Kind.values()), RequestLane::new);

  /** The threads on which a request continues after it has waited for the node. */
  static Executor threadsOf(Context context) {
    return Objects.requireNonNull(context.attribute(LANE));
  }

  /** The body, or its start if it is over the limit. Null if it did not arrive whole. */
  static byte @Nullable [] bodyOf(Context context) {
    return context.attribute(BODY);
  }

  @Override
  public boolean handle(Request request, Response response, Callback done) {
    new Exchange(request, response, done).begin();
    return true;
  }

  @Override
  protected void doStop() throws Exception {
    try {
      super.doStop();
    } finally {
      lanes.values().forEach(RequestLane::close);
    }
  }

  /** One request. The route writes its response to this. */
  private final class Exchange extends Response.Wrapper implements BufferBudget.Holder {
    private final Callback done;
    private final RequestLane.Kind kind;
    private final RequestLane lane;
    private final LimitedConnector.Client client;
    private final int maxBodyBytes;
    private final AtomicBoolean ended = new AtomicBoolean();
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private volatile byte @Nullable [] body;

    Exchange(Request request, Response response, Callback done) {
      super(request, response);
      this.done = Callback.from(() -> budget.release(this), done);
      this.kind = RequestLane.Kind.of(request);
      this.lane = Objects.requireNonNull(lanes.get(kind));
      this.client = LimitedConnector.clientOf(request);
      this.maxBodyBytes =
          RequestLane.pathOf(request).equals(GitRoutes.WEBHOOK)
              ? GitRoutes.MAX_WEBHOOK_BYTES
              : RequestBodies.MAX_JSON_BYTES;
    }

    void begin() {
      long length = getRequest().getLength();
      if (kind == RequestLane.Kind.TRANSFERS
          || RequestLane.isRead(getRequest())
          || length > maxBodyBytes) {
        enqueue();
      } else {
        budget.reserve(this, length < 0 ? maxBodyBytes : length);
        lane.execute(() -> receive(new ByteArrayOutputStream()));
      }
    }

    private void receive(ByteArrayOutputStream received) {
      for (Content.Chunk chunk = getRequest().read(); chunk != null; chunk = getRequest().read()) {
        if (Content.Chunk.isFailure(chunk) || !client.isOpen()) {
          chunk.release();
          enqueue();
          return;
        }
        received.writeBytes(BufferUtil.toArray(chunk.getByteBuffer()));
        chunk.release();
        if (chunk.isLast() || received.size() > maxBodyBytes) {
          body = received.toByteArray();
          enqueue();
          return;
        }
      }
      getRequest().demand(() -> lane.execute(() -> receive(received)));
    }

    private void enqueue() {
      long since = System.nanoTime();
      if (!client.isOpen()) {
        abandon();
      } else if (!lane.enter(() -> runRoute(since))) {
        refuse();
      }
    }

    private void runRoute(long waitingSince) {
      if (!client.isOpen()) {
        lane.leave();
        abandon();
        return;
      } else if (System.nanoTime() - waitingSince > MAX_WAIT.toNanos()) {
        lane.leave();
        refuse();
        return;
      }
      budget.release(this);
      client.setBeingServed(true);
      getRequest().setAttribute(LANE, lane);
      getRequest().setAttribute(BODY, body);
      body = null;
      Callback routed = Callback.from(() -> end(null), this::end);
      try {
        if (!RouteDispatcher.super.handle(getRequest(), this, routed)) {
          Response.writeError(getRequest(), this, routed, HttpStatus.NOT_FOUND.getCode());
        }
      } catch (Throwable thrown) {
        end(thrown);
      }
    }

    @Override
    public void write(boolean last, @Nullable ByteBuffer content, Callback written) {
      if (kind == RequestLane.Kind.TRANSFERS
          && getRequest().getMethod().equals("GET")
          && getStatus() == HttpStatus.OK.getCode()) {
        super.write(last, content, written);
        return;
      }
      if (content != null) {
        output.writeBytes(BufferUtil.toArray(content));
        content.position(content.limit());
      }
      written.succeeded();
    }

    private void end(@Nullable Throwable failure) {
      if (ended.getAndSet(true)) {
        return;
      }
      client.setBeingServed(false);
      lane.leave();
      getRequest().removeAttribute(BODY);
      if (failure != null) {
        done.failed(failure);
      } else if (getWrapped().isCommitted()) {
        done.succeeded();
      } else {
        budget.reserve(this, 2L * output.size());
        getWrapped().write(true, ByteBuffer.wrap(output.toByteArray()), done);
      }
    }

    /** Ends a request whose connection is closed, with no error to log. */
    private void abandon() {
      done.failed(new Request.Handler.AbortException("the connection is closed"));
    }

    private void refuse() {
      getHeaders().put(HttpHeader.RETRY_AFTER, "1");
      ErrorResponses.write(
          new ProblemException(
              HttpStatus.TOO_MANY_REQUESTS,
              "this node is busy with other requests of this kind; try again, or ask another"),
          getWrapped(),
          done);
    }

    @Override
    public void drop() {
      client.close();
      body = null;
    }
  }
}
