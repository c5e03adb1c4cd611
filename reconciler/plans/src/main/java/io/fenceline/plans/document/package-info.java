/**
 * Turns one YAML document into a plan, template, Device or shield policy, checks what can be
 * checked within it, and renders plans back to YAML. Start at {@code DocumentReader}.
 */
@NullMarked
package io.fenceline.plans.document;

import org.jspecify.annotations.NullMarked;
