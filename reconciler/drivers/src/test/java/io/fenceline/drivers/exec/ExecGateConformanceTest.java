package io.fenceline.drivers.exec;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.WorkloadHost;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** A script with a start gate, whose workload runs while a file exists. */
class ExecGateConformanceTest extends ExecConformanceTest {
  @Override
  String actions() {
    return """
    permit() { [ -e permit ] || { touch permit; [ -e engaged ] || touch running; }; }
    case $1 in
      check) [ -e engaged ] && echo '{"state":"FENCED"}' || echo '{"state":"NOT_FENCED"}' ;;
      fence) echo "$FENCELINE_GENERATION" > fenced-at; touch engaged; rm -f running ;;
      unfence) touch gate permit running; rm -f engaged ;;
      install-gate) [ ! -e running ] || touch permit; touch gate ;;
      permit-standby) [ ! -e gate ] || { [ -e running ] || [ -e engaged ] && permit; } ;;
      permit-primary) [ "$FENCELINE_GENERATION" -ge "$(cat fenced-at || echo 0)" ] && permit ;;
      remove-gate) rm -f gate ;;
      *) exit 3 ;;
    esac
    """;
  }

  @Override
  protected Map<String, Object> settings() {
    Map<String, Object> settings = new HashMap<>(super.settings());
    settings.put("start_gate", true);
    return settings;
  }

  /** The script without a gate covers it. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.LYING);
  }

  @Override
  protected WorkloadHost workloadHost() {
    return new WorkloadHost() {
      @Override
      public void reboot() throws IOException {
        stop();
        Files.deleteIfExists(dir.resolve("permit"));
        start();
      }

      @Override
      public void start() throws IOException {
        if (!has("engaged") && (has("permit") || !has("gate"))) {
          Files.writeString(dir.resolve("running"), "");
        }
      }

      @Override
      public void stop() throws IOException {
        Files.deleteIfExists(dir.resolve("running"));
      }

      @Override
      public boolean isRunning() {
        return has("running");
      }
    };
  }

  private boolean has(String file) {
    return Files.exists(dir.resolve(file));
  }
}
