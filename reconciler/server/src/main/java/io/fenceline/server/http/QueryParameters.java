package io.fenceline.server.http;

import io.fenceline.support.NameSyntax;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A request's query parameters. An unknown one is refused: {@code ?dry_run=1} must not act. */
final class QueryParameters {
  private final Map<String, List<String>> parameters;

  private QueryParameters(Map<String, List<String>> parameters) {
    this.parameters = parameters;
  }

  static QueryParameters of(Context context, String... known) {
    Map<String, List<String>> parameters = context.queryParamMap();
    parameters.forEach(
        (name, values) -> {
          if (!List.of(known).contains(name)) {
            String takes = known.length == 0 ? "none" : String.join(", ", known);
            throw invalid(name, "is not a query parameter of this call, which takes " + takes);
          }
          if (values.size() > 1) {
            throw invalid(name, "is given more than once");
          }
        });
    return new QueryParameters(parameters);
  }

  Optional<String> text(String parameter) {
    return parameters.getOrDefault(parameter, List.of()).stream().findFirst();
  }

  boolean flag(String parameter) {
    String text = text(parameter).orElse("false");
    if (!text.equals("true") && !text.equals("false")) {
      throw invalid(parameter, "must be true or false");
    }
    return text.equals("true");
  }

  Optional<String> name(String parameter) {
    Optional<String> text = text(parameter);
    if (text.isPresent() && !NameSyntax.isName(text.get())) {
      throw invalid(parameter, NameSyntax.RULE);
    }
    return text;
  }

  Optional<Long> number(String parameter, long min, long max) {
    return text(parameter)
        .map(
            text -> {
              long value = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
              if (value < min || value > max) {
                throw invalid(parameter, "must be a whole number from " + min + " to " + max);
              }
              return value;
            });
  }

  static ProblemException invalid(String parameter, String fault) {
    return ProblemException.field(HttpStatus.BAD_REQUEST, parameter, fault);
  }
}
