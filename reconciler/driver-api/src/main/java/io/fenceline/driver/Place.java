package io.fenceline.driver;

/** The node that runs a target's calls. */
public enum Place {
  SITE,
  LEADER
}
