package io.fenceline.plans.document;

import java.util.Map;

/**
 * The template that a plan extends.
 *
 * @param fields what it offers its plans, as maps, lists and scalars
 */
public record TemplateSource(String template, Map<String, Object> fields) {}
