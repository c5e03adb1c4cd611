package io.fenceline.server.http;

import io.fenceline.core.status.Lease;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.server.metrics.NodeMetrics;
import io.fenceline.support.NameSyntax;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.PreEncodedHttpField;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Answers a well-formed, permitted lease request in Jetty itself, because the servlet layer would
 * cost more than the answer does. Every other request goes on to the routes, where {@link
 * LeaseRoutes} produces the errors.
 */
final class LeaseFastPath extends Handler.Wrapper {
  private static final Pattern LEASE_URL =
      Pattern.compile(
          Router.PLANS
              + "/("
              + NameSyntax.PATTERN
              + ")/(lease|active)\\?site=("
              + NameSyntax.PATTERN
              + ")(&on_unknown=last)?");
  private static final HttpField JSON =
      new PreEncodedHttpField(HttpHeader.CONTENT_TYPE, "application/json");
  private static final HttpField NO_STORE =
      new PreEncodedHttpField(HttpHeader.CACHE_CONTROL, "no-store");
  private static final String LEASE = "GET " + Router.PLAN + "/lease";
  private static final String ACTIVE = "GET " + Router.PLAN + "/active";

  private final NodeApi node;
  private final AccessControl access;
  private final NodeMetrics metrics;
  private final Executor writer;
  private @Nullable EncodedLease last;

  private record EncodedLease(Lease lease, ByteBuffer json) {}

  /**
   * The writer must run one task at a time, since the last encoded lease is kept without a lock.
   */
  LeaseFastPath(
      NodeApi node, AccessControl access, NodeMetrics metrics, Executor writer, Handler routes) {
    super(routes);
    this.node = node;
    this.access = access;
    this.metrics = metrics;
    this.writer = writer;
  }

  @Override
  public boolean handle(Request request, Response response, Callback done) {
    Matcher url = LEASE_URL.matcher(String.valueOf(request.getHttpURI().getPathQuery()));
    if (!request.getMethod().equals("GET") || !url.matches()) {
      return passToRoutes(request, response, done);
    }
    PlanName plan = new PlanName(url.group(1));
    boolean forBalancer = url.group(2).equals("active");
    SiteName site = new SiteName(url.group(3));
    boolean orLast = url.group(4) != null;
    if ((orLast && !forBalancer)
        || !access.admitsViewer(request.getHeaders().get(HttpHeader.AUTHORIZATION), plan)) {
      return passToRoutes(request, response, done);
    }
    LimitedConnector.clientOf(request).askedForLease(request);
    var unused =
        (orLast ? node.leaseOrLast(plan, site) : node.lease(plan, site))
            .thenAcceptAsync(answer -> send(answer, forBalancer, response, done), writer)
            .exceptionally(
                thrown -> {
                  done.failed(thrown);
                  return null;
                });
    return true;
  }

  /** Makes Jetty call {@link #handle} on the thread that read the request. */
  @Override
  public InvocationType getInvocationType() {
    return InvocationType.NON_BLOCKING;
  }

  private boolean passToRoutes(Request request, Response response, Callback done) {
    request
        .getContext()
        .execute(
            () -> {
              try {
                if (!super.handle(request, response, done)) {
                  Response.writeError(request, response, done, HttpStatus.NOT_FOUND_404);
                }
              } catch (Throwable thrown) {
                done.failed(thrown);
              }
            });
    return true;
  }

  private void send(
      NodeApi.LeaseAnswer answer, boolean forBalancer, Response response, Callback done) {
    int status =
        (forBalancer ? LeaseRoutes.activeStatus(answer) : LeaseRoutes.leaseStatus(answer))
            .getCode();
    metrics.served(
        forBalancer ? ACTIVE : LEASE,
        status,
        Duration.ofNanos(System.nanoTime() - response.getRequest().getBeginNanoTime()));
    response.setStatus(status);
    response.getHeaders().add(JSON).add(NO_STORE);
    response.write(true, json(answer.lease()), done);
  }

  /** Requests that share one read of the store mostly get equal leases, so the JSON is reused. */
  private ByteBuffer json(Lease lease) {
    if (last == null || !last.lease().equals(lease)) {
      last = new EncodedLease(lease, ByteBuffer.wrap(Json.MAPPER.writeValueAsBytes(lease)));
    }
    return last.json().slice();
  }
}
