package io.fenceline.review.bot;

import io.fenceline.review.forge.ForgeOptions;
import java.time.Duration;

/**
 * How a node talks to its forge.
 *
 * @param review how often open pull requests are looked at with no webhook to prompt it
 */
public record BotConfig(ForgeOptions forge, String label, Duration review) {}
