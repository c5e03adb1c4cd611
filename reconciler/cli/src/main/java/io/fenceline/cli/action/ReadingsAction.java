package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiRequest;
import io.fenceline.api.ApiResponse;
import io.fenceline.cli.view.Screen;
import io.fenceline.driver.FenceState;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.node.ObjectNode;

/**
 * After {@code fenceline check} has completed, prints how each node reads the site's targets. A
 * failure here does not change the command's exit code.
 */
public record ReadingsAction(PlanName plan, SiteName site, ApiRequest.Readings request)
    implements OperationFollower.Epilogue {
  @Override
  public void print(ApiClient api, Screen screen, ObjectNode document) {
    ApiPath path = ApiPath.of(plan).slash("sites").slash(site).slash("readings");
    String failure;
    try {
      ApiResponse response = api.post(api.servers().get(0), path, request);
      if (response.isSuccess()) {
        document.set("readings", response.body().path("readings"));
        show(screen, response.as(SiteReadings.class));
        return;
      }
      failure = response.detail();
    } catch (IOException e) {
      failure = String.valueOf(e.getMessage());
    }
    document.put("readings_error", failure);
    screen.line("The other nodes' readings are not available: " + failure);
  }

  private static void show(Screen screen, SiteReadings site) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("TARGET", "DRIVER", "FROM", "READS", "TIME", "EVIDENCE"));
    for (SiteReadings.Row row : site.readings()) {
      Duration took = row.took();
      rows.add(
          List.of(
              row.target().value(),
              row.driver(),
              row.node().value(),
              row.state()
                  + (row.state() != FenceState.FENCED
                      ? ""
                      : row.durable() ? ", durable" : ", transient"),
              took == null ? "-" : String.format(Locale.ROOT, "%.2f s", took.toMillis() / 1000.0),
              row.detail()));
    }
    screen.line("");
    screen.table(rows);
    for (SiteReadings.Row row : site.readings()) {
      boolean othersCan =
          site.readings().stream()
              .anyMatch(
                  other ->
                      other.target().equals(row.target()) && other.state() != FenceState.UNKNOWN);
      if (row.state() == FenceState.UNKNOWN && row.took() != null && othersCan) {
        screen.line(
            "Warning: node %s cannot read %s/%s, although another node can. Fix this, because the node could not use that target as the leader."
                .formatted(row.node(), site.site(), row.target()));
      }
    }
  }
}
