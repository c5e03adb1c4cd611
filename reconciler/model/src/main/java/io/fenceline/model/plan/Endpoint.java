package io.fenceline.model.plan;

/** Where clients reach a site's workload. An IPv6 address is without brackets. */
public record Endpoint(String host, int port) {
  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
