package io.fenceline.drivers.exec;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Driver;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shell script whose route is a file. */
class ExecRouteTest extends RouteConformance {
  private static final String ACTIONS =
      """
      case $1 in
        check) [ -e held ] && held=true || held=false
          printf '{"points_at":"%s","held":%s}' "$(cat site)" $held ;;
        point) [ -e LYING ] || printf %s "$FENCELINE_OWNER" >site ;;
        hold) touch held; while [ -e work ]; do sleep 0.1; done ;;
        release) rm -f held ;;
        *) exit 3 ;;
      esac
      """;

  @TempDir Path dir;

  @BeforeEach
  void install() throws IOException {
    script("device", ACTIONS);
  }

  @Test
  void aHookNeedsNoCheckAndGetsTheOwnerAsText() throws IOException {
    RouteDevice hook = script("hook", "[ $1 != check ] || exit 3; env >seen");
    RouteDestination owner = new RouteDestination("dc2", "$(id); x", 6432, List.of("dc1", "dc3"));
    assertThat(hook.readRoute(call(), owner).pointing()).isEqualTo(Pointing.UNCHECKED);
    assertThat(hook.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    assertThat(hook.point(call(), owner).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(Files.readAllLines(dir.resolve("seen")))
        .contains(
            "FENCELINE_OWNER=dc2",
            "FENCELINE_OWNER_HOST=$(id); x",
            "FENCELINE_OWNER_PORT=6432",
            "FENCELINE_OTHER_SITES=dc1 dc3",
            "FENCELINE_GENERATION=7");
    assertThat(driver().describe(new Settings(Map.of("command", "hook"))).abilities())
        .containsExactlyInAnyOrder(Ability.ROUTE, Ability.ROUTE_PER_PLAN);
  }

  @Test
  void aCheckMustSayWhereTheRoutePoints() throws IOException {
    RouteDevice route = script("answer", "cat said");
    Files.writeString(dir.resolve("said"), "{\"points_at\":null}");
    assertThat(route.readRoute(call(), destination("dc1")))
        .isEqualTo(
            new RouteReading(Pointing.ELSEWHERE, null, "answer check says it points nowhere"));
    for (String said :
        List.of("", "{}", "{\"points_at\":1}", "{\"points_at\":\"dc1\",\"held\":\"no\"}")) {
      Files.writeString(dir.resolve("said"), said);
      assertThatThrownBy(() -> route.readRoute(call(), destination("dc1")))
          .hasMessageContaining("must print one object like {\"points_at\"");
    }
  }

  @Override
  protected Driver driver() {
    return new ExecRouteDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "command", "device", "hold", true, "secrets", Map.of("API_TOKEN", Map.of("secret", "api")));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("api", "t0ken-of-the-device");
  }

  @Override
  protected Optional<Path> execDir() {
    return Optional.of(dir);
  }

  @Override
  protected boolean sendsClientsTo(String site) throws IOException {
    return Files.readString(dir.resolve("site")).equals(site);
  }

  @Override
  protected boolean isHeld() {
    return Files.exists(dir.resolve("held"));
  }

  @Override
  protected Repair beginWork() throws IOException {
    return flag("work");
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    return flag(fault.name());
  }

  @Override
  protected int openConnections() {
    return 0;
  }

  private Repair flag(String name) throws IOException {
    Path flag = Files.createFile(dir.resolve(name));
    return () -> Files.delete(flag);
  }

  private RouteDevice script(String name, String actions) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(dir.resolve(name), ExecConformanceTest.FAULTS + actions),
        PosixFilePermissions.fromString("rwx------"));
    return (RouteDevice) driver().open(new Settings(Map.of("command", name)), new TestHost(dir));
  }
}
