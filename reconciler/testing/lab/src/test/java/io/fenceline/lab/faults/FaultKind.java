package io.fenceline.lab.faults;

import java.util.Locale;

/** What the nemesis can do to a machine. */
enum FaultKind {
  POWER_CUT(Part.POWER),
  /** Nothing runs, and the BMC still reads on. */
  CRASH(Part.POWER),
  /** No power, no network and no BMC. */
  DARK_SITE(Part.POWER),
  DEAD_BMC(Part.BMC),
  FLAKY_BMC(Part.BMC),
  PARTITION(Part.NETWORK),
  /** It hears, and is not heard. */
  MUTE(Part.NETWORK),
  /** It is heard, and hears nothing. */
  DEAFEN(Part.NETWORK),
  /** It loses one other machine, and still reaches the third. */
  SEVER(Part.NETWORK),
  FLUSH_FIREWALL(Part.FIREWALL),
  KILL_NODE(Part.NODE),
  FREEZE_NODE(Part.NODE),
  RESTART_NODE(Part.NODE),
  KILL_LEADER(Part.NODE),
  FREEZE_LEADER(Part.NODE),
  KILL_ETCD(Part.ETCD),
  FREEZE_ETCD(Part.ETCD),
  RESTART_ETCD(Part.ETCD),
  KILL_POSTGRES(Part.POSTGRES),
  FREEZE_POSTGRES(Part.POSTGRES),
  RESTART_POSTGRES(Part.POSTGRES),
  /** The file system of the node's data directory has no space left. */
  FULL_DISK(Part.DISK),
  /** The node can open no file, connection or pipe. */
  EXHAUSTED_DESCRIPTORS(Part.NODE),
  /** The Git server takes the leader's requests and never answers. */
  HUNG_GIT_SERVER(Part.GIT),
  /** More connections than the node allows, which stall or never read. */
  SLOW_CLIENTS(Part.CLIENTS),
  /** The operator declares a site down while its primary still runs. */
  FALSE_ATTESTATION(Part.OPERATOR);

  /** What it breaks. */
  enum Part {
    POWER,
    BMC,
    NETWORK,
    FIREWALL,
    NODE,
    ETCD,
    POSTGRES,
    DISK,
    GIT,
    CLIENTS,
    OPERATOR
  }

  final Part part;

  FaultKind(Part part) {
    this.part = part;
  }

  boolean silencesBmc() {
    return this == DARK_SITE || this == DEAD_BMC;
  }

  boolean aimsAtLeader() {
    return this == KILL_LEADER || this == FREEZE_LEADER || this == HUNG_GIT_SERVER;
  }

  /** Whether it may delay no lease and cause no outage. */
  boolean isHarmless() {
    return part == Part.GIT || part == Part.CLIENTS;
  }

  /** The witness has no BMC, shield or database. */
  boolean needsSite() {
    return this == DARK_SITE
        || this == CRASH
        || part == Part.BMC
        || part == Part.FIREWALL
        || part == Part.POSTGRES;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
