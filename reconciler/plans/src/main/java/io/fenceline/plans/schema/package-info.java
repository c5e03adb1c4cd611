/**
 * Checks YAML against the JSON Schemas of the documents and of the installed drivers, and words the
 * errors for users. It also exports the schemas for editors.
 */
@NullMarked
package io.fenceline.plans.schema;

import org.jspecify.annotations.NullMarked;
