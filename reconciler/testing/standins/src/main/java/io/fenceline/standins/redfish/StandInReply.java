package io.fenceline.standins.redfish;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A reply, whose document is sent as JSON. */
record StandInReply(int status, Map<String, String> headers, @Nullable Object document) {
  static StandInReply of(int status) {
    return new StandInReply(status, Map.of(), null);
  }

  static StandInReply of(int status, Object document) {
    return new StandInReply(status, Map.of(), document);
  }

  static StandInReply error(int status, String message) {
    Map<String, Object> error =
        Map.of(
            "code",
            "Base.1.0.GeneralError",
            "message",
            "See ExtendedInfo.",
            "@Message.ExtendedInfo",
            List.of(Map.of("Message", message)));
    return of(status, Map.of("error", error));
  }

  static Map<String, String> link(String path) {
    return Map.of("@odata.id", path);
  }

  StandInReply header(String name, String value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(name, value);
    return new StandInReply(status, more, document);
  }
}
