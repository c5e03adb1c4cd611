package io.fenceline.lab.install;

import io.fenceline.testkit.Services;
import java.nio.file.Path;
import java.util.List;

/** Helm, with its files in one directory, where it finds no cluster but a test's own. */
record Helm(Path home) {
  static final Path CHART = FinishedProcess.CHECKOUT.resolve("charts/fenceline");
  static final Path EXAMPLE = FinishedProcess.CHECKOUT.resolve("docs/examples/helm-values.yaml");

  FinishedProcess run(Object... words) {
    ProcessBuilder helm =
        FinishedProcess.command(home, Services.fromCondaForge("helm", "helm"), List.of(words));
    helm.environment().clear();
    helm.environment().put("HOME", home.toString());
    helm.environment().put("KUBECONFIG", home.resolve("kubeconfig").toString());
    return FinishedProcess.of(helm);
  }
}
