package com.example.pdu;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import java.util.Locale;

/** Cuts the power at one outlet of an imaginary power distribution unit. */
public final class PduDriver implements Driver {
  @Override
  public String name() {
    return "example-pdu";
  }

  @Override
  public String schema() {
    return """
        {
          "description": "Switches an outlet of the example PDU off.",
          "type": "object",
          "required": ["host", "port", "outlet", "token"],
          "additionalProperties": false,
          "properties": {
            "host": {"description": "The PDU.", "type": "string", "pattern": "^[A-Za-z0-9.-]{1,253}$"},
            "port": {"description": "Its TCP port.", "type": "integer", "minimum": 1, "maximum": 65535},
            "outlet": {"description": "The host's outlet.", "type": "integer", "minimum": 1, "maximum": 48},
            "token": {"description": "Its access token.", "$ref": "urn:fenceline:secret"}
          }
        }
        """;
  }

  @Override
  public Description describe(Settings settings) {
    // Two spellings of one outlet must be equal, so that no two sites can claim it.
    String identity =
        settings.text("host").toLowerCase(Locale.ROOT)
            + ":"
            + settings.number("port").orElseThrow().intValue()
            + "/"
            + settings.number("outlet").orElseThrow().intValue();
    return Description.builder(Layer.POWER, Place.LEADER, identity)
        .abilities(Ability.FENCE)
        // As a shield it would switch off the site that owns the plan.
        .roles(Description.Role.FENCE)
        .credentialKeys("token")
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new Outlet(settings, host);
  }
}
