package io.fenceline.server.http;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.NameSyntax;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads and checks the parameters in a request's path and query. An unknown query parameter is
 * refused: a client that sends {@code POST .../failover?dry_run=1} must not get a real failover.
 */
final class UrlParameters {
  private final Context context;
  private final Map<String, List<String>> query;

  private UrlParameters(Context context) {
    this.context = context;
    this.query = context.queryParamMap();
  }

  /** Refuses any query parameter that is repeated or is not among the known ones. */
  static UrlParameters of(Context context, String... known) {
    UrlParameters url = new UrlParameters(context);
    url.query.forEach(
        (name, values) -> {
          if (!List.of(known).contains(name)) {
            String takes = known.length == 0 ? "none" : String.join(", ", known);
            throw invalid(name, "is not a query parameter of this call, which takes " + takes);
          }
          if (values.size() > 1) {
            throw invalid(name, "is given more than once");
          }
        });
    return url;
  }

  PlanName pathPlan() {
    return new PlanName(pathName("plan"));
  }

  SiteName pathSite() {
    return new SiteName(pathName("site"));
  }

  OperationId pathEvacuation() {
    return new OperationId(pathName("evacuation"));
  }

  /** Names from the path end up in the store's keys and the history, so other text is refused. */
  private String pathName(String parameter) {
    String name = context.pathParam(parameter);
    if (!NameSyntax.isName(name)) {
      throw ProblemException.field(HttpStatus.NOT_FOUND, parameter, NameSyntax.RULE);
    }
    return name;
  }

  Optional<String> text(String parameter) {
    return query.getOrDefault(parameter, List.of()).stream().findFirst();
  }

  boolean flag(String parameter) {
    String text = text(parameter).orElse("false");
    if (!text.equals("true") && !text.equals("false")) {
      throw invalid(parameter, "must be true or false");
    }
    return text.equals("true");
  }

  /** Null if the parameter is absent. */
  <T> @Nullable T name(String parameter, Function<String, T> type) {
    Optional<String> text = text(parameter);
    if (text.isPresent() && !NameSyntax.isName(text.get())) {
      throw invalid(parameter, NameSyntax.RULE);
    }
    return text.map(type).orElse(null);
  }

  Optional<Long> number(String parameter, long min, long max) {
    Optional<Long> number =
        text(parameter).map(text -> text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1);
    if (number.isPresent() && (number.get() < min || number.get() > max)) {
      throw invalid(parameter, "must be a whole number from " + min + " to " + max);
    }
    return number;
  }

  /** The page size that {@code limit} asks for. */
  int limit(int byDefault, int max) {
    return number("limit", 1, max).map(Long::intValue).orElse(byDefault);
  }

  Selector selector() {
    try {
      return Selector.parse(text("selector").orElse(""));
    } catch (IllegalArgumentException e) {
      throw invalid("selector", "cannot be used: " + e.getMessage());
    }
  }

  static ProblemException invalid(String parameter, String fault) {
    return ProblemException.field(HttpStatus.BAD_REQUEST, parameter, fault);
  }
}
