package io.fenceline.review.forge;

import io.fenceline.support.UserException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to reach one project on a forge. A bad value is a {@link UserException} that does not quote
 * it, since it may hold a token.
 *
 * @param apiUrl the API's root, such as {@code https://git.example.com/api/v1}
 * @param project {@code OWNER/NAME}; on GitLab also a path with subgroups, or a numeric id
 * @param token asked at every request, so that it can be rotated; it may throw {@link
 *     UserException}
 * @param caFile PEM certificates to trust in place of the system's
 */
public record ForgeOptions(
    ForgeKind kind, URI apiUrl, String project, Supplier<String> token, @Nullable Path caFile) {
  private static final String SEGMENT = "(?!\\.\\.?(?:/|$))[\\w.-]{1,255}";
  private static final Pattern OWNER_AND_NAME = Pattern.compile(SEGMENT + "/" + SEGMENT);
  private static final Pattern GITLAB_PROJECT =
      Pattern.compile("[0-9]{1,18}|" + SEGMENT + "(?:/" + SEGMENT + "){1,21}");

  private static final String HOST = "(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])";
  private static final String PATH = "(?<path>[\\w./-]+?)(?:\\.git)?/*";
  private static final Pattern URL =
      Pattern.compile(
          "(?i)(?<scheme>https?|ssh)://(?:.*@)?" + HOST + "(?<port>:[0-9]{1,5})?/" + PATH);
  private static final Pattern SCP = Pattern.compile("(?:[^/]*@)?" + HOST + ":(?!//)/?" + PATH);

  /** Where a project is, as far as its clone URL tells. */
  public record Location(URI apiUrl, String project) {}

  public ForgeOptions {
    if (!isApiUrl(apiUrl)) {
      throw new UserException(
          "the forge's API URL must be http:// or https:// and a host, with no user, ? or # part");
    }
    if (!isProject(kind, project)) {
      throw new UserException(
          kind == ForgeKind.GITLAB
              ? "the forge's project must be GROUP/NAME, with any subgroups, or its numeric id"
              : "the forge's project must be OWNER/NAME");
    }
    apiUrl = URI.create(apiUrl.toString().replaceFirst("/+$", ""));
  }

  /**
   * The usual API URL and the project for an HTTP, SSH or scp-style clone URL. SSH is taken to mean
   * HTTPS on the same host, and GitLab to be at its host's root.
   */
  public static Optional<Location> locate(ForgeKind kind, String cloneUrl) {
    Matcher url = URL.matcher(cloneUrl);
    if (url.matches()) {
      String scheme = url.group("scheme").toLowerCase(Locale.ROOT);
      String port = url.group("port");
      return scheme.equals("ssh")
          ? locate(kind, "https", url.group("host"), "", url.group("path"))
          : locate(kind, scheme, url.group("host"), port == null ? "" : port, url.group("path"));
    }
    Matcher scp = SCP.matcher(cloneUrl);
    return scp.matches()
        ? locate(kind, "https", scp.group("host"), "", scp.group("path"))
        : Optional.empty();
  }

  private static Optional<Location> locate(
      ForgeKind kind, String scheme, String anyCaseHost, String port, String path) {
    String host = anyCaseHost.toLowerCase(Locale.ROOT);
    String origin = scheme + "://" + host + port;
    // Gitea has no subgroups, so what precedes the owner is the folder that it is served from.
    int owner = kind == ForgeKind.GITEA ? path.lastIndexOf('/', path.lastIndexOf('/') - 1) + 1 : 0;
    String api =
        switch (kind) {
          case GITHUB -> gitHubApi(host, origin);
          case GITLAB -> origin.replace("//altssh.gitlab.com", "//gitlab.com") + "/api/v4";
          case GITEA -> origin + "/" + path.substring(0, owner) + "api/v1";
        };
    String project = path.substring(owner);
    try {
      return Optional.of(new Location(URI.create(api), project))
          .filter(found -> isApiUrl(found.apiUrl()) && isProject(kind, project));
    } catch (IllegalArgumentException badHost) {
      return Optional.empty();
    }
  }

  private static String gitHubApi(String host, String origin) {
    if (host.matches("(?:www\\.|ssh\\.)?github\\.com")) {
      return "https://api.github.com";
    }
    return host.endsWith(".ghe.com") ? "https://api." + host : origin + "/api/v3";
  }

  private static boolean isApiUrl(URI url) {
    return ("https".equalsIgnoreCase(url.getScheme()) || "http".equalsIgnoreCase(url.getScheme()))
        && url.getHost() != null
        && url.getPort() <= 65_535
        && url.getRawUserInfo() == null
        && url.getRawQuery() == null
        && url.getRawFragment() == null;
  }

  private static boolean isProject(ForgeKind kind, String project) {
    return (kind == ForgeKind.GITLAB ? GITLAB_PROJECT : OWNER_AND_NAME).matcher(project).matches();
  }

  @Override
  public String toString() {
    return kind.title() + " project " + project + " at " + apiUrl;
  }
}
