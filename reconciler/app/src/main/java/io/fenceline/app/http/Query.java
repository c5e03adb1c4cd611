package io.fenceline.app.http;

import io.fenceline.app.support.Names;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A request's query parameters. An unknown one is refused: {@code ?dry_run=1} must not act. */
final class Query {
  private final Map<String, List<String>> parameters;

  private Query(Map<String, List<String>> parameters) {
    this.parameters = parameters;
  }

  static Query of(Context context, String... known) {
    Map<String, List<String>> parameters = context.queryParamMap();
    parameters.forEach(
        (name, values) -> {
          if (!List.of(known).contains(name)) {
            String takes = known.length == 0 ? "none" : String.join(", ", known);
            throw bad(name, "is not a query parameter of this call, which takes " + takes);
          }
          if (values.size() > 1) {
            throw bad(name, "is given more than once");
          }
        });
    return new Query(parameters);
  }

  Optional<String> text(String parameter) {
    return parameters.getOrDefault(parameter, List.of()).stream().findFirst();
  }

  boolean flag(String parameter) {
    String text = text(parameter).orElse("false");
    if (!text.equals("true") && !text.equals("false")) {
      throw bad(parameter, "must be true or false");
    }
    return text.equals("true");
  }

  Optional<String> name(String parameter) {
    Optional<String> text = text(parameter);
    if (text.isPresent() && !Names.isName(text.get())) {
      throw bad(parameter, Names.RULE);
    }
    return text;
  }

  Optional<Long> number(String parameter, long least, long most) {
    return text(parameter)
        .map(
            text -> {
              long value = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
              if (value < least || value > most) {
                throw bad(parameter, "must be a whole number from " + least + " to " + most);
              }
              return value;
            });
  }

  static Problem bad(String parameter, String fault) {
    return Problem.field(HttpStatus.BAD_REQUEST, parameter, fault);
  }
}
