package io.fenceline.lab.peers;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** A product that keeps the lab's PostgreSQL available, at one choice of settings. */
interface ComparedProduct {
  String name();

  /** A lab that is not built yet. */
  Lab newLab();

  /** Returns once it guards the primary at dc1, with whatever it has of leaders on this host. */
  void start(Lab lab, Host leading);

  /** Whether the leaders are still where {@link #start} put them. */
  boolean leadsFrom(Lab lab, Host leading);

  /** How often it shows a sign of life. The runs' crashes are spread over this time. */
  Duration heartbeat();

  /** Whether it must have cut the victim's power before the survivor takes a write. */
  boolean fences();

  /** Whether commits wait for the standby, so that a failover must lose none. */
  default boolean synchronous() {
    return false;
  }

  /** What it has recorded since a moment, a line for each step. */
  default List<String> timeline(Lab lab, Instant since) {
    return List.of();
  }

  /** One that can also be asked to move the primary. */
  interface Mover extends ComparedProduct {
    void moveToDc2(Lab lab);
  }
}
