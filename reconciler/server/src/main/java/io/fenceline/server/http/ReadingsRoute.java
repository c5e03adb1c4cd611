package io.fenceline.server.http;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.server.auth.TokenRole;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;

/** A site's targets as every node reads them. It calls devices, so it is an operator's POST. */
record ReadingsRoute(NodeApi node, Router router) {
  void add() {
    router.post(
        Router.PLAN + "/sites/{site}/readings",
        TokenRole.OPERATOR,
        (context, token) -> read(context));
  }

  private void read(Context context) {
    QueryParameters.of(context);
    PlanName plan = PathParameters.plan(context);
    SiteName site = PathParameters.site(context);
    Integer level = CommandRoutes.level(RequestBodies.of(context, List.of("level")));
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () -> node.readings(plan, site, level),
        found ->
            context.json(
                found.orElseThrow(
                    () ->
                        new ProblemException(
                            HttpStatus.NOT_FOUND,
                            "there is no such plan, site or level; see: fenceline status "
                                + plan))));
  }
}
