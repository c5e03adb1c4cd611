package io.fenceline.drivers.probe;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.Misconfiguration;
import io.fenceline.drivers.support.TimeSettings;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Asks whether a workload is alive. It can show that a site runs, never that it is fenced. */
public final class ProbeDriver extends BuiltInDriver {
  public ProbeDriver() {
    super(
        "probe",
        kind(SettingKind.TIMING, "connect_seconds"),
        kind(SettingKind.NOT_A_DESTINATION, "user"));
  }

  @Override
  public Description describe(Settings settings) {
    Optional<Settings> database = settings.section("postgres");
    String identity =
        settings
            .optionalText("tcp")
            .or(() -> settings.optionalText("http"))
            .or(() -> database.map(PostgresProbe::address))
            .orElseThrow(() -> new DeviceException("a probe needs tcp, http or postgres"));
    Description.Builder description = Description.builder(Layer.WORKLOAD, Place.LEADER, identity);
    database.ifPresent(server -> description.abilities(Ability.TELLS_ROLE));
    return description.build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ProbeDevice(settings, host);
  }

  /** One site's probe. */
  private static final class ProbeDevice implements Device {
    /**
     * A powered-off site drops packets, so each probe of it waits this long, and a failover waits
     * for two. TCP resends after 1 s and then not until 3 s, so this is the shortest time that
     * survives one lost packet.
     */
    private static final double CONNECT_SECONDS = 1.25;

    /** By connection time-out, and made on first use: most plans have no HTTP probe. */
    private static final Map<Duration, HttpClient> HTTP = new ConcurrentHashMap<>();

    private final Settings settings;
    private final Host host;

    ProbeDevice(Settings settings, Host host) {
      this.settings = settings;
      this.host = host;
    }

    @Override
    public Reading check(Call call) {
      Deadline deadline = call.deadline();
      Duration connect = TimeSettings.duration(settings, "connect_seconds", CONNECT_SECONDS);
      return DeviceErrors.catchAsReading(
          () ->
              settings
                  .optionalText("tcp")
                  .map(address -> tcp(address, Deadlines.cappedAt(deadline, connect)))
                  .or(() -> settings.optionalText("http").map(url -> http(url, connect, deadline)))
                  .or(
                      () ->
                          settings
                              .section("postgres")
                              .map(server -> PostgresProbe.check(server, host, connect, deadline)))
                  .orElseThrow(
                      () -> new ConfigurationException("a probe needs tcp, http or postgres")));
    }

    private static Reading tcp(String address, Deadline deadline) {
      int colon = address.lastIndexOf(':');
      try (Socket socket = new Socket(Proxy.NO_PROXY)) {
        InetSocketAddress target =
            new InetSocketAddress(
                address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
        socket.connect(target, (int) Math.max(1, deadline.remaining().toMillis()));
        return Reading.notFenced(address + " accepts connections");
      } catch (IOException e) {
        return Reading.noAnswer("no answer from " + address + ": " + DeviceText.messageOf(e));
      }
    }

    private static HttpClient client(Duration connect) {
      return HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .connectTimeout(connect)
          .build();
    }

    private static Reading http(String text, Duration connect, Deadline deadline) {
      // A query may hold a key, so it is never shown.
      String shown = text.replaceFirst("\\?.*", "");
      try {
        HttpRequest request =
            HttpRequest.newBuilder(URI.create(text))
                .timeout(deadline.remaining().plusMillis(1))
                .build();
        HttpResponse<InputStream> response =
            HTTP.computeIfAbsent(connect, ProbeDevice::client)
                .send(request, HttpResponse.BodyHandlers.ofInputStream());
        response.body().close();
        String detail = shown + " answers HTTP " + response.statusCode();
        if (response.statusCode() >= 400) {
          throw Misconfiguration.forHttpStatus(response.statusCode(), detail);
        }
        return Reading.notFenced(detail);
      } catch (ProtocolException e) {
        return Reading.misconfigured(shown + " answers, but not in HTTP");
      } catch (IOException e) {
        String why = DeviceText.quote(DeviceText.messageOf(e));
        return Misconfiguration.isTls(e)
            ? Reading.misconfigured("TLS with " + shown + " failed: " + why)
            : Reading.noAnswer("no answer from " + shown + ": " + why);
      } catch (IllegalArgumentException e) {
        return Reading.misconfigured(shown + " is not a valid URL");
      } catch (InterruptedException e) {
        throw Deadlines.interrupted();
      }
    }
  }
}
