package io.fenceline.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadingFilesTest {
  @TempDir Path directory;
  private boolean outOfDescriptors;
  private int reads;

  @Test
  void aFailedReadIsTriedAgainThoughTheFileHasNotChangedSince() throws IOException {
    Path file = Files.writeString(directory.resolve("tokens"), "kept revoked");
    ReloadingFiles<String> tokens = new ReloadingFiles<>("tokens", List.of(file), () -> read(file));

    outOfDescriptors = true;
    Files.writeString(file, "kept");
    assertThat(tokens.get()).isEqualTo("kept revoked");

    outOfDescriptors = false;
    assertThat(tokens.get()).isEqualTo("kept");
    assertThat(tokens.get()).isEqualTo("kept");
    assertThat(reads).as("an unchanged file that was read is not read again").isEqualTo(2);
  }

  private String read(Path file) {
    if (outOfDescriptors) {
      throw new UserException("cannot read " + file + ": Too many open files");
    }
    reads++;
    return TextFile.read(file, 100);
  }
}
