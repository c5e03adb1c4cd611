package io.fenceline.server.http;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.NameSyntax;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;

/** Keeps text that could not be a name away from the store's keys and the history. */
final class PathParameters {
  private PathParameters() {}

  static PlanName plan(Context context) {
    return new PlanName(inPath(context, "plan"));
  }

  static SiteName site(Context context) {
    return new SiteName(inPath(context, "site"));
  }

  static OperationId evacuation(Context context) {
    return new OperationId(inPath(context, "evacuation"));
  }

  private static String inPath(Context context, String part) {
    String name = context.pathParam(part);
    if (!NameSyntax.isName(name)) {
      throw ProblemException.field(HttpStatus.NOT_FOUND, part, NameSyntax.RULE);
    }
    return name;
  }
}
