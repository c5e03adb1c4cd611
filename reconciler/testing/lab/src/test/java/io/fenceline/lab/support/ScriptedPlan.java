package io.fenceline.lab.support;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan of scripted devices that starts at dc1 and has a standby at dc2. */
public record ScriptedPlan(String name, Site dc1, Site dc2) {
  /** One site's workload, power switch and shield. */
  public record Site(ScriptedDevice db, ScriptedDevice host, ScriptedDevice edge) {
    private static Site of(Workspace workspace, String name, boolean standby) {
      return new Site(
          new ScriptedDevice(workspace, name + "-db", standby),
          new ScriptedDevice(workspace, name + "-host", false),
          new ScriptedDevice(workspace, name + "-edge", false));
    }

    public List<ScriptedDevice> devices() {
      return List.of(db, host, edge);
    }

    private String targets() {
      return Stream.of(
              "name: db, " + db.yaml(),
              "name: host, layer: power, run_on: leader, " + host.yaml(),
              "name: edge, role: shield, ports: [5432], " + edge.yaml())
          // A held call must not run out of time while a loaded machine restarts a node.
          .map(fields -> "{" + fields + ", timeout_seconds: 120}")
          .collect(Collectors.joining(", ", "[", "]"));
    }
  }

  public static ScriptedPlan of(Workspace workspace, String name) {
    return new ScriptedPlan(
        name, Site.of(workspace, name + "-dc1", false), Site.of(workspace, name + "-dc2", true));
  }

  /** Each site's targets are run by the node that is named for it. */
  public String yaml(String dc1Node, String dc2Node) {
    return """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: %s
        initial_owner: dc1
        sites:
          dc1: {node: %s, networks: [192.0.2.0/24], targets: %s}
          dc2: {node: %s, networks: [198.51.100.0/24], targets: %s}
        """
        .formatted(name, dc1Node, dc1.targets(), dc2Node, dc2.targets());
  }
}
