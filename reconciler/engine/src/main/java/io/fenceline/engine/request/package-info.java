/**
 * What any node does for a caller of the API. {@link io.fenceline.engine.request.StatusReader} and
 * {@link io.fenceline.engine.request.CommitStatusReader} answer questions. {@link
 * io.fenceline.engine.request.RequestSubmitter} hands a command to the leader through the store, in
 * such a way that it runs at most once.
 */
@NullMarked
package io.fenceline.engine.request;

import org.jspecify.annotations.NullMarked;
