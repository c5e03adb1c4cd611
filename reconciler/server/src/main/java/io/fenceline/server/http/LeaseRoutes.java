package io.fenceline.server.http;

import io.fenceline.core.status.Lease;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.NameSyntax;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Answers whether a site may write. The body is a {@link Lease} whatever the status code. Requests
 * that are well formed and permitted are normally answered earlier, by {@link LeaseFastPath}.
 */
record LeaseRoutes(NodeApi node, Router router) {
  private static final String ON_UNKNOWN = "on_unknown";

  void add() {
    router.get(
        Router.PLAN + "/lease",
        context -> answer(context, UrlParameters.of(context, "site"), LeaseRoutes::leaseStatus));
    router.get(
        Router.PLAN + "/active",
        context ->
            answer(
                context, UrlParameters.of(context, "site", ON_UNKNOWN), LeaseRoutes::activeStatus));
  }

  private void answer(
      Context context, UrlParameters url, Function<NodeApi.LeaseAnswer, HttpStatus> status) {
    Optional<String> onUnknown = url.text(ON_UNKNOWN);
    if (onUnknown.isPresent() && !onUnknown.get().equals("last")) {
      throw UrlParameters.invalid(ON_UNKNOWN, "must be last, or left out");
    }
    PlanName plan = new PlanName(context.pathParam("plan"));
    SiteName site =
        url.text("site")
            .filter(text -> !text.isEmpty())
            .map(SiteName::new)
            .orElseThrow(() -> UrlParameters.invalid("site", "is required, as in ?site=dc1"));
    router.respondAsync(
        context,
        () -> ask(plan, site, onUnknown.isPresent()),
        answer -> context.status(status.apply(answer)).json(answer.lease()));
  }

  private CompletableFuture<NodeApi.LeaseAnswer> ask(PlanName plan, SiteName site, boolean orLast) {
    if (NameSyntax.isName(plan.value()) && NameSyntax.isName(site.value())) {
      return orLast ? node.leaseOrLast(plan, site) : node.lease(plan, site);
    }
    Lease none = Lease.unknown(plan, site, node.cluster().node(), "there is no such plan or site");
    return CompletableFuture.completedFuture(new NodeApi.LeaseAnswer(none, true));
  }

  static HttpStatus leaseStatus(NodeApi.LeaseAnswer answer) {
    if (answer.lease().known()) {
      return HttpStatus.OK;
    }
    return answer.missing() ? HttpStatus.NOT_FOUND : HttpStatus.SERVICE_UNAVAILABLE;
  }

  static HttpStatus activeStatus(NodeApi.LeaseAnswer answer) {
    return answer.lease().active() ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE;
  }
}
