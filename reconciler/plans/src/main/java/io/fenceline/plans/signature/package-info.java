/**
 * Decides whether one commit is signed by a trusted SSH or GPG key. {@code SignerKeyFiles} reads
 * the keys, and {@code TrustedKeys} checks a commit against them.
 */
@NullMarked
package io.fenceline.plans.signature;

import org.jspecify.annotations.NullMarked;
