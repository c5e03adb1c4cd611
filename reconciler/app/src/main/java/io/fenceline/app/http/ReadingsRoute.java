package io.fenceline.app.http;

import io.fenceline.app.tokens.Role;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.engine.api.NodeApi;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;

/** A site's targets as every node reads them. It calls devices, so it is an operator's POST. */
record ReadingsRoute(NodeApi node, Router router) {
  void add() {
    router.post(
        Router.PLAN + "/sites/{site}/readings", Role.OPERATOR, (context, token) -> read(context));
  }

  private void read(Context context) {
    Query.of(context);
    PlanName plan = PathNames.plan(context);
    SiteName site = PathNames.site(context);
    Integer level = CommandRoutes.level(Body.of(context, List.of("level")));
    StatusRoutes.loaded(node);
    router.later(
        context,
        () -> node.readings(plan, site, level),
        found ->
            context.json(
                found.orElseThrow(
                    () ->
                        new Problem(
                            HttpStatus.NOT_FOUND,
                            "there is no such plan, site or level; see: fenceline status "
                                + plan))));
  }
}
