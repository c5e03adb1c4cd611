package io.fenceline.server.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DmiIdentityTest {
  private static final String UUID = "4c4c4544-0042-3510-8052-b4c04f4e3732";

  @TempDir Path directory;

  @Test
  void readsWhicheverValuesAreThere() throws IOException {
    Files.writeString(directory.resolve("product_uuid"), UUID + "\n");
    assertThat(DmiIdentity.read(directory)).contains(new Machine(UUID, null, null));
    Files.writeString(directory.resolve("product_serial"), "4B5RN72   \n");
    assertThat(DmiIdentity.read(directory)).contains(new Machine(UUID, "4B5RN72", null));
  }

  @Test
  void missingTablesAndPlaceholdersAreNoIdentity() throws IOException {
    assertThat(DmiIdentity.read(directory)).isEmpty();
    Files.writeString(directory.resolve("product_uuid"), "03000200-0400-0500-0006-000700080009\n");
    Files.writeString(directory.resolve("product_serial"), "To Be Filled By O.E.M.\n");
    assertThat(DmiIdentity.read(directory)).isEmpty();
  }
}
