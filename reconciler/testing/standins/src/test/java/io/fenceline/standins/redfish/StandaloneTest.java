package io.fenceline.standins.redfish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StandaloneTest {
  private static final String HOST =
      "case $1 in status) test -e \"$0\";; on) : >\"$0\";; off) rm \"$0\";; esac";

  @Test
  void switchesAndReadsThePowerThroughAProgram(@TempDir Path directory) throws Exception {
    Path password = Files.writeString(directory.resolve("password"), "secret\r\n");
    Path on = directory.resolve("on");

    try (RedfishBmc bmc =
        Standalone.start(
            List.of("0", "fence", password.toString(), "sh", "-c", HOST, on.toString()))) {
      assertThat(reset(bmc, "On")).isEqualTo(204);
      assertThat(on).exists();
      assertThat(reset(bmc, "ForceOff")).isEqualTo(204);
      assertThat(on).doesNotExist();
    }
  }

  private static int reset(RedfishBmc bmc, String type) throws Exception {
    String login = Base64.getEncoder().encodeToString("fence:secret".getBytes(UTF_8));
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(bmc.url() + StandInSystem.RESET_PATH))
            .header("Authorization", "Basic " + login)
            .POST(HttpRequest.BodyPublishers.ofString("{\"ResetType\": \"" + type + "\"}"))
            .build();
    return HttpClient.newHttpClient()
        .send(request, HttpResponse.BodyHandlers.discarding())
        .statusCode();
  }
}
