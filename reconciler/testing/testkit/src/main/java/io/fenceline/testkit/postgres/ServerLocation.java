package io.fenceline.testkit.postgres;

import io.fenceline.testkit.Services;
import java.util.List;

/**
 * Where a server runs.
 *
 * @param prefix put before each of its commands, such as {@code ip netns exec dc1}
 */
public record ServerLocation(String address, int port, List<String> prefix) {
  public static ServerLocation loopback() {
    return new ServerLocation("127.0.0.1", Services.freePort(), List.of());
  }
}
