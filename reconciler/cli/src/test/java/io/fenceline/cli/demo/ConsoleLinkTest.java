package io.fenceline.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsoleLinkTest {
  @Test
  void onlyItsOwnerCanReadThePageThatHoldsTheToken(@TempDir Path directory) throws IOException {
    Path page = ConsoleLink.write(directory, "http://127.0.0.1:8420", "fl_0123").page();

    assertThat(page).content().contains("url=http://127.0.0.1:8420/#token=fl_0123\"");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(page)))
        .isEqualTo("rw-------");
  }
}
