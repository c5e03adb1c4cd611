package io.fenceline.app.bot;

import io.fenceline.app.forge.ForgeOptions;
import java.time.Duration;

/**
 * How a node talks to its forge.
 *
 * @param review how often open pull requests are looked at with no webhook to prompt it
 */
public record BotConfig(ForgeOptions forge, String label, Duration review) {}
