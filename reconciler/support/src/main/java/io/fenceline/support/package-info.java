/**
 * Small utilities that the adapters and the command line share: errors for users, the reading of
 * small files and TLS settings, the HTTP sender, and the escaping of untrusted text.
 */
@NullMarked
package io.fenceline.support;

import org.jspecify.annotations.NullMarked;
