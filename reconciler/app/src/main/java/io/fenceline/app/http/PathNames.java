package io.fenceline.app.http;

import io.fenceline.app.support.Names;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;

/** Keeps text that could not be a name away from the store's keys and the history. */
final class PathNames {
  private PathNames() {}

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
    if (!Names.isName(name)) {
      throw Problem.field(HttpStatus.NOT_FOUND, part, Names.RULE);
    }
    return name;
  }
}
