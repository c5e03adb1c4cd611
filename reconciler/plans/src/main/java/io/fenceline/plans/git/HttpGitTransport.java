package io.fenceline.plans.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.support.TextFile;
import io.fenceline.support.TlsFiles;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.TrustManager;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.transport.TransportHttp;
import org.eclipse.jgit.transport.URIish;
import org.jspecify.annotations.Nullable;

/** Smart HTTP and HTTPS, with a token as the password of basic authentication. */
final class HttpGitTransport implements GitTransport {
  /** Everything up to the last @ counts as credentials, so none can pass for a host or a path. */
  private static final Pattern URL_PARTS =
      Pattern.compile("(?is)(https?)://(?:([^:]*)(?::(.*))?@)?([^@?#]+)");

  private static final int MAX_FILE_BYTES = 1 << 20;

  private final GitOptions options;
  private final URIish uri;
  private final String urlUser;
  private final String urlPassword;

  HttpGitTransport(GitOptions options) {
    Matcher parts = URL_PARTS.matcher(options.repo());
    if (!parts.matches()) {
      throw new IllegalArgumentException("--repo must have a host, and no ? or # part");
    }
    this.options = options;
    this.uri = GitOrigin.parse(parts.group(1).toLowerCase(Locale.ROOT) + "://" + parts.group(4));
    this.urlUser = decode(parts.group(2));
    this.urlPassword = decode(parts.group(3));
  }

  private static String decode(@Nullable String part) {
    // Only well-formed escapes are decoded: the decoder's error would quote the password.
    return part == null
        ? ""
        : URLDecoder.decode(
            part.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  @Override
  public URIish uri() {
    return uri;
  }

  @Override
  public Session prepare(Transport transport) throws IOException {
    TransportHttp http = (TransportHttp) transport;
    Path tokenFile = options.tokenFile();
    String password = tokenFile == null ? urlPassword : token(tokenFile);
    // A token alone before the @ is how some forges spell it.
    String secret = password.isEmpty() ? urlUser : password;
    String user =
        Objects.requireNonNullElse(options.username(), urlUser.isEmpty() ? "git" : urlUser);
    if (!secret.isEmpty()) {
      http.setPreemptiveBasicAuthentication(user, secret);
    }
    Path caFile = options.caFile();
    AbortableConnections connections =
        new AbortableConnections(
            caFile != null && uri.getScheme().equals("https") ? trustManagers(caFile) : null);
    http.setHttpConnectionFactory(connections);
    return new Session() {
      @Override
      public String explain(String failure) {
        return HttpGitTransport.explain(failure, user, secret);
      }

      @Override
      public void abort() {
        connections.abort();
      }
    };
  }

  private static String explain(String failure, String user, String secret) {
    if (failure.contains("Authentication is required") || failure.contains("not authorized")) {
      return secret.isEmpty()
          ? "the server asks for credentials; give a token file"
          : "the server refused the token; check it and the user name";
    }
    if (failure.contains("http.followRedirects is false")) {
      return "the server answers with a redirect, which is never followed; use the final URL, which often ends in .git";
    }
    if (failure.contains("PKIX")) {
      return "the server's certificate is not trusted; give its authority's certificate as the CA file";
    }
    String basic = Base64.getEncoder().encodeToString((user + ":" + secret).getBytes(UTF_8));
    return secret.isEmpty() ? failure : failure.replace(basic, "***").replace(secret, "***");
  }

  private static String token(Path file) throws IOException {
    String token = text(file, "token file").strip();
    if (token.isEmpty()) {
      throw new IOException("the token file " + file + " is empty");
    }
    return token;
  }

  private static String text(Path file, String what) throws IOException {
    try {
      return TextFile.read(GitTransport.readable(file, what), MAX_FILE_BYTES);
    } catch (UserException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private static TrustManager[] trustManagers(Path caFile) throws IOException {
    try {
      return TlsFiles.trust(GitTransport.readable(caFile, "CA file"));
    } catch (UserException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
