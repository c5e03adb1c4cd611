package io.fenceline.server.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.PlanName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReleaseLogTest {
  @TempDir Path directory;

  @Test
  void eachReleaseIsOneLineAndIsLoggedOnceAcrossRestarts() throws IOException {
    assertThat(newLines()).isEmpty();
    new ReleaseLog(directory).append(new PlanName("erp"), "ann", "Zürich\nis dark");
    assertThat(newLines())
        .singleElement()
        .asString()
        .matches("20\\S+Z ann ran fenceline release for erp: Zürich.u000ais dark");
    assertThat(newLines()).isEmpty();

    new ReleaseLog(directory).append(new PlanName("crm"), "bob", "");
    assertThat(newLines()).singleElement().asString().endsWith("crm: no reason was given");
  }

  private List<String> newLines() throws IOException {
    List<String> lines = new ArrayList<>();
    new ReleaseLog(directory).readNew(lines::add);
    return lines;
  }
}
