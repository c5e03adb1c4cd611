package io.fenceline.conformance;

/** What the suite asks to be done to a device. */
public enum Fault {
  /** It is gone: nothing listens, or nothing runs. */
  DEAD,
  /** It takes requests and never answers. */
  HUNG,
  /** It acknowledges every change and makes none. It still reports its state truly. */
  LYING,
  /** It refuses every request with an error that quotes the driver's secrets. */
  ECHOING
}
