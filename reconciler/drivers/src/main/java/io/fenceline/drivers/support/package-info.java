/**
 * What several drivers share: running programs ({@code Subprocess}), HTTP within a deadline ({@code
 * HttpsClient}), polling ({@code Deadlines}), start gates ({@code FenceRecord}), turning exceptions
 * into results ({@code DeviceErrors}), and removing secrets from what devices say ({@code
 * DeviceText}).
 */
@NullMarked
package io.fenceline.drivers.support;

import org.jspecify.annotations.NullMarked;
