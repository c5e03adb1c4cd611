package io.fenceline.app.notify;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.app.support.TlsFiles;
import io.fenceline.core.plan.NodeName;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Single requests, to a receiver on loopback. */
class PosterTest {
  private static final HttpClient HTTP = Notifier.client(null);
  private static final Duration PATIENT = Duration.ofMinutes(1);
  private static final String KEY = "a key of enough bytes";
  private static final Parcel PARCEL =
      new Parcel(
          "msg_1",
          new NodeName("n1"),
          0,
          List.of(Notice.of(Notice.Change.NODE_BACK, Instant.EPOCH, "Zürich")));

  @TempDir Path directory;

  @Test
  void itSignsAsTheStandardWebhooksLibrariesDo() {
    Secret key = Secret.inVariable("KEY", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
    assertThat(
            Signature.of(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, "{\"test\": 2432232314}"))
        .isEqualTo("v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
  }

  @Test
  void opensslAgreesWithEachSignatureOfAReplacedKeyFile() throws Exception {
    Path keys = Files.writeString(directory.resolve("keys"), "the key at the start");
    try (Inbox inbox = new Inbox()) {
      Receiver receiver = new Receiver(Style.WEBHOOK, url(inbox.url()), Secret.inFile(keys));
      Poster poster = new Poster(receiver, HTTP, PATIENT);
      Files.writeString(keys, "\uFEFF" + KEY + "\r\nthe next " + KEY + "\r\n");
      assertThat(poster.post(PARCEL).join()).isEqualTo(new Attempt.Delivered());

      Inbox.Request got = inbox.requests.get(0);
      assertThat(got.body())
          .isEqualTo(
              """
              {"id":"msg_1","node":"n1","dropped":0,"events":\
              [{"event":"NODE_BACK","at":"1970-01-01T00:00:00Z","message":"Zürich"}]}""");
      var header = got.headers();
      Files.writeString(
          directory.resolve("signed"),
          String.join(
              ".",
              header.getFirst("webhook-id"),
              header.getFirst("webhook-timestamp"),
              got.body()));
      assertThat(header.getFirst("webhook-signature"))
          .isEqualTo(hmac(KEY) + " " + hmac("the next " + KEY));

      Files.delete(keys);
      assertThat(poster.post(PARCEL).join())
          .isEqualTo(new Attempt.Failed("cannot read " + keys + ": no such file or directory"));
      assertThat(inbox.requests).as("nothing goes unsigned").hasSize(1);
    }
  }

  @Test
  void eachWayOfFailingHasAReasonWithoutTheUrl() throws IOException {
    try (Inbox inbox = new Inbox()) {
      inbox.status = 400;
      assertThat(post(inbox.url(), HTTP, PATIENT)).isEqualTo(new Attempt.Refused("status 400"));
      inbox.status = 429;
      inbox.replyHeaders = Map.of("Retry-After", "7");
      assertThat(post(inbox.url(), HTTP, PATIENT))
          .isEqualTo(new Attempt.Failed("status 429", Duration.ofSeconds(7)));
      inbox.status = 307;
      inbox.replyHeaders = Map.of("Location", inbox.url() + "/moved", "Retry-After", "soon");
      assertThat(post(inbox.url(), HTTP, PATIENT))
          .isEqualTo(new Attempt.Failed("status 307; a redirect is never followed"));
      assertThat(inbox.requests).hasSize(3);
      inbox.status = Inbox.HANGS;
      assertThat(post(inbox.url(), HTTP, Duration.ofMillis(200)))
          .isEqualTo(new Attempt.Failed("timed out"));
    }
    assertThat(post("http://127.0.0.1:" + Services.freePort() + "/secret-path", HTTP, PATIENT))
        .isEqualTo(new Attempt.Failed("cannot connect"));
  }

  @Test
  void aPrivateAuthorityIsTrustedOnlyFromTheCaFile() throws Exception {
    openssl(
        ("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=inbox"
                + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem")
            .split(" ", -1));
    Path ca = directory.resolve("ca.pem");
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(
        new HttpsConfigurator(
            TlsFiles.context(
                TlsFiles.identity(ca, directory.resolve("key.pem")), new TrustManager[0])));
    try (Inbox inbox = new Inbox(server)) {
      String url = inbox.url().replace("http:", "https:");
      assertThat(post(url, HTTP, PATIENT).toString()).contains("--notify-ca-file");
      assertThat(post(url, Notifier.client(ca), PATIENT)).isEqualTo(new Attempt.Delivered());
    }
  }

  private String hmac(String key) throws Exception {
    return "v1,"
        + Base64.getEncoder()
            .encodeToString(openssl("dgst", "-sha256", "-binary", "-hmac", key, "signed"));
  }

  private byte[] openssl(String... args) throws Exception {
    ProcessBuilder command = new ProcessBuilder(Services.program("openssl", "openssl").toString());
    command.command().addAll(List.of(args));
    Process process = command.directory(directory.toFile()).start();
    byte[] out = process.getInputStream().readAllBytes();
    assertThat(process.waitFor()).isZero();
    return out;
  }

  private static Attempt post(String url, HttpClient http, Duration timeout) {
    return new Poster(new Receiver(Style.SLACK, url(url), null), http, timeout).post(PARCEL).join();
  }

  private static Secret url(String url) {
    return Secret.inVariable("URL", url);
  }
}
