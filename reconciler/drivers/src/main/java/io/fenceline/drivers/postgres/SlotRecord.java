package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/**
 * The physical slots that are the plan's: those that another of its sites has named in {@code
 * primary_slot_name}, and those that the driver has made for a site with none. No other physical
 * slot is ever changed. The record is a file, because a site cannot be asked once it is down or has
 * left the plan.
 */
record SlotRecord(List<Claim> claims) {
  static final String FILE = "fenceline.slots";

  /** Stands for the site of a slot that no site uses any more, until the slot is dropped. */
  static final String NO_SITE = "-";

  private static final String NAME = "[a-z0-9_]{1,63}";

  /**
   * @param givenUp why the slot no longer holds the site's WAL, or empty
   */
  record Claim(String site, String slot, String givenUp) {
    Claim withGivenUp(String why) {
      return new Claim(site, slot, why);
    }
  }

  static SlotRecord read(DataDirectory directory) {
    return new SlotRecord(
        directory
            .read(FILE)
            .orElse("")
            .lines()
            .map(line -> line.split("\t", -1))
            .filter(fields -> fields.length == 3 && isSlotName(fields[1]))
            .map(fields -> new Claim(fields[0], fields[1], fields[2]))
            .toList());
  }

  void write(DataDirectory directory) {
    directory.write(
        FILE,
        claims.stream()
            .map(claim -> claim.site() + "\t" + claim.slot() + "\t" + claim.givenUp() + "\n")
            .collect(joining()));
  }

  static boolean isSlotName(String text) {
    return text.matches(NAME);
  }

  /** The slot of a site whose operator has named none. */
  static String defaultSlot(String site) {
    String name = "fenceline_" + site.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "_");
    return site.matches("[a-z0-9-]{1,53}") ? name : "%.54s_%08x".formatted(name, site.hashCode());
  }

  List<Claim> ofSites() {
    return claims.stream().filter(claim -> !claim.site().equals(NO_SITE)).toList();
  }

  static Set<String> slotsOf(Collection<Claim> claims) {
    return new TreeSet<>(claims.stream().map(Claim::slot).toList());
  }
}
