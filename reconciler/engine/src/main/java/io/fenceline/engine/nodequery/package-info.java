/**
 * Asks other nodes what they find when they try some targets. {@code fenceline check} asks for
 * readings, and {@code fenceline doctor} for diagnoses. Routine checks come from one node only, so
 * a password or a route that another node lacks would otherwise show only once that node leads.
 *
 * <p>Nodes talk only through the store. {@link io.fenceline.engine.nodequery.NodeQueries} writes a
 * {@code NodeQuery} for each node to {@code live/queries/ID}. The {@link
 * io.fenceline.engine.nodequery.NodeQueryHandler} of that node tries the targets, and replaces the
 * query with an answer at {@code live/answers/ID}. The asker reads the answer and deletes it. The
 * leader deletes whatever is left after a minute.
 *
 * <p>A query changes nothing and its answer is never evidence, so it does no harm if one is lost or
 * handled twice. Commands need more than that, and go through {@code engine.request}.
 */
@NullMarked
package io.fenceline.engine.nodequery;

import org.jspecify.annotations.NullMarked;
