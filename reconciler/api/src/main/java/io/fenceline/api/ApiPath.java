package io.fenceline.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.model.plan.PlanName;
import java.net.URLEncoder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The path and query of an API call. */
public record ApiPath(String text) {
  public static final ApiPath STATUS = new ApiPath("/api/v1/status");
  public static final ApiPath PLANS = new ApiPath("/api/v1/availability-plans");
  public static final ApiPath EVACUATIONS = new ApiPath("/api/v1/evacuations");
  public static final ApiPath APPROVE_COMMIT = new ApiPath("/api/v1/source/approve");
  public static final ApiPath REPORT = new ApiPath("/api/v1/report");
  public static final ApiPath DOCTOR = new ApiPath("/api/v1/doctor");
  public static final ApiPath TOKENS = new ApiPath("/api/v1/tokens");
  public static final ApiPath REVOKE_TOKEN = TOKENS.slash("revoke");
  public static final ApiPath BACKUP = new ApiPath("/api/v1/backup");
  public static final ApiPath RESTORE = new ApiPath("/api/v1/restore");

  public static ApiPath of(PlanName plan) {
    return PLANS.slash(plan);
  }

  /** Adds to the path. Nothing is escaped, since no name holds a character that needs it. */
  public ApiPath slash(Object segments) {
    return new ApiPath(text + "/" + segments);
  }

  /** Adds a query parameter, unless its value is null or prints as empty. */
  public ApiPath with(String parameter, @Nullable Object value) {
    String encoded = URLEncoder.encode(Objects.toString(value, ""), UTF_8);
    return encoded.isEmpty()
        ? this
        : new ApiPath(text + (text.contains("?") ? "&" : "?") + parameter + "=" + encoded);
  }
}
