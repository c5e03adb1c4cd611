package io.fenceline.lab.install;

import io.fenceline.testkit.Services;
import java.nio.file.Path;
import java.util.List;

/** Helm, with its files in one directory, where it finds no cluster but a test's own. */
record Helm(Path home) {
  static final Path CHART = Ran.CHECKOUT.resolve("charts/fenceline");
  static final Path EXAMPLE = Ran.CHECKOUT.resolve("docs/examples/helm-values.yaml");

  Ran run(Object... words) {
    ProcessBuilder helm =
        Ran.command(home, Services.fromCondaForge("helm", "helm"), List.of(words));
    helm.environment().clear();
    helm.environment().put("HOME", home.toString());
    helm.environment().put("KUBECONFIG", home.resolve("kubeconfig").toString());
    return Ran.of(helm);
  }
}
