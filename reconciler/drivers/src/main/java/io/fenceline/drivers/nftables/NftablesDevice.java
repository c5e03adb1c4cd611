package io.fenceline.drivers.nftables;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One shield, as a table that nothing else uses. */
final class NftablesDevice implements Fence {
  private final Settings settings;
  private final Nft nft;

  NftablesDevice(Settings settings, Nft nft) {
    this.settings = settings;
    this.nft = nft;
  }

  @Override
  public void findPrograms(Call call) {
    Nft.program();
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(() -> read(table(call), call));
  }

  /** Replaces the table in one transaction, so that raising it again opens no gap. */
  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          String table = table(call);
          List<Object> commands = new ArrayList<>(removal(table));
          commands.add(Map.of("add", tableObject(table)));
          commands.addAll(wanted(call).additions(table));
          nft.apply(commands, call.deadline());
          return Outcome.done("loaded table inet " + table);
        });
  }

  @Override
  public Outcome unfence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          nft.apply(removal(table(call)), call.deadline());
          return Outcome.done("removed table inet " + table(call));
        });
  }

  private Reading read(String table, Call call) {
    String subject = "table inet " + table;
    if (!nft.has(table, call.deadline())) {
      return Reading.notFenced("there is no " + subject);
    }
    if (nft.isDormant(table, call.deadline())) {
      return Reading.notFenced(subject + " is dormant");
    }
    NftTable found = NftTable.fromListing(nft.list(table, call.deadline()));
    if (found.hasNoRules()) {
      return Reading.notFenced(subject + " has been flushed");
    }
    // With other rules the shield is neither up nor down: they may let writes in, or block them.
    return found.equals(wanted(call))
        ? Reading.fenced(false, subject + " is as the plan says")
        : Reading.unknown(subject + " has other rules than the plan's");
  }

  private NftTable wanted(Call call) {
    Perimeter perimeter = call.perimeter();
    if (perimeter == null) {
      throw new DeviceException("the nftables driver is only for a target with the role shield");
    }
    if (perimeter.reject().isEmpty()) {
      throw new DeviceException("no other site has networks, so this shield would block nothing");
    }
    return new NftShieldRules(settings, perimeter).content();
  }

  /** Adds the table before deleting it, since deleting a missing table is an error. */
  private static List<Object> removal(String table) {
    return List.of(Map.of("add", tableObject(table)), Map.of("delete", tableObject(table)));
  }

  private static Object tableObject(String table) {
    return Map.of("table", Map.of("family", "inet", "name", table));
  }

  private static String table(Call call) {
    List<String> names = List.of(call.plan(), call.site(), call.target());
    // nft parses its arguments as a script.
    if (!names.stream().allMatch(name -> name.matches("[A-Za-z0-9._-]{1,63}"))) {
      throw new DeviceException("the plan's, site's or target's name cannot name a table");
    }
    return "fenceline/" + String.join("/", names);
  }
}
