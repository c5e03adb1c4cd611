package io.fenceline.server.console;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One of the console's static files, read from the jar. The files hold no data, so they are served
 * without a token.
 */
public record ConsoleFile(String mediaType, String text) {
  public static final String PAGE = "index.html";

  /** With Trusted Types and no policy, the browser refuses to parse any string as markup. */
  public static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'; trusted-types 'none'",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "no-referrer",
          "X-Frame-Options",
          "DENY",
          "Cross-Origin-Opener-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin");

  private static final Pattern NAME = Pattern.compile("[a-z-]{1,40}\\.([a-z]{1,4})");
  private static final Map<String, String> MEDIA_TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

  public static Optional<ConsoleFile> named(String name) {
    Matcher parts = NAME.matcher(name);
    String type = parts.matches() ? MEDIA_TYPES.get(parts.group(1)) : null;
    if (type == null) {
      return Optional.empty();
    }
    try (InputStream in = ConsoleFile.class.getResourceAsStream(name)) {
      return in == null
          ? Optional.empty()
          : Optional.of(
              new ConsoleFile(
                  type + "; charset=utf-8", new String(in.readAllBytes(), StandardCharsets.UTF_8)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
